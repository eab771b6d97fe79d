#include <headlight/report/detail/label_text.h>

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace headlight::detail {
namespace {

struct Doubted {
  std::vector<Head> heads;
  const Score* highest = nullptr;
};

std::string doubt_sentence(const Doubted& doubted) {
  constexpr std::size_t most_named = 4;
  const Score& score = *doubted.highest;
  const bool one = doubted.heads.size() == 1;
  const std::string heads = doubted.heads.size() <= most_named
                                ? fmt::format("Head{} {}", one ? "" : "s", to_string(doubted.heads))
                                : fmt::format("{} heads", doubted.heads.size());
  if (score.doubt == Score::Doubt::short_rows)
    return fmt::format("The rows of {} are too short to tell one role from another.", score.probe);
  const std::string claim = fmt::format("{} {} {:.2f} for {} on {}", heads, one ? "scores" : "score up to",
                                        score.value.value_or(0), score.role, score.probe);
  if (score.doubt == Score::Doubt::same_keys)
    return claim + ", where that role cannot be told from looking at a fixed place.";
  if (score.doubt == Score::Doubt::sharp_at_targets)
    return claim + ", but that does not hold where the answers are predicted.";
  if (!score.weakest || *score.weakest >= score.applied_rule().threshold)
    return claim + ", but that does not hold at every period.";
  return fmt::format("{}, but that does not hold at every period: at the worst it is {:.2f}.", claim,
                     *score.weakest);
}

}  // namespace

std::string role_text(const Score& score) {
  return score.offset ? fmt::format("fixed offset of {}", *score.offset) : score.role;
}

std::string label_text(const HeadScores& head) {
  const Score* score = head.find(head.label);
  return score != nullptr ? role_text(*score) : head.label;
}

const std::string& input_of(const HeadScores& head) {
  static const std::string unknown;
  return head.scores.empty() ? unknown : head.scores.front().probe;
}

std::vector<std::string> doubt_sentences(const std::vector<HeadScores>& heads) {
  using Doubt = Score::Doubt;
  std::map<std::pair<Doubt, std::string>, Doubted> by_reason;
  for (const HeadScores& head : heads) {
    for (const Score& score : head.scores) {
      // The analysis says why a head has no scores, and an offset's doubt is the other side of a role's.
      if (score.doubt == Doubt::none || !score.value || score.offset) continue;
      Doubted& doubted = by_reason[{score.doubt, score.doubt == Doubt::short_rows ? "" : score.role}];
      doubted.heads.push_back(head.head);
      if (doubted.highest == nullptr || score.value > doubted.highest->value) doubted.highest = &score;
    }
  }
  std::vector<std::string> sentences;
  sentences.reserve(by_reason.size());
  for (const auto& [reason, doubted] : by_reason) sentences.push_back(doubt_sentence(doubted));
  return sentences;
}

std::string phase_clause(const PhaseChange& change) {
  const char* what = change.measure == "accuracy"           ? "validation accuracy rises"
                     : change.measure == "in_context_score" ? "the in-context score falls"
                                                            : "the best induction score rises";
  return fmt::format("{} between steps {} and {}, and is halfway by step {}", what, change.begin, change.end,
                     change.step);
}

std::vector<std::vector<HeadScores>> on_other_inputs(const std::vector<HeadScores>& heads) {
  std::vector<std::vector<HeadScores>> inputs;
  for (const HeadScores& head : heads) {
    inputs.resize(std::max(inputs.size(), head.other_inputs.size()));
    for (std::size_t i = 0; i < head.other_inputs.size(); ++i) inputs[i].push_back(head.other_inputs[i]);
  }
  return inputs;
}

}  // namespace headlight::detail
