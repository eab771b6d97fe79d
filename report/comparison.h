// One HTML file that compares runs: loss bands, when each role emerges, and heads matched by role.
#pragma once

#include <headlight/report/report.h>

namespace headlight {

// How a run on questions and answers ended.
struct RuleSummary {
  double whole_accuracy = 0;
  std::optional<double> accuracy_with_rules;  // by token, with every head replaced
  struct Heads {
    Index needed = 0;
    Index explained = 0;
  };
  std::optional<Heads> heads;      // absent if some are untested
  std::vector<std::string> rules;  // of the explained heads, each once
};

struct ComparedRun {
  std::string name;  // its folder, beside the page, which links to NAME/report.html if it exists
  std::vector<NamedText> settings;  // those that vary; runs that differ only in "seed" form a group
  TrainingHistory history;          // its patterns are not used
  std::string failure;              // why it stopped, if it failed; it is then left out of the figures
  std::optional<RuleSummary> rules;
};

void write_comparison(const std::filesystem::path& file, const std::string& title,
                      const std::vector<ComparedRun>& runs);

}  // namespace headlight
