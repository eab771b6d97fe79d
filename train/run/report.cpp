#include <headlight/train/report.h>

#include <headlight/autograd/host.h>
#include <headlight/models/detail/run_folder.h>
#include <headlight/train/detail/task_analysis.h>
#include <headlight/train/log.h>
#include <headlight/train/task.h>

namespace headlight {

Analysis write_model_report(const std::filesystem::path& file, const LoadedModel& model,
                            const ModelReportOptions& options) {
  AnalysisOptions analysis{.probes = {.bos = model.bos}, .parsed = options.parsed};
  ReportOptions report{.title = options.title, .tokens = options.tokens};
  if (model.tokenizer) report.tokenizer = &*model.tokenizer;

  std::optional<Task> task;
  if (model.run) {
    report.settings = detail::listed_settings(*model.run);
    report.step = model.step;
    try {
      task = training_task(model);
    } catch (const InputError& error) {
      send_warning(std::string("the report goes without validation data: ") + error.what());
    }
  }
  if (!model.run_folder.empty() && detail::is_present(detail::RunFolder{model.run_folder}.log())) {
    report.history = read_history(model.run_folder);
    for (const ProbeRecord& record : report.history.probes) {
      if (record.step <= model.step) analysis.history.push_back(record);
    }
    if (report.title.empty()) report.title = detail::name_of(model.run_folder);
  }
  return detail::analyze_and_report(file, *model.transformer, task ? &*task : nullptr, std::move(analysis),
                                    std::move(report));
}

}  // namespace headlight
