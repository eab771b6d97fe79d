#include <headlight/train/detail/memory.h>

#include <headlight/autograd/detail/openblas.h>
#include <headlight/autograd/error.h>
#include <headlight/inspect/detail/budget.h>
#include <headlight/nn/cost.h>
#include <headlight/train/detail/task_analysis.h>

#include <algorithm>

namespace headlight::detail {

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

}  // namespace headlight::detail
