// The rules that turn scores into labels.
#include <headlight/inspect/detail/support.h>
#include <headlight/inspect/scores.h>

#include <algorithm>

namespace headlight {
namespace {

using detail::role_threshold;
constexpr double uniform_threshold = 0.95;
constexpr double clear_margin = 0.1;  // over chance, and between a label and its runner-up

// The qualifying roles that lead, best first. Sink and uniform do not compete with them.
std::vector<std::string> leading_roles(const std::vector<Score>& scores) {
  std::vector<std::pair<double, std::string>> ranked;
  for (const Score& score : scores) {
    if (score.role != "sink" && score.role != "uniform" && score.qualifies()) {
      ranked.emplace_back(score.value.value_or(0), score.role);
    }
  }
  std::sort(ranked.rbegin(), ranked.rend());
  std::vector<std::string> roles;
  for (const auto& [value, role] : ranked) {
    if (ranked.front().first - value <= clear_margin) roles.push_back(role);
  }
  return roles;
}

}  // namespace

bool Score::qualifies() const {
  if (!value) return false;
  if (role == "uniform") return *value >= uniform_threshold;
  const bool above_chance = *value >= chance.value_or(0) + clear_margin && low > chance.value_or(0);
  return above_chance && (role == "syntactic" || *value >= role_threshold);
}

std::string label_of(const std::vector<Score>& scores) {
  const std::vector<std::string> roles = leading_roles(scores);
  if (!roles.empty()) return roles.size() == 1 ? roles.front() : "mixed";
  for (const char* fallback : {"sink", "uniform"}) {
    for (const Score& score : scores) {
      if (score.role == fallback && score.qualifies()) return fallback;
    }
  }
  return "none";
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
  return idle_sink && busy_sink && *idle_sink >= role_threshold && *busy_sink < role_threshold &&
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
