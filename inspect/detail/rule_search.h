// Scores every rule of the language against the heads of one layer.
#pragma once

#include <headlight/inspect/detail/rule_language.h>
#include <headlight/inspect/detail/rule_sample.h>

namespace headlight::detail {

struct LayerSearch {
  // For each head, the best rule and then its rivals: unlike rules that fit at least half as well.
  std::vector<std::vector<AttentionRule>> candidates;
  bool cut_short = false;
};

// Single conditions are always tried, and pairs of them until the budget is spent.
LayerSearch search_layer(const AttentionSample& sample, const RuleLanguage& language, double budget);

}  // namespace headlight::detail
