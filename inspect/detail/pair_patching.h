// Puts the clean run's activations into the corrupted run, over all the pairs. Each result is a recovery: the
// share of the metric's gap that the patch closes.
#pragma once

#include <headlight/inspect/analysis.h>
#include <headlight/inspect/detail/stage_graph.h>

namespace headlight::detail {

class PairPatcher {
 public:
  PairPatcher(const ModelView& model, const PromptPairs& pairs, const PairMetric& metric,
              const PairValues& values);

  // Positions count back from each row's end, and are numbered as in this prompt.
  const std::vector<Token>& longest_prompt() const;

  std::vector<HeadValue> heads() const;
  std::vector<HeadInputRecovery> head_inputs() const;
  std::vector<double> head_positions(Head head) const;
  std::vector<std::vector<double>> block_positions() const;
  std::vector<PathRecovery> paths(const std::vector<Head>& receivers) const;

 private:
  class Replay;

  // `patch` makes the same `count` patches on every batch, which are returned in that order.
  std::vector<double> recoveries(const std::string& name, Index count,
                                 const std::function<void(Replay&)>& patch) const;

  const ModelView& model_;
  const PairMetric& metric_;
  std::vector<const PromptPair*> rows_;
  double gap_;
  std::optional<StageGraph> stages_;  // if they can stand in for the model, which is faster
};

}  // namespace headlight::detail
