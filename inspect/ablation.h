// Takes heads out, to see what they were doing. It needs only a site's z.
#pragma once

#include <headlight/inspect/evaluate.h>
#include <headlight/inspect/head.h>

namespace headlight {

// What stands in for an ablated head's z: a [head, d_head] tensor for each layer. Empty for zeros.
struct HeadMeans {
  std::vector<Tensor> layers;
};

// Means over all the sequences and positions, padding aside.
HeadMeans head_means(const ModelView& model, const std::vector<Batch>& batches);

// While it lives, these heads' z is replaced, before W_O. It works during training too. Of a layer that
// runs twice, each run has heads of its own.
//
//   const Ablation without(model, {{0, 2}}, head_means(model, validation));
class [[nodiscard]] Ablation {
 public:
  Ablation(const ModelView& model, const std::vector<Head>& heads, const HeadMeans& means = {});

 private:
  std::vector<Hook> hooks_;
};

struct HeadEffect {
  Head head;
  double loss = 0;  // with this head alone ablated
  double accuracy = 0;
  std::optional<double> metric{};  // in an analysis of prompt pairs
};

// Each head's effect: one pass over the batches for each.
std::vector<HeadEffect> ablate_each_head(const ModelView& model, const std::vector<Batch>& batches,
                                         const HeadMeans& means = {});

struct HeadValue {
  Head head;
  double value = 0;
};

// |d loss / d gate| for a gate that scales each head, averaged over the sequences (Michel et al. 2019). One
// backward pass a batch covers all the heads. The parameters' gradients are left alone.
std::vector<HeadValue> head_importance(const ModelView& model, const std::vector<Batch>& batches);

}  // namespace headlight
