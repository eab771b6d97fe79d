#include <headlight/train/analysis_options.h>

#include <headlight/autograd/host.h>
#include <headlight/inspect/detail/budget.h>
#include <headlight/inspect/detail/rule_rows.h>
#include <headlight/inspect/detail/task_probe.h>
#include <headlight/models/detail/run_folder.h>
#include <headlight/train/log.h>
#include <headlight/train/task.h>

#include <algorithm>

namespace headlight {
namespace {

std::vector<ProbeRecord> logged_probes(const std::filesystem::path& run_folder) {
  if (run_folder.empty() || !detail::is_present(detail::RunFolder{run_folder}.log())) return {};
  try {
    return read_history(run_folder).probes;
  } catch (const InputError& error) {
    send_warning(std::string("the steps at which roles emerged are left out: ") + error.what());
    return {};
  }
}

}  // namespace

std::optional<Task> task_if_any(const LoadedModel& model, const std::optional<Task>& own) {
  if (!model.run && !own) return std::nullopt;
  try {
    return training_task(model, own);
  } catch (const InputError& error) {
    send_warning(std::string("the standard probe stands in for the run's validation data: ") + error.what());
    return std::nullopt;
  }
}

Index sample_tokens(const ModelView& model, const Task& task, Index usual) {
  constexpr double passes = 32;  // about what the rules of a small model take
  const Index context = task.info().context;
  const Index targets = detail::targets_in(validation_probe(task, usual).batches);
  if (targets == 0 || targets >= detail::enough_targets) return usual;
  const double needed = static_cast<double>(std::max(usual, context) * detail::enough_targets) / targets;
  const double affordable = detail::unasked_budget / passes / detail::pass_cost(model, context);
  return std::max(usual, static_cast<Index>(std::min(needed, affordable)));
}

AnalysisOptions analysis_options(const ModelView& model, const std::optional<Task>& task,
                                 AnalysisOptions chosen, std::optional<Index> sample) {
  if (!task) return chosen;
  chosen.probes.bos = task->info().bos;
  if (!chosen.rules.tokenizer) chosen.rules.tokenizer = task->info().tokenizer;
  const auto sampled = [&](Index usual) {
    return validation_probe(*task, sample ? *sample : sample_tokens(model, *task, usual));
  };
  if (chosen.validation.empty()) chosen.validation = sampled(usual_sample).batches;
  chosen.standard_probe_suits &= !chosen.probes.periods.empty() || detail::fits_standard_probe(model, *task);
  if (!chosen.input.batches.empty()) return chosen;
  if (chosen.parsed.empty()) chosen.parsed = task->info().parses;
  if (chosen.standard_probe_suits) return chosen;

  chosen.input = sampled(detail::scoring_tokens);
  if (!chosen.parts) {
    chosen.parts = AnalysisParts{};
    chosen.parts_if_cheap = default_parts(model);
  }
  return chosen;
}

AnalysisOptions analysis_options(const LoadedModel& model, const std::optional<Task>& task,
                                 AnalysisOptions chosen, std::optional<Index> sample) {
  if (!chosen.probes.bos) chosen.probes.bos = model.bos;
  if (!chosen.rules.tokenizer) chosen.rules.tokenizer = model.tokenizer;
  if (chosen.history.empty() && chosen.ablate.empty()) chosen.history = logged_probes(model.run_folder);
  std::erase_if(chosen.history, [&](const ProbeRecord& record) { return record.step > model.step; });
  return analysis_options(ModelView(model.module(), model.config()), task, std::move(chosen), sample);
}

}  // namespace headlight
