#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>
#include <headlight/autograd/terms.h>
#include <headlight/optim/accumulate.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight {

AccumulatedLoss accumulate_gradients(Index rows,
                                     const std::function<Tensor(Index begin, Index end)>& part_of_loss,
                                     const AccumulateOptions& options) {
  if (options.rows_at_once < 0) throw InputError("rows_at_once must be at least 0");
  const Index rows_at_once = options.rows_at_once > 0 ? options.rows_at_once : rows;
  const Index total_rows = options.total_rows > 0 ? options.total_rows : rows;

  AccumulatedLoss result;
  for (Index begin = 0; begin < rows; begin += rows_at_once) {
    const Index end = std::min(rows, begin + rows_at_once);
    const double share = static_cast<double>(end - begin) / static_cast<double>(total_rows);
    const RandomScope noise(options.stream, options.first_row + begin, end - begin);
    Tape tape;
    const LossTerms terms;
    const Tensor loss = part_of_loss(begin, end);
    tape.backward(terms.added_to(loss, share));
    result.loss += loss.item();
    for (const auto& [name, value] : terms.values(share)) {
      result.values[name].total += value;
      result.values[name].weight += share;
    }
  }
  return result;
}

double accumulate_gradients(const std::function<Tensor(const Tensor& tokens)>& logits_of,
                            const Tensor& tokens, const Tensor& targets, const AccumulateOptions& options) {
  if (tokens.rank() < 1 || targets.rank() < 1 || tokens.size(0) != targets.size(0)) {
    throw InputError(
        fmt::format("accumulate_gradients: expected tokens and targets with the same rows; got {} and {}",
                    to_string(tokens.shape()), to_string(targets.shape())));
  }
  const Index counted =
      options.total_targets > 0 ? options.total_targets : std::max<Index>(count_targets(targets), 1);
  const auto part_of_loss = [&](Index begin, Index end) {
    const Tensor logits = logits_of(slice(tokens, 0, begin, end));
    return sum(cross_entropy_per_target(logits, slice(targets, 0, begin, end))) /
           static_cast<double>(counted);
  };
  return accumulate_gradients(tokens.size(0), std::cref(part_of_loss), options).loss;
}

}  // namespace headlight
