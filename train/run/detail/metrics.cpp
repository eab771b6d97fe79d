#include <headlight/train/run/detail/metrics.h>

#include <headlight/autograd/host.h>
#include <headlight/autograd/tape.h>

namespace headlight::detail {

std::map<std::string, double> measure_metrics(const RunOptions& options, const TrainingStep& step,
                                              const std::vector<Batch>& batches, Index at_step) {
  std::map<std::string, double> values;
  if (options.step.objective) values["val_objective"] = step.measure(batches, at_step);

  const EvalScope evaluating(step.module());
  const NoTape no_tape;
  Work work("measuring the metrics", std::ssize(options.metrics) * std::ssize(batches));
  for (const auto& [name, metric] : options.metrics) {
    const RandomScope same_noise(step.config().seed);
    double total = 0;
    double rows = 0;
    for (const Batch& batch : batches) {
      const auto weight = static_cast<double>(batch.tokens.size(0));
      total += weight * metric(step.module(), batch, {step.config(), at_step});
      rows += weight;
      work.advance();
    }
    values[name] = total / rows;
  }
  return values;
}

}  // namespace headlight::detail
