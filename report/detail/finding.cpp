#include <fmt/format.h>
#include <fmt/ranges.h>
#include <headlight/autograd/host.h>
#include <headlight/report/detail/curves.h>
#include <headlight/report/detail/finding.h>

#include <algorithm>

namespace headlight::detail {
namespace {

int interest_rank(const std::string& role) {
  constexpr std::array<std::string_view, 8> order{"induction", "syntactic", "",     "shift",
                                                  "duplicate", "current",   "sink", "uniform"};
  constexpr int own_role = 2;
  const auto* found = std::find(order.begin(), order.end(), role);
  return found == order.end() ? own_role : static_cast<int>(found - order.begin());
}

// The two most telling roles. Uniform attention is where every head starts, so it is no finding.
std::vector<std::string> notable_roles(const Analysis& analysis) {
  std::vector<std::string> roles = roles_held(analysis.heads);
  std::erase(roles, "uniform");
  roles.resize(std::min<std::size_t>(roles.size(), 2));
  return roles;
}

bool has_circuit(const Analysis& analysis) { return analysis.circuit && !analysis.circuit->links.empty(); }

// Roles that the run ended with and that the analysis did not score, such as those of a user's program.
std::vector<std::string> unscored_roles(const Analysis& analysis, const TrainingHistory& history) {
  if (history.probes.empty()) return {};
  std::vector<std::string> roles = roles_held(history.probes.back().heads);
  std::erase_if(roles, [&](const std::string& role) { return strongest(analysis.heads, role) != nullptr; });
  return roles;
}

std::string headline(const Analysis& analysis, bool unfinished, bool all_scored) {
  if (analysis.heads.empty()) return "This model has no attention patterns to score";
  if (has_circuit(analysis)) {
    if (!analysis.phase_change) return "This model has an induction circuit";
    return fmt::format("An induction circuit formed around step {}", analysis.phase_change->step);
  }
  std::string counts;
  for (const std::string& role : notable_roles(analysis)) {
    const std::size_t count = heads_with_role(analysis.heads, role).size();
    counts +=
        fmt::format("{}{} {} head{}", counts.empty() ? "" : " and ", count, role, count == 1 ? "" : "s");
  }
  if (!counts.empty()) return "This model has " + counts;
  if (!all_scored) return "No head has a standard role";
  return unfinished ? "No head has a clear role yet" : "No head has a clear role";
}

std::string strongest_sentence(const Analysis& analysis, const std::string& role) {
  std::vector<HeadScores> holders = analysis.heads;
  std::erase_if(holders, [&](const HeadScores& head) { return !head.has_role(role); });
  const HeadScores* head = strongest(holders, role);
  if (head == nullptr) return "";
  const Score& score = *head->find(role);
  std::string sentence = fmt::format("{} {} head is {}", holders.size() == 1 ? "The" : "The strongest", role,
                                     to_string(head->head));
  if (role == "syntactic") {
    sentence += fmt::format(
        ". It finds the right word {:.0f}% of the time ({}), against {:.0f}% for looking a fixed distance "
        "back",
        100 * head->score(role), score.probe, 100 * score.chance.value_or(0));
  } else {
    sentence += fmt::format(", which scores {:.2f}", head->score(role));
    if (score.chance) sentence += fmt::format(" where chance is {:.2f}", *score.chance);
  }
  if (head->emerged) sentence += fmt::format(", and has had that role since step {}", *head->emerged);
  return sentence + ".";
}

// For a model without roles: the score that is furthest above its chance level.
std::string nearest_sentence(const Analysis& analysis) {
  std::string sentence = "No head attends in any of the scored ways strongly enough for its label";
  double best_lead = 0.02;  // any less is not worth naming
  for (const HeadScores& head : analysis.heads) {
    for (const Score& score : head.scores) {
      if (!score.value || !score.chance || !(*score.value - *score.chance > best_lead)) continue;
      best_lead = *score.value - *score.chance;
      sentence = fmt::format("Head {} comes nearest, with {:.2f} for {} where chance is {:.2f}",
                             to_string(head.head), *score.value, score.role, *score.chance);
    }
  }
  return sentence;
}

}  // namespace

std::vector<std::string> by_interest(std::vector<std::string> roles) {
  std::sort(roles.begin(), roles.end(), [](const std::string& a, const std::string& b) {
    return std::pair(interest_rank(a), a) < std::pair(interest_rank(b), b);
  });
  roles.erase(std::unique(roles.begin(), roles.end()), roles.end());
  return roles;
}

std::vector<std::string> roles_held(const std::vector<HeadScores>& heads) {
  std::vector<std::string> roles;
  for (const HeadScores& head : heads) {
    for (std::string& role : head.roles()) roles.push_back(std::move(role));
  }
  return by_interest(std::move(roles));
}

const HeadScores* strongest(const std::vector<HeadScores>& heads, const std::string& role) {
  const HeadScores* best = nullptr;
  for (const HeadScores& head : heads) {
    const Score* score = head.find(role);
    if (score != nullptr && score->value && (best == nullptr || *score->value > best->score(role)))
      best = &head;
  }
  return best;
}

std::string layer_legend(const Analysis& analysis) {
  std::vector<std::string> entries;
  bool by_block = true;
  for (std::size_t layer = 0; layer < analysis.layers.size(); ++layer) {
    const std::string& point = analysis.layers[layer];
    if (point.empty()) continue;
    const auto earlier = std::count_if(
        analysis.layers.begin(), analysis.layers.begin() + layer,
        [&](auto& other) { return other.substr(0, other.find('@')) == point.substr(0, point.find('@')); });
    by_block = by_block && earlier == 0 && point.starts_with(fmt::format("blocks.{}.", layer));
    entries.push_back(fmt::format("{} is {}{}", layer,
                                  point.substr(0, std::min(point.rfind('.'), point.find('@'))),
                                  earlier > 0 ? fmt::format(" (run {})", earlier + 1) : ""));
  }
  return by_block ? "" : fmt::format("{}", fmt::join(entries, ", "));
}

Finding describe_model(const Analysis& analysis, const ReportOptions& options) {
  const Index reached = last_step(options.history);
  const bool unfinished = reached < options.history.planned_steps;
  const auto unscored = unscored_roles(analysis, options.history);
  Finding finding{.headline = headline(analysis, unfinished, unscored.empty())};
  const auto say = [&](const std::string& sentence) {
    if (sentence.empty()) return;
    finding.summary += (finding.summary.empty() ? "" : " ") + sentence + (sentence.ends_with('.') ? "" : ".");
  };

  if (has_circuit(analysis)) {
    // The sentence starts with one or more heads' names, as in "0.2 (shift) feeds".
    const std::string& sentence = analysis.circuit->sentence;
    say((sentence.find(" and ") < sentence.find('(') ? "Heads " : "Head ") + sentence);
  } else {
    for (const std::string& role : notable_roles(analysis)) say(strongest_sentence(analysis, role));
  }
  for (const std::string& role : unscored) {
    say(fmt::format("The log gives the role {} to {}; only the program that trained it can score that", role,
                    to_string(heads_with_role(options.history.probes.back().heads, role))));
  }
  if (analysis.heads.empty()) {
    if (const auto& result = analysis.evaluation)
      say(fmt::format("Its loss on {} is {:.3f}", analysis.measured_on, result->loss));
  } else if (finding.summary.empty()) {
    say(nearest_sentence(analysis));
    if (options.tokenizer != nullptr)
      say(fmt::format("Heads may behave otherwise on real text, where “{}” scores them",
                      spelled_command("inspect", {{"data", "FILE"}})));
  }
  if (unfinished) {
    say(fmt::format("The run is unfinished, at step {} of {}", reached, options.history.planned_steps));
  }
  if (options.step && *options.step < reached) {
    say(fmt::format("The curves go on to step {}; the evidence is from step {}", reached, *options.step));
  }
  return finding;
}

}  // namespace headlight::detail
