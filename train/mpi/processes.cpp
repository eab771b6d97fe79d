#include <headlight/train/processes.h>

#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>
#include <headlight/train/mpi/detail/world.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight {
namespace {

// Smaller gradients travel together in one message, since each message costs a round trip.
constexpr Index own_message_from = 1 << 14;

bool is_packed(const Tensor& gradient) {
  return gradient.count() < own_message_from && gradient.dtype() == DType::f32;
}

}  // namespace

int process_rank() { return detail::world().rank; }
int process_count() { return detail::world().size; }

double sum_across_processes(const std::vector<Tensor>& parameters, double loss) {
  if (process_count() == 1) return loss;
  const Op profiled("all_reduce", std::span<const Tensor>());
  detail::PoolVector<Tensor> small_gradients;
  detail::PoolVector<float> packed;
  for (Tensor parameter : parameters) {
    if (!parameter.requires_grad()) continue;
    // Every process must send the same messages, even if its rows never reached this parameter.
    if (!parameter.grad().defined()) parameter.set_grad(zeros(parameter.shape(), parameter.dtype()));
    if (!parameter.grad().is_contiguous()) parameter.set_grad(contiguous(parameter.grad()));
    Tensor gradient = parameter.grad();
    if (is_packed(gradient)) {
      packed.insert(packed.end(), gradient.values().begin(), gradient.values().end());
      small_gradients.push_back(gradient);
    } else if (gradient.dtype() == DType::f32) {
      detail::all_sum(gradient.mutable_values<float>());
    } else {
      detail::all_sum(gradient.mutable_values<double>());
    }
  }
  detail::all_sum(packed);
  const float* next = packed.data();
  for (Tensor& gradient : small_gradients) {
    std::copy_n(next, gradient.count(), gradient.mutable_values().begin());
    next += gradient.count();
  }
  return detail::all_sum(loss);
}

double accumulate_across_processes(SequenceLayer& model, const std::vector<Tensor>& parameters,
                                   const Tensor& tokens, const Tensor& targets, AccumulateOptions options) {
  const auto logits_of = [&model](const Tensor& rows) { return model(rows); };
  const auto [rank, size] = detail::world();
  if (size == 1) return accumulate_gradients(logits_of, tokens, targets, options);

  const Index rows = tokens.size(0);
  if (rows < size) {
    throw InputError(
        fmt::format("a batch of {} rows cannot be shared among {} processes; raise the batch or start fewer",
                    rows, size));
  }
  const Index first = rows * rank / size;
  const Index last = rows * (rank + 1) / size;
  options.first_row = first;
  options.total_targets = count_targets(targets);
  const double loss =
      accumulate_gradients(logits_of, slice(tokens, 0, first, last), slice(targets, 0, first, last), options);
  return sum_across_processes(parameters, loss);
}

}  // namespace headlight
