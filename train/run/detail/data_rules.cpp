#include <headlight/train/run/detail/data_rules.h>

#include <headlight/train/task.h>

namespace headlight::detail {

void keep_rules_for_same_data(RunConfig& config, const LoadedModel& parent) {
  if (config.fork.empty() || !parent.run) return;
  const RunConfig& trained = *parent.run;
  if (trained.data_rules == config.data_rules || trained.field != config.field) return;
  std::error_code ignored;
  if (std::filesystem::equivalent(trained.data, config.data, ignored)) return;  // the rules were asked for
  RunConfig as_parent = config;
  as_parent.data_rules = trained.data_rules;
  try {
    if (make_task(as_parent, parent.tokenizer, parent.eos).info().fingerprint == parent.data_fingerprint)
      config = as_parent;
  } catch (const InputError&) {
    return;  // it is other data
  }
}

}  // namespace headlight::detail
