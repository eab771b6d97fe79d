#include <headlight/train/estimates.h>

#include <headlight/autograd/host.h>
#include <headlight/autograd/profiler.h>
#include <headlight/autograd/random.h>
#include <headlight/autograd/tape.h>
#include <headlight/inspect/detail/budget.h>
#include <headlight/inspect/detail/task_probe.h>
#include <headlight/models/detail/memory.h>
#include <headlight/models/memory.h>
#include <headlight/nn/registry.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight {

double training_bytes(const RunConfig& config, int processes) {
  return training_bytes(config, detail::standard_cost(config.model), processes);
}

double training_bytes(const RunConfig& config, const ModelCost& cost, int processes) {
  const double copies = config.optimizer == OptimizerKind::sgd ? 3 : 4;  // weights, gradients and moments
  const Index share = (config.batch + processes - 1) / processes;
  const Index rows = config.micro_batch > 0 ? std::min(config.micro_batch, share) : share;
  const double bytes_per_position = cost.activation_bytes_per_token * static_cast<double>(rows) +
                                    4 * sizeof(std::int32_t) * static_cast<double>(config.batch);
  const double step = bytes_per_position * static_cast<double>(config.row_length());
  const double probe =
      detail::scoring_bytes(config.model, detail::longest_scored_row(config.model, config.row_length()));
  return copies * sizeof(float) * static_cast<double>(cost.parameters) + std::max(step, probe);
}

void require_training_memory(const RunConfig& config, int processes) {
  require_memory(training_bytes(config, processes), "training and probing this model",
                 fmt::format("choose a smaller model, {} or {}, or set {}", spelled("batch"),
                             spelled("context"), spelled("micro_batch")));
}

ModelCost measure_model_cost(const TransformerConfig& config) {
  detail::require_memory_for_weights(config, "building the model to count it");
  const std::unique_ptr<SequenceLayer> model = make_architecture(config);
  ModelCost cost{.parameters = model->parameter_count(),
                 .activation_bytes_per_token = detail::standard_cost(config).activation_bytes_per_token};

  const RandomScope random_tokens(0);
  const Tensor tokens = randint({1, config.context}, config.vocab);
  const NoTape no_tape;
  const Profiler profiler;
  model->eval();
  (*model)(tokens);
  for (const ProfileRow& row : profiler.rows())
    cost.forward_flops_per_token += row.flops / static_cast<double>(config.context);
  return cost;
}

}  // namespace headlight
