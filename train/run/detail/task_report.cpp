#include <headlight/train/run/detail/task_report.h>

#include <headlight/models/detail/run_folder.h>
#include <headlight/models/settings.h>

namespace headlight::detail {

Analysis analyze_and_report(const std::filesystem::path& file, const ModelView& model,
                            const std::optional<Task>& task, const AnalysisOptions& analysis,
                            ReportOptions report) {
  if (task) {
    const TaskInfo& info = task->info();
    report.history.loss_levels = info.loss_levels;
    if (report.tokenizer == nullptr && info.tokenizer) report.tokenizer = &*info.tokenizer;
  }
  report.probes = analysis.probes;
  Analysis result = analyze(model, analysis);
  write_report(file, model, result, report);
  return result;
}

std::vector<NamedText> listed_settings(RunConfig config) {
  std::vector<NamedText> listed;
  for (const Setting& setting : settings_of(config)) {
    const bool shapes_the_result =
        setting.group != Setting::Group::model && setting.group != Setting::Group::records;
    if (setting.group == Setting::Group::own && !config.model.own_settings.contains(setting.key)) continue;
    // A page is passed around, so it names files without their folders.
    const bool is_path = setting.get().starts_with('/');
    if (shapes_the_result && !setting.get().empty()) {
      listed.push_back({setting.key, is_path ? name_of(setting.get()) : setting.get()});
    }
  }
  return listed;
}

}  // namespace headlight::detail
