// What a run on questions keeps of its rules, so that a sweep need not search for them again.
#pragma once

#include <headlight/models/detail/run_folder.h>
#include <headlight/report/comparison.h>
#include <headlight/train/run.h>

namespace headlight::detail {

void write_rule_summary(const RunFolder& folder, const RunResult& result);  // if it has such rules
std::optional<RuleSummary> read_rule_summary(const RunFolder& folder);  // a damaged file is only a warning

}  // namespace headlight::detail
