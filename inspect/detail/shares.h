// What the lens, attribution and importance do alike, whether they judge targets or a metric on pairs.
#pragma once

#include <headlight/inspect/analysis.h>

namespace headlight::detail {

std::vector<ModelView::Point> lens_points(const ModelView& model);
void read_top_tokens(const ModelView& model, const Tensor& sequence,
                     LensLayer& layer);  // [1, position, d_model]

// Direct attribution along `outputs`, [batch, position, 2, d_model]: the vectors of `logit` and of
// `centered`.
std::vector<Attribution> attribute_along(const ModelView& model, const Batch& batch, const Tensor& outputs);
void add_attributions(std::vector<MeanAttribution>& means, const std::vector<Attribution>& parts,
                      double weight);

// While it lives, each head's z is multiplied by a leaf that is 1. Each row has its own, so that opposite
// effects in two rows do not cancel.
class HeadGates {
 public:
  explicit HeadGates(const ModelView& model);
  HeadGates(const HeadGates&) = delete;
  HeadGates& operator=(const HeadGates&) = delete;

  const std::vector<Tensor>& values() const {
    return values_;
  }  // [row, 1, head, 1] for each layer, after a pass

 private:
  std::vector<Tensor> values_;
  std::vector<Hook> hooks_;
};
void add_slope_sizes(std::vector<HeadValue>& heads, const std::vector<Tensor>& slopes);  // in those gates

}  // namespace headlight::detail
