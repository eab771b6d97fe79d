#include <headlight/report/detail/notable_rules.h>
#include <headlight/report/rule_text.h>

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

namespace headlight::detail {

std::vector<HeadRule> notable_rules(std::vector<HeadRule> heads, Index most) {
  if (most == 0 || std::ssize(heads) <= most) return heads;
  const auto rank = [](const HeadRule& head) {
    const auto& conditions = head.rule.main.conditions;
    const bool only_rests = conditions.empty() || (conditions.front().kind == AttentionRule::Kind::position &&
                                                   conditions.front().a == 0);
    return std::tuple(head.verdict, !only_rests, head.fit * std::min(2 * head.rule.share, 1.0));
  };
  std::ranges::stable_sort(heads, std::greater(), rank);
  heads.erase(heads.begin() + most, heads.end());
  std::ranges::sort(heads, {}, &HeadRule::head);
  return heads;
}

bool has_rules_for_questions(const Analysis& analysis) {
  return analysis.rules && analysis.evaluation && analysis.evaluation->whole_accuracy;
}

std::vector<std::pair<std::string, std::vector<Head>>> explained_groups(const RuleAccount& account) {
  std::vector<std::pair<std::string, std::vector<Head>>> groups;
  for (const HeadRule& head : account.heads) {
    if (!head.explained()) continue;
    const std::string text = rule_text({.main = head.rule.main});
    auto group = std::ranges::find(groups, text, [](auto& each) { return each.first; });
    if (group == groups.end()) group = groups.insert(groups.end(), {text, {}});
    group->second.push_back(head.head);
  }
  return groups;
}

std::vector<Head> heads_judged(const RuleAccount& account, HeadRule::Verdict verdict) {
  std::vector<Head> heads;
  for (const HeadRule& head : account.heads) {
    if (head.verdict == verdict) heads.push_back(head.head);
  }
  return heads;
}

std::size_t needed_count(const RuleAccount& account) {
  return heads_judged(account, HeadRule::Verdict::explained).size() +
         heads_judged(account, HeadRule::Verdict::unexplained).size();
}

std::string heads_in_words(const std::vector<Head>& heads) {
  constexpr std::size_t most_named = 8;
  if (heads.size() > most_named) return fmt::format("{} heads", heads.size());
  return (heads.size() == 1 ? "head " : "heads ") + to_string(heads);
}

}  // namespace headlight::detail
