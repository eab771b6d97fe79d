// One rule as a phrase that completes "the head attends to".
#include <headlight/data/text.h>
#include <headlight/report/rule_text.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>

namespace headlight {
namespace {

using RuleCondition = AttentionRule::Condition;
using RuleKind = AttentionRule::Kind;

std::string places_in_words(Index count) {
  count = std::abs(count);
  if (count == 1) return "one place";
  return (count == 2 ? "two" : std::to_string(count)) + " places";
}

std::string quoted_marker(const RuleCondition& condition) {
  return "“" +
         printable(condition.marker_text.empty() ? std::to_string(condition.marker) : condition.marker_text) +
         "”";
}

std::string plus_term(Index value) {
  return value == 0 ? "" : fmt::format(" {} {}", value < 0 ? "−" : "+", std::abs(value));
}

// The one key that a condition names; empty if it can name several.
std::string named_key(const RuleCondition& condition) {
  const Index a = condition.a;
  switch (condition.kind) {
    case RuleKind::offset:
      return a == 0 ? "the query's own token"
                    : fmt::format("the token {} {}", places_in_words(a), a > 0 ? "back" : "ahead");
    case RuleKind::position:
      return a == 0 ? "the first position" : fmt::format("position {}", a);
    case RuleKind::mirror:
      return fmt::format("the mirror position ({} − query)", a);
    case RuleKind::mirror_at_marker:
      return fmt::format("the mirror position about {} (twice its place − query{})", quoted_marker(condition),
                         plus_term(-a));
    case RuleKind::in_step_with_marker:
      return fmt::format("the position that keeps step with the query (its distance from {}{})",
                         quoted_marker(condition), plus_term(a));
    default:
      return "";
  }
}

std::string copy_qualifier(Index after, Index before) {
  const std::string source = before == 0
                                 ? "the query's token"
                                 : fmt::format("the token {} before the query", places_in_words(before));
  if (after == 0) return "that is a copy of " + source;
  if (std::abs(after) == 1)
    return fmt::format("that {} a copy of {}", after > 0 ? "follows" : "precedes", source);
  return fmt::format("{} {} a copy of {}", places_in_words(after), after > 0 ? "after" : "before", source);
}

// Follows "the last token".
std::string qualifier(const RuleCondition& condition) {
  const Index a = condition.a;
  switch (condition.kind) {
    case RuleKind::earlier:
      return "before the query";
    case RuleKind::not_first:
      return "after the first position";
    case RuleKind::near:
      return fmt::format("within {} of the query", places_in_words(a));
    case RuleKind::same:
      return "equal to the query's (its own included)";
    case RuleKind::copy:
      return copy_qualifier(a, condition.b) + (a == 1 && condition.b == 0 ? " (induction)" : "");
    case RuleKind::above:
      return "above the query's";
    case RuleKind::below:
      return "below the query's";
    case RuleKind::beside_marker:
      if (a == 0) return "that is " + quoted_marker(condition);
      return fmt::format("{} {} {}", places_in_words(a), a > 0 ? "after" : "before",
                         quoted_marker(condition));
    case RuleKind::before_marker:
      return "before " + quoted_marker(condition);
    case RuleKind::after_marker:
      return "after " + quoted_marker(condition);
    case RuleKind::own:
      return printable(condition.own.text);
    default:
      return "that is " + named_key(condition);
  }
}

std::string picked_noun(AttentionRule::Pick pick) {
  constexpr std::array nouns = {"every token", "the first token", "the last token", "the largest token",
                                "the smallest token"};
  return nouns.at(static_cast<std::size_t>(pick));
}

std::string clause_text(const AttentionRule::Clause& clause) {
  std::string when;
  std::vector<RuleCondition> of_keys;
  for (const RuleCondition& condition : clause.conditions) {
    if (condition.kind == RuleKind::marker_seen) {
      when += fmt::format("from {} on, ", quoted_marker(condition));
    } else if (condition.kind == RuleKind::marker_unseen) {
      when += fmt::format("until {}, ", quoted_marker(condition));
    } else {
      of_keys.push_back(condition);
    }
  }
  const bool takes_all = clause.pick == AttentionRule::Pick::all;
  if (of_keys.empty()) return when + picked_noun(clause.pick) + (takes_all ? " alike" : "");
  if (const RuleCondition& only = of_keys.front(); of_keys.size() == 1) {
    if (std::string key = named_key(only); !key.empty()) return when + key;
    if (only.kind == RuleKind::beside_marker && takes_all)
      return when + (only.a == 0 ? quoted_marker(only) : "the token " + qualifier(only));
  }
  std::vector<std::string> qualifiers(of_keys.size());
  std::ranges::transform(of_keys, qualifiers.begin(), qualifier);
  return fmt::format("{}{} {}", when, picked_noun(clause.pick), fmt::join(qualifiers, " and "));
}

}  // namespace

std::string rule_text(const AttentionRule& rule, double coverage) {
  const std::string main = clause_text(rule.main);
  const std::string otherwise = clause_text(rule.otherwise);
  if (rule.share < 1)
    return fmt::format("{}, with {:.0f}% of its attention; the rest on {}", main, 100 * rule.share,
                       otherwise);
  const bool says_more =
      coverage < 0.5 || !rule.otherwise.conditions.empty() || rule.otherwise.pick != AttentionRule::Pick::all;
  return says_more ? fmt::format("{}; otherwise {}", main, otherwise) : main;
}

}  // namespace headlight
