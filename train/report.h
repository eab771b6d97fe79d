#pragma once

#include <headlight/inspect/analysis.h>
#include <headlight/models/model_file.h>

namespace headlight {

struct ModelReportOptions {
  std::string title;
  std::vector<Token> tokens;           // a sequence of your own to show the patterns on
  std::vector<ParsedSequence> parsed;  // to score syntactic heads on, in place of the task's own
  std::optional<Task> task{};          // a program's own, in place of the one that the run names
  std::vector<Role> roles{};
  std::vector<KeyCondition> conditions{};  // for the heads' rules
};

// Analyses any model and writes its report, with its run's history and validation data where those can still
// be found. The run may be live.
Analysis write_model_report(const std::filesystem::path& file, const LoadedModel& model,
                            const ModelReportOptions& options = {});

}  // namespace headlight
