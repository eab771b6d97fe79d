// Rules, and what their tests showed, in words.
#pragma once

#include <headlight/report/display.h>

namespace headlight {

// "the smallest token above the query's". If the filter covers under half of the queries, it also says that
// the others attend to every token alike, which then accounts for most of the fit.
std::string rule_text(const AttentionRule& rule, double coverage = 1);

std::string to_string(HeadRule::Verdict verdict);  // "explained", "unexplained", "not needed" or "untested"

// A few sentences: what the rules explain, what they leave unexplained, and what was not tested.
std::string rules_summary(const RuleAccount& account);

// Each head's rule and test, the tests of whole layers, and the summary.
std::string rules_table(const RuleAccount& account, const DisplayOptions& options = {});

}  // namespace headlight
