#include <headlight/train/metrics.h>

#include <headlight/autograd/host.h>
#include <headlight/autograd/tape.h>
#include <headlight/train/detail/objective.h>

namespace headlight {

std::map<std::string, double> measure_metrics(const RunOptions& options, const std::vector<Batch>& batches,
                                              const StepContext& context) {
  std::map<std::string, double> values;
  if (options.step.objective)
    values["val_objective"] = detail::measure_objective(options.step, batches, context);

  const EvalScope evaluating(context.model());
  const NoTape no_tape;
  Work work("measuring the metrics", std::ssize(options.metrics) * std::ssize(batches));
  for (const auto& [name, metric] : options.metrics) {
    const RandomScope same_noise(context.config.seed);
    double total = 0;
    double rows = 0;
    for (const Batch& batch : batches) {
      const auto weight = static_cast<double>(batch.tokens.size(0));
      total += weight * metric(context.model(), batch, context);
      rows += weight;
      work.advance();
    }
    values[name] = total / rows;
  }
  return values;
}

}  // namespace headlight
