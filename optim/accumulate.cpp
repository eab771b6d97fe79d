#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>
#include <headlight/optim/accumulate.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight {

double accumulate_gradients(const std::function<Tensor(const Tensor& tokens)>& logits_of,
                            const Tensor& tokens, const Tensor& targets, const AccumulateOptions& options) {
  if (tokens.rank() < 1 || targets.rank() < 1 || tokens.size(0) != targets.size(0)) {
    throw InputError(
        fmt::format("accumulate_gradients: expected tokens and targets with the same rows; got {} and {}",
                    to_string(tokens.shape()), to_string(targets.shape())));
  }
  if (options.rows_at_once < 0) throw InputError("rows_at_once must be at least 0");
  const Index rows = tokens.size(0);
  const Index rows_at_once = options.rows_at_once > 0 ? options.rows_at_once : rows;
  const Index counted =
      options.total_targets > 0 ? options.total_targets : std::max<Index>(count_targets(targets), 1);

  double total = 0;
  for (Index begin = 0; begin < rows; begin += rows_at_once) {
    const Index end = std::min(rows, begin + rows_at_once);
    const RandomScope dropout_masks(options.stream, options.first_row + begin);
    Tape tape;
    const Tensor losses =
        cross_entropy_per_target(logits_of(slice(tokens, 0, begin, end)), slice(targets, 0, begin, end));
    const Tensor loss = sum(losses) / static_cast<double>(counted);
    tape.backward(loss);
    total += loss.item();
  }
  return total;
}

}  // namespace headlight
