#include <headlight/inspect/detail/standard_roles.h>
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

using Measurement = std::function<double(const ProbeRecord&)>;

// Of that head, or of the best.
Measurement score_in_record(std::optional<Head> head, std::string_view role) {
  return [=](const ProbeRecord& record) {
    double best = 0;
    for (const HeadScores& scores : record.heads) {
      if (!head || scores.head == *head) best = std::max(best, scores.score(role));
    }
    return best;
  };
}

// From the first of at least two records to the last.
PhaseChange rise_over(std::span<const ProbeRecord> records, const Measurement& value) {
  const double start = value(records.front());
  const double rise = value(records.back()) - start;
  const auto has_made = [&](double share) {
    return [&, share](const ProbeRecord& record) { return value(record) >= start + share * rise; };
  };
  const auto half = std::find_if(records.begin() + 1, records.end() - 1, has_made(0.5));
  auto begin = half - 1;
  while (begin != records.begin() && has_made(0.1)(*begin)) --begin;
  return {begin->step, half->step, std::find_if(half, records.end() - 1, has_made(0.9))->step};
}

std::optional<Range> rise_of_role(const std::vector<ProbeRecord>& history, std::optional<Head> head,
                                  std::string_view role) {
  const std::optional<Index> since = held_since(history, head, role);
  const Measurement score = score_in_record(head, role);
  if (!since || *since == history.front().step || !(score(history.back()) > score(history.front())))
    return std::nullopt;
  const PhaseChange rise = rise_over(history, score);
  return Range{rise.begin, rise.end};
}

std::span<const ProbeRecord> records_between(const std::vector<ProbeRecord>& history, Index first,
                                             Index last) {
  return {std::ranges::lower_bound(history, first, {}, &ProbeRecord::step),
          std::ranges::upper_bound(history, last, {}, &ProbeRecord::step)};
}

struct Behaviour {
  const char* name;
  std::optional<double> ProbeRecord::*figure;
  double sign;  // of an improvement
  double least_change;
};

// Absent unless most of its change in the whole run comes while the induction score rises. On text, accuracy
// is mostly won long before.
std::optional<PhaseChange> change_in(const Behaviour& behaviour, const std::vector<ProbeRecord>& history,
                                     const PhaseChange& induction) {
  if (!std::ranges::all_of(history, [&](const ProbeRecord& r) { return (r.*behaviour.figure).has_value(); }))
    return std::nullopt;
  const auto value = [&](const ProbeRecord& r) { return behaviour.sign * (r.*behaviour.figure).value_or(0); };
  const auto change = [&](std::span<const ProbeRecord> some) {
    return value(some.back()) - value(some.front());
  };
  const auto during = records_between(history, induction.begin, induction.end);
  if (during.size() < 2 || !(change(during) >= std::max(behaviour.least_change, change(history) / 2)))
    return std::nullopt;

  // It may lead or lag the score, but what the model learned much earlier is no part of it.
  const Index width = induction.end - induction.begin;
  PhaseChange found =
      rise_over(records_between(history, induction.begin - width, induction.end + width), value);
  found.measure = behaviour.name;
  return found;
}

// Heads are born with a role that need not beat chance, so that is no news.
bool is_news(const Score& score) { return score.applied_rule().margin.has_value(); }

double lead_of(const Score& score) {
  return score.value ? detail::share_of_room(*score.value, score.chance.value_or(0)) : 0;
}

}  // namespace

std::optional<Index> emergence_step(const std::vector<ProbeRecord>& history, Head head,
                                    std::string_view role) {
  return held_since(history, head, role);
}

std::optional<Index> emergence_step(const std::vector<ProbeRecord>& history, std::string_view role) {
  return held_since(history, std::nullopt, role);
}

std::optional<Range> score_rise(const std::vector<ProbeRecord>& history, Head head, std::string_view role) {
  return rise_of_role(history, head, role);
}

std::optional<Range> score_rise(const std::vector<ProbeRecord>& history, std::string_view role) {
  return rise_of_role(history, std::nullopt, role);
}

std::optional<PhaseChange> find_phase_change(const std::vector<ProbeRecord>& history) {
  if (history.empty() || !heads_with_role(history.front().heads, "induction").empty() ||
      heads_with_role(history.back().heads, "induction").empty()) {
    return std::nullopt;
  }
  const PhaseChange induction = rise_over(history, score_in_record(std::nullopt, "induction"));
  for (const Behaviour& behaviour :
       {Behaviour{"accuracy", &ProbeRecord::accuracy, 1, 0.25},
        Behaviour{"in_context_score", &ProbeRecord::in_context_score, -1, 0.1}}) {
    if (auto change = change_in(behaviour, history, induction)) return change;
  }
  return induction;
}

std::vector<std::string> RoleAnnouncer::announce(const ProbeRecord& record) {
  constexpr double near_chance = 0.05;
  std::vector<std::string> lines;
  for (const HeadScores& head : record.heads) {
    for (const Score& score : head.scores) {
      const std::pair news(head.head, score.role);
      if (lead_of(score) <= near_chance) last_at_chance_[news] = record.step;
      if (!is_news(score) || !head.has_role(score.role) || std::ranges::count(announced_, news) > 0) continue;
      announced_.push_back(news);
      named_roles_.insert(score.role);
      const auto since = last_at_chance_.find(news);
      lines.push_back(
          detail::announcement(record.step, head.head, score,
                               since == last_at_chance_.end() ? std::nullopt : std::optional(since->second)));
    }
  }
  if (lines.empty()) return lines;
  for (std::string& line : rising_roles(record)) lines.push_back(std::move(line));
  return lines;
}

// The feeders of induction, which several heads may share so that none has the label.
std::vector<std::string> RoleAnnouncer::rising_roles(const ProbeRecord& record) {
  constexpr double on_its_way = 0.15;
  const std::vector<Head> receivers = heads_with_role(record.heads, "induction");
  if (receivers.empty()) return {};
  std::vector<std::string> lines;
  for (const char* role : detail::feeder_roles) {
    std::vector<Head> heads;
    double best = 0;
    for (const HeadScores& head : record.heads) {
      const Score* score = head.head.layer < receivers.back().layer ? head.find(role) : nullptr;
      if (score == nullptr || score->doubt != Score::Doubt::none || !(lead_of(*score) >= on_its_way))
        continue;
      heads.push_back(head.head);
      best = std::max(best, head.score(role));
    }
    if (heads.empty() || !named_roles_.insert(role).second) continue;
    lines.push_back(detail::rising_announcement(record.step, role, heads, best));
  }
  return lines;
}

}  // namespace headlight
