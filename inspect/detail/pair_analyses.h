// Parts of an analysis in terms of a metric, on the pairs' clean prompts. All are means over the rows.
#pragma once

#include <headlight/inspect/analysis.h>
#include <headlight/inspect/detail/pair_batch.h>

namespace headlight::detail {

class PairAnalyses {
 public:
  PairAnalyses(const ModelView& model, const PromptPairs& pairs, const PairMetric& metric)
      : model_(model), metric_(metric), rows_(rows_of(model, pairs)) {}

  // Each component's logits times the metric's gradient, signed so that more is better. For a metric that is
  // linear in the logits, they add up to it.
  std::vector<MeanAttribution> attribution() const;

  std::vector<LensLayer> lens() const;
  std::vector<HeadEffect> effects(const HeadMeans& means) const;
  std::vector<HeadValue> importance() const;

 private:
  void for_each_batch(const std::string& name,
                      const std::function<void(const PairBatch&, BatchJudge&)>& visit) const;
  double share() const { return 1 / static_cast<double>(rows_.size()); }  // of one row

  const ModelView& model_;
  const PairMetric& metric_;
  std::vector<const PromptPair*> rows_;
};

}  // namespace headlight::detail
