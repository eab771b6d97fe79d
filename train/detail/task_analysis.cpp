#include <headlight/train/detail/task_analysis.h>

#include <headlight/models/detail/run_folder.h>
#include <headlight/models/settings.h>

#include <algorithm>

namespace headlight::detail {
namespace {

constexpr Index least_vocabulary = 16;
constexpr Index scoring_tokens = 2048;
constexpr Index tokens_for_means = 4096;

}  // namespace

bool fits_standard_probe(const TransformerConfig& config, const Task& task) {
  return config.vocab >= least_vocabulary &&
         !repeat_probe(config, {.bos = task.info().bos, .sequences = 1}).batches.empty();
}

Index longest_scored_row(const RunConfig& config) {
  constexpr Index longest_repeat = 101;
  const bool has_few_tokens = config.model.vocab > 0 && config.model.vocab < least_vocabulary;
  return has_few_tokens ? config.row_length() : std::min(config.model.context, longest_repeat);
}

Probe scoring_probe(const TransformerConfig& config, const Task& task) {
  return fits_standard_probe(config, task) ? repeat_probe(config, {.bos = task.info().bos})
                                           : validation_probe(task, scoring_tokens);
}

Analysis analyze_and_report(const std::filesystem::path& file, Transformer& model, const Task* task,
                            AnalysisOptions analysis, ReportOptions report) {
  if (task != nullptr) {
    const TaskInfo& info = task->info();
    analysis.probes.bos = info.bos;
    if (analysis.parsed.empty()) analysis.parsed = info.parses;
    analysis.validation = validation_probe(*task, tokens_for_means).batches;
    if (!fits_standard_probe(model.config(), *task)) {
      analysis.input = scoring_probe(model.config(), *task);
      analysis.parts = AnalysisParts{};
      analysis.parts_if_cheap = default_parts(model);
      // It is traced on the standard probe, and would contradict the labels.
      analysis.parts_if_cheap.circuit = false;
    }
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
    // A page is passed around, so it names files without their folders.
    const bool is_path = setting.get().starts_with('/');
    if (shapes_the_result && !setting.get().empty()) {
      listed.push_back({setting.key, is_path ? name_of(setting.get()) : setting.get()});
    }
  }
  return listed;
}

}  // namespace headlight::detail
