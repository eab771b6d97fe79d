// The cross-entropies of ops.h, with options.
#pragma once

#include <headlight/autograd/ops.h>

namespace headlight {

struct CrossEntropyOptions {
  double label_smoothing = 0;  // the share of each target that is spread evenly over all the classes
};

Tensor cross_entropy(const Tensor& logits, const Tensor& targets, const CrossEntropyOptions& options);
Tensor cross_entropy_per_target(const Tensor& logits, const Tensor& targets,
                                const CrossEntropyOptions& options);

}  // namespace headlight
