// The conditions that the search may use on some rows.
#pragma once

#include <headlight/inspect/detail/rule_keys.h>

namespace headlight::detail {

struct RuleLanguage {
  RuleLanguage(const std::vector<PresentTokens>& rows, const RuleOptions& options,
               const std::vector<Role>& roles);

  std::vector<RuleCondition> conditions;  // a user's own first, so that they win a tie
  std::vector<RuleCondition> exact;       // whose `a` is still to be found
  std::vector<RuleClause> fallbacks;      // for `otherwise`: all keys alike, the first position, and others
  std::vector<Token> unordered;
};

std::string token_name(Token token, const RuleOptions& options);

}  // namespace headlight::detail
