// What the rules of several runs have in common.
#pragma once

#include <headlight/report/comparison.h>
#include <headlight/report/detail/page.h>

namespace headlight::detail {

// The commonest rules, each with the runs that have it.
std::vector<std::string> shared_rule_sentences(const std::vector<ComparedRun>& runs);

std::optional<Finding> shared_rule_finding(const std::vector<ComparedRun>& runs);  // absent if none has rules

}  // namespace headlight::detail
