#include <headlight/inspect/detail/wording.h>
#include <headlight/inspect/history.h>

#include <algorithm>

namespace headlight {
namespace {

std::optional<Index> held_since(const std::vector<ProbeRecord>& history, std::optional<Head> head,
                                std::string_view role) {
  std::optional<std::string> probe;
  const auto holds = [&](const HeadScores& scores) {
    if ((head && scores.head != *head) || !scores.has_role(role)) return false;
    const Score* score = scores.find(role);
    if (!head || score == nullptr || !score->applied_rule().per_probe) return true;
    probe = probe.value_or(score->probe);
    return probe == score->probe;
  };
  std::optional<Index> step;
  for (auto record = history.rbegin(); record != history.rend(); ++record) {
    if (std::none_of(record->heads.begin(), record->heads.end(), holds)) break;
    step = record->step;
  }
  return step;
}

double best_induction(const ProbeRecord& record) {
  double best = 0;
  for (const HeadScores& head : record.heads) best = std::max(best, head.score("induction"));
  return best;
}

}  // namespace

std::optional<Index> emergence_step(const std::vector<ProbeRecord>& history, Head head,
                                    std::string_view role) {
  return held_since(history, head, role);
}

std::optional<Index> emergence_step(const std::vector<ProbeRecord>& history, std::string_view role) {
  return held_since(history, std::nullopt, role);
}

std::optional<PhaseChange> find_phase_change(const std::vector<ProbeRecord>& history) {
  if (history.empty() || !heads_with_role(history.front().heads, "induction").empty() ||
      heads_with_role(history.back().heads, "induction").empty()) {
    return std::nullopt;
  }
  const double start = best_induction(history.front());
  const double rise = best_induction(history.back()) - start;
  const auto first_with = [&](double share) {
    return std::find_if(history.begin() + 1, history.end() - 1,
                        [&](const ProbeRecord& r) { return best_induction(r) >= start + share * rise; });
  };
  return PhaseChange{(first_with(0.1) - 1)->step, first_with(0.5)->step, first_with(0.9)->step};
}

std::vector<std::string> RoleAnnouncer::announce(const ProbeRecord& record) {
  std::vector<std::string> lines;
  for (const HeadScores& head : record.heads) {
    for (const std::string& role : head.roles()) {
      const Score* score = head.find(role);
      const std::pair news(head.head, role);
      // Heads are born with a role that need not beat chance, so that is no news.
      if (score == nullptr || !score->applied_rule().margin) continue;
      if (std::find(announced_.begin(), announced_.end(), news) != announced_.end()) continue;
      announced_.push_back(news);
      lines.push_back(detail::announcement(record.step, head.head, *score));
    }
  }
  return lines;
}

}  // namespace headlight
