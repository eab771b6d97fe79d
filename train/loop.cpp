#include <headlight/train/loop.h>

namespace headlight {

Index train(TrainingStep& step, const Task& task, const LoopOptions& options) {
  const RunConfig& config = step.config();
  step.model().train();
  Index done = options.first_step;
  while (done < config.steps && !(options.stop && options.stop())) {
    const Batch batch = task.batch(config.seed, done, config.batch);
    const StepResult result = step(batch.tokens, batch.targets, done);
    const Progress progress{++done, config.steps, result.loss, result.gradient_norm, result.lr};
    for (const Callback& callback : options.callbacks) callback(progress);
  }
  return done;
}

}  // namespace headlight
