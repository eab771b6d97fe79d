// What a rule means: the keys that its conditions let pass, and those that it picks.
#pragma once

#include <headlight/inspect/detail/role_keys.h>
#include <headlight/inspect/rules.h>

namespace headlight::detail {

using RuleCondition = AttentionRule::Condition;
using RuleClause = AttentionRule::Clause;
using RuleKind = AttentionRule::Kind;
using RulePick = AttentionRule::Pick;

// One query of a row. Places count the tokens that are present.
struct RuleQuery {
  RuleQuery(const PresentTokens& of_row, Index place, const Reach& reach);

  Index keys() const { return end - first; }
  std::optional<Index> marker_place(Token marker) const;  // the last up to the query, or else the next known

  const PresentTokens* row;
  Index at;
  Index first;  // the keys that it sees
  Index end;
  Index known;  // how many of the row's tokens a rule may read
};

// The kinds that let one key pass at most, whose `a` the search has to find.
bool is_exact(RuleKind kind);
bool is_about_query(RuleKind kind);  // it lets all keys pass, or none

// For an exact kind, the key is origin + sign * a. Absent if the kind needs a marker and there is none.
struct KeyLine {
  Index origin = 0;
  Index sign = 1;
};
std::optional<KeyLine> key_line(RuleKind kind, Token marker, const RuleQuery& query);

// Removes the keys that fail the condition.
void filter_keys(const RuleCondition& condition, const std::vector<Token>& unordered, const RuleQuery& query,
                 std::vector<Index>& keys);
// The keys that the pick takes, which is at least one of any. They are a part of `keys`, or else put in
// `room`, which may be the same memory.
std::span<const Index> picked_keys(RulePick pick, const std::vector<Token>& unordered, const RuleQuery& query,
                                   std::span<const Index> keys, std::vector<Index>& room);
// Removes the others.
void pick_keys(RulePick pick, const std::vector<Token>& unordered, const RuleQuery& query,
               std::vector<Index>& keys);

void visible_keys(const RuleQuery& query, std::vector<Index>& keys);
void clause_keys(const RuleClause& clause, const std::vector<Token>& unordered, const RuleQuery& query,
                 std::vector<Index>& keys);

// Sets `weights` to the rule's attention on the keys from query.first on, and tells if `main` applied.
bool rule_weights(const AttentionRule& rule, const RuleQuery& query, std::vector<float>& weights);

}  // namespace headlight::detail
