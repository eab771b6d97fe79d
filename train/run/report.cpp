#include <headlight/train/report.h>

#include <headlight/models/detail/run_folder.h>
#include <headlight/train/analysis_options.h>
#include <headlight/train/log.h>
#include <headlight/train/run/detail/task_report.h>

namespace headlight {

Analysis write_model_report(const std::filesystem::path& file, const LoadedModel& model,
                            const ModelReportOptions& options) {
  ReportOptions report{.title = options.title, .tokens = options.tokens};
  if (model.tokenizer) report.tokenizer = &*model.tokenizer;
  if (model.run) {
    report.settings = detail::listed_settings(*model.run);
    report.step = model.step;
  }
  if (!model.run_folder.empty() && detail::is_present(detail::RunFolder{model.run_folder}.log())) {
    report.history = read_history(model.run_folder);
    if (report.title.empty()) report.title = detail::name_of(model.run_folder);
  }
  const std::optional<Task> task = task_if_any(model, options.task);
  const AnalysisOptions analysis = analysis_options(model, task,
                                                    {.roles = options.roles,
                                                     .parsed = options.parsed,
                                                     .history = report.history.probes,
                                                     .rules = {options.conditions}});
  return detail::analyze_and_report(file, {model.module(), model.config()}, task, analysis, std::move(report),
                                    model.run_folder);
}

}  // namespace headlight
