// The report of a model that has a task and settings.
#pragma once

#include <headlight/models/run_config.h>
#include <headlight/report/report.h>

namespace headlight::detail {

// Takes the tokenizer and the loss levels from the task, and writes the page. The run's folder may be empty.
Analysis analyze_and_report(const std::filesystem::path& file, const ModelView& model,
                            const std::optional<Task>& task, const AnalysisOptions& analysis,
                            ReportOptions report, const std::filesystem::path& run_folder);

std::vector<NamedText> listed_settings(RunConfig config);  // for the end of a report

}  // namespace headlight::detail
