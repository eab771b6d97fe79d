#include <headlight/train/detail/memory.h>

#include <headlight/autograd/detail/openblas.h>
#include <headlight/autograd/error.h>
#include <headlight/inspect/detail/budget.h>
#include <headlight/nn/cost.h>
#include <headlight/train/detail/task_analysis.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight::detail {
namespace {

ModelCost standard_cost(TransformerConfig model) {
  model.attention = model.feed_forward = model.block = "";
  model.vocab = std::max<Index>(model.vocab, 1);
  return model_cost(model);
}

}  // namespace

void require_memory(double bytes, const std::string& what, const std::string& remedy) {
  const double available = available_bytes();
  if (bytes > available) {
    throw InputError(fmt::format("{} needs about {} of memory, but only {} is available; {}", what,
                                 format_bytes(bytes), format_bytes(available), remedy));
  }
}

void require_memory_for_weights(const TransformerConfig& model, const std::string& name) {
  require_memory(4.0 * static_cast<double>(standard_cost(model).parameters), name,
                 "use a smaller model or a machine with more memory");
}

double training_bytes(const RunConfig& config, int processes) {
  const ModelCost cost = standard_cost(config.model);
  const double copies = config.optimizer == OptimizerKind::sgd ? 3 : 4;  // weights, gradients and moments
  const Index share = (config.batch + processes - 1) / processes;
  const Index rows = config.micro_batch > 0 ? std::min(config.micro_batch, share) : share;
  const double bytes_per_position = cost.activation_bytes_per_token * static_cast<double>(rows) +
                                    4 * sizeof(std::int32_t) * static_cast<double>(config.batch);
  const double step = bytes_per_position * static_cast<double>(config.row_length());
  const double probe = scoring_bytes(config.model, longest_scored_row(config));  // between two steps
  return copies * sizeof(float) * static_cast<double>(cost.parameters) + std::max(step, probe);
}

void check_training_memory(const RunConfig& config, int processes) {
  prepare_blas();  // so that its buffers count as used
  require_memory(training_bytes(config, processes), "training and probing this model",
                 "choose a smaller model, --batch or --context, or set --micro-batch");
}

std::string format_bytes(double bytes) {
  for (const char* unit : {"kB", "MB", "GB"}) {
    bytes /= 1000;
    if (bytes < 1000) return fmt::format("{:.1f} {}", bytes, unit);
  }
  return fmt::format("{:.1f} TB", bytes / 1000);
}

}  // namespace headlight::detail
