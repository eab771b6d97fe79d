#include <headlight/train/processes.h>

#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>
#include <headlight/data/task.h>
#include <headlight/train/mpi/detail/world.h>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>

namespace headlight {
namespace {

// Smaller gradients travel together in one message, since each message costs a round trip.
constexpr Index own_message_from = 1 << 14;

bool is_packed(const Tensor& gradient) {
  return gradient.count() < own_message_from && gradient.dtype() == DType::f32;
}

// A name may be known to some processes only.
void sum_values_across_processes(std::map<std::string, AccumulatedLoss::Value>& values) {
  std::string names;
  for (const auto& [name, value] : values) names += name + '\0';
  std::istringstream all_names(detail::all_gather(names));
  for (std::string name; std::getline(all_names, name, '\0');) values.try_emplace(name);
  for (auto& [name, value] : values) {
    std::array sums = {value.total, value.weight};
    detail::all_sum(sums);
    value = {sums[0], sums[1]};
  }
}

}  // namespace

int process_rank() { return detail::world().rank; }
int process_count() { return detail::world().size; }

double sum_across_processes(const std::vector<Tensor>& parameters, double loss) {
  if (process_count() == 1) return loss;
  const Op profiled("all_reduce", std::span<const Tensor>());
  detail::PoolVector<Tensor> small_gradients;
  detail::PoolVector<float> packed;
  // A parameter that no process's rows reached stays without a gradient, as it would in one process.
  detail::PoolVector<double> reached;
  for (const Tensor& parameter : parameters) reached.push_back(parameter.grad().defined() ? 1 : 0);
  reached.push_back(loss);  // it travels in the same message
  detail::all_sum(reached);
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    Tensor parameter = parameters[i];
    if (!parameter.requires_grad() || reached[i] == 0) continue;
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
  return reached.back();
}

AccumulatedLoss accumulate_across_processes(const std::vector<Tensor>& parameters, Index rows,
                                            const std::function<Tensor(Index begin, Index end)>& part_of_loss,
                                            AccumulateOptions options) {
  const auto [rank, size] = detail::world();
  if (size == 1) return accumulate_gradients(rows, part_of_loss, options);
  if (rows < size) {
    throw InputError(
        fmt::format("a batch of {} rows cannot be shared among {} processes; raise the batch or start fewer",
                    rows, size),
        "batch");
  }
  const Index first = rows * rank / size;
  const Index last = rows * (rank + 1) / size;
  options.first_row = first;
  options.total_rows = rows;
  const auto own_part = [&](Index begin, Index end) { return part_of_loss(first + begin, first + end); };
  AccumulatedLoss result = accumulate_gradients(last - first, std::cref(own_part), options);
  result.loss = sum_across_processes(parameters, result.loss);
  sum_values_across_processes(result.values);
  return result;
}

double accumulate_across_processes(SequenceLayer& model, const std::vector<Tensor>& parameters,
                                   const Tensor& tokens, const Tensor& targets, AccumulateOptions options) {
  const bool is_counted = process_count() == 1 && options.total_targets > 0;
  const Index count = is_counted ? options.total_targets : count_targets(targets);
  const auto part_of_loss = [&](Index begin, Index end) {
    const Batch rows = Batch{tokens, targets}.rows(begin, end);
    return sum(cross_entropy_per_target(model(rows.tokens), rows.targets)) /
           static_cast<double>(std::max<Index>(count, 1));
  };
  return accumulate_across_processes(parameters, tokens.size(0), std::cref(part_of_loss), options).loss;
}

}  // namespace headlight
