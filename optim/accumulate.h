#pragma once

#include <headlight/autograd/random.h>

#include <functional>
#include <map>
#include <string>

namespace headlight {

struct AccumulateOptions {
  Index rows_at_once = 0;  // the micro-batch; 0 for the whole batch
  Random stream{};         // for dropout, such as Random(seed).fork(step)

  // When these rows are one process's share of a global batch: where they start, and its counted targets.
  Index first_row = 0;
  Index total_targets = 0;  // 0 for the count in these rows
  Index total_rows = 0;     // and its rows; 0 for these
};

struct AccumulatedLoss {
  struct Value {
    double total = 0;   // of what each micro-batch adds to the value
    double weight = 0;  // the shares of those that had one
    double mean() const { return total / weight; }
  };
  double loss = 0;                      // without the extra terms
  std::map<std::string, Value> values;  // the terms and the logged values of autograd/terms.h
};

// Adds a batch's gradient to the parameters, one micro-batch at a time. `part_of_loss` gives what the rows
// from `begin` to `end` add to the whole batch's loss. Their extra loss terms are added to it.
AccumulatedLoss accumulate_gradients(Index rows,
                                     const std::function<Tensor(Index begin, Index end)>& part_of_loss,
                                     const AccumulateOptions& options = {});

// The same for the cross-entropy, which it returns. Every counted target weighs 1 / total_targets, however
// the batch is cut.
double accumulate_gradients(const std::function<Tensor(const Tensor& tokens)>& logits_of,
                            const Tensor& tokens, const Tensor& targets,
                            const AccumulateOptions& options = {});

}  // namespace headlight
