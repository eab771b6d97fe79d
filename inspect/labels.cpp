// The rules that turn scores into labels.
#include <headlight/inspect/detail/standard_roles.h>
#include <headlight/inspect/scores.h>

#include <algorithm>
#include <limits>
#include <tuple>

namespace headlight {
namespace {

constexpr double clear_lead = 0.1;  // of a label over its runner-up

// The qualifying roles that lead, best first.
std::vector<std::string> leading_roles(const std::vector<Score>& scores) {
  std::vector<std::tuple<int, double, std::string>> ranked;
  int least_precedence = std::numeric_limits<int>::min();
  for (const Score& score : scores) {
    // A head that may be an induction head is not called a sink in the meantime.
    if (score.doubt == Score::Doubt::same_keys)
      least_precedence = std::max(least_precedence, score.applied_rule().precedence);
  }
  for (const Score& score : scores) {
    if (score.qualifies() && score.applied_rule().precedence >= least_precedence)
      ranked.emplace_back(score.applied_rule().precedence, score.value.value_or(0), score.role);
  }
  std::sort(ranked.rbegin(), ranked.rend());
  std::vector<std::string> roles;
  for (const auto& [precedence, value, role] : ranked) {
    if (precedence == std::get<int>(ranked.front()) && std::get<double>(ranked.front()) - value <= clear_lead)
      roles.push_back(role);
  }
  return roles;
}

}  // namespace

Role::Rule Score::applied_rule() const { return rule ? *rule : detail::standard_rule(role); }

bool Score::qualifies() const {
  const Role::Rule applied = applied_rule();
  if (doubt != Doubt::none || !value || !detail::is_high_enough(applied, *value, chance.value_or(0)))
    return false;
  return !applied.margin || low > chance.value_or(0);
}

std::string label_of(const std::vector<Score>& scores) {
  const std::vector<std::string> roles = leading_roles(scores);
  if (roles.empty()) return "none";
  return roles.size() == 1 ? roles.front() : "mixed";
}

const Score* HeadScores::find(std::string_view role) const {
  for (const Score& candidate : scores) {
    if (candidate.role == role) return &candidate;
  }
  return nullptr;
}

double HeadScores::score(std::string_view role) const {
  const Score* found = find(role);
  return found != nullptr ? found->value.value_or(0) : 0;
}

std::vector<std::string> HeadScores::roles() const {
  if (label == "mixed") return leading_roles(scores);
  if (label == "none") return {};
  return {label};
}

bool HeadScores::has_role(std::string_view role) const {
  const std::vector<std::string> held = roles();
  return std::find(held.begin(), held.end(), role) != held.end();
}

bool HeadScores::sinks_only_when_idle() const {
  const double threshold = Role::Rule().threshold;
  return idle_sink && busy_sink && *idle_sink >= threshold && *busy_sink < threshold &&
         *idle_sink >= 2 * *busy_sink;
}

std::vector<Head> heads_with_role(const std::vector<HeadScores>& heads, std::string_view role) {
  std::vector<Head> found;
  for (const HeadScores& head : heads) {
    if (head.has_role(role)) found.push_back(head.head);
  }
  return found;
}

}  // namespace headlight
