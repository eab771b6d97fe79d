// The rows that rules are searched and tested on.
#pragma once

#include <headlight/inspect/analysis.h>
#include <headlight/inspect/detail/rule_keys.h>

namespace headlight::detail {

// Some batches, and their rows without the padding.
struct RuleRows {
  explicit RuleRows(std::vector<Batch> of_batches);

  std::vector<Batch> batches;
  std::vector<PresentTokens> rows;  // of all the batches, in order
};

// Alternate rows, as near as whole views of the batches allow.
std::pair<RuleRows, RuleRows> halve_rows(const std::vector<Batch>& batches);

std::vector<Index> layers_with_rules(const ModelView& model);

// An input of several rows; else the validation data; else the standard probe, and the input's one row.
Probe rows_for_rules(const ModelView& model, const AnalysisOptions& options);
std::string_view rules_obstacle(const ModelView& model, const Probe& rows);  // empty if there is none

Index targets_in(const std::vector<Batch>& batches);  // 0 if some batch has no tensor of them

// A spread of the batches: no more than a test needs, or than the budget can run.
std::vector<Batch> affordable_rows(const ModelView& model, const std::vector<Batch>& batches, double budget);

}  // namespace headlight::detail
