#include "pair_flags.h"

#include <headlight/train/circuits.h>
#include <headlight/train/task.h>

namespace headlight::cli {

void PairFlags::declare(Flags& flags, const std::string& group) {
  flags
      .add("--pairs FILE", file,
           "CSV or JSON Lines with the columns clean, corrupted, answer and perhaps wrong")
      .group = group;
  flags.toggle("--bos", bos, "Put the model's BOS before each prompt of --pairs").group = group;
  flags
      .add("--metric NAME", metric_name,
           "logit-diff, prob-diff, loss or kl (default: logit-diff with wrong answers, else loss)")
      .group = group;
}

void PairFlags::check() const {
  if (bos && !file) refuse("--bos goes with the prompts of a file; add --pairs=FILE");
}

PromptPairs PairFlags::pairs(const LoadedModel& model, const std::optional<Task>& own_task,
                             const std::string& encoding) const {
  if (file) return read_pairs(*file, model, bos, encoding);
  if (!model.run && !own_task)
    refuse("this model has no validation data to make pairs from; give prompts with --pairs=FILE");
  return validation_pairs(training_task(model, own_task));
}

PairMetric PairFlags::metric(const PromptPairs& pairs) const {
  return own_metric ? *own_metric : pair_metric(pairs, canonical_name(metric_name.value_or("")));
}

}  // namespace headlight::cli
