#include <headlight/train/analysis_options.h>

#include <headlight/autograd/host.h>
#include <headlight/inspect/detail/task_probe.h>
#include <headlight/models/detail/run_folder.h>
#include <headlight/train/log.h>
#include <headlight/train/task.h>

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

AnalysisOptions analysis_options(const ModelView& model, const std::optional<Task>& task,
                                 AnalysisOptions chosen, Index sample) {
  if (!task) return chosen;
  chosen.probes.bos = task->info().bos;
  if (chosen.validation.empty()) chosen.validation = validation_probe(*task, sample).batches;
  if (!chosen.input.batches.empty()) return chosen;
  if (chosen.parsed.empty()) chosen.parsed = task->info().parses;
  if (!chosen.probes.periods.empty() || detail::fits_standard_probe(model, *task)) return chosen;

  chosen.input = detail::scoring_probe(model, *task);
  if (!chosen.parts) {
    chosen.parts = AnalysisParts{};
    chosen.parts_if_cheap = default_parts(model);
  }
  chosen.parts_if_cheap.circuit =
      false;  // it is traced on the standard probe, and would contradict the labels
  return chosen;
}

AnalysisOptions analysis_options(const LoadedModel& model, const std::optional<Task>& task,
                                 AnalysisOptions chosen, Index sample) {
  if (!chosen.probes.bos) chosen.probes.bos = model.bos;
  if (chosen.history.empty() && chosen.ablate.empty()) chosen.history = logged_probes(model.run_folder);
  std::erase_if(chosen.history, [&](const ProbeRecord& record) { return record.step > model.step; });
  return analysis_options(ModelView(model.module(), model.config()), task, std::move(chosen), sample);
}

}  // namespace headlight
