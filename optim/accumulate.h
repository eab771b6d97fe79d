#pragma once

#include <headlight/autograd/random.h>

#include <functional>

namespace headlight {

struct AccumulateOptions {
  Index rows_at_once = 0;  // the micro-batch; 0 for the whole batch
  Random stream{};         // for dropout, such as Random(seed).fork(step)

  // When these rows are one process's share of a global batch: where they start, and its counted targets.
  Index first_row = 0;
  Index total_targets = 0;  // 0 for the count in these rows
};

// Adds the gradient of the batch's cross-entropy to the parameters, one micro-batch at a time, and returns
// that loss. Every counted target weighs 1 / total_targets, however the batch is cut.
double accumulate_gradients(const std::function<Tensor(const Tensor& tokens)>& logits_of,
                            const Tensor& tokens, const Tensor& targets,
                            const AccumulateOptions& options = {});

}  // namespace headlight
