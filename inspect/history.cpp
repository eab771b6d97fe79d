#include <headlight/data/text.h>
#include <headlight/inspect/history.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight {
namespace {

std::optional<Index> held_since(const std::vector<ProbeRecord>& history, std::optional<Head> head,
                                std::string_view role) {
  // A head that moves on to another relation has begun another job.
  std::optional<std::string> relation;
  const auto holds = [&](const HeadScores& scores) {
    if ((head && scores.head != *head) || !scores.has_role(role)) return false;
    const Score* score = scores.find(role);
    if (!head || role != "syntactic" || score == nullptr) return true;
    relation = relation.value_or(score->probe);
    return relation == score->probe;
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

std::string announcement(Index step, Head head, const Score& score) {
  // "A uniform head": a leading u is mostly spoken as a consonant.
  const char* article = score.role.find_first_of("aeio") == 0 ? "an" : "a";
  return fmt::format("step {}: head {} is now {} {} head, {:.2f}, chance {:.2f}", step, to_string(head),
                     article, printable(score.role), score.value.value_or(0), score.chance.value_or(0));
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
      // Heads are born uniform, so that is no news.
      if (role == "uniform" || score == nullptr) continue;
      if (std::find(announced_.begin(), announced_.end(), news) != announced_.end()) continue;
      announced_.push_back(news);
      lines.push_back(announcement(record.step, head.head, *score));
    }
  }
  return lines;
}

}  // namespace headlight
