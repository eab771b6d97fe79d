#include <headlight/data/text.h>
#include <headlight/report/detail/notable_rules.h>
#include <headlight/report/detail/rule_lead.h>
#include <headlight/report/detail/text_marks.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace headlight::detail {
namespace {

std::string spelled_out(std::span<const Token> tokens, const ReportOptions& options) {
  if (options.tokenizer == nullptr) return fmt::format("{}", fmt::join(tokens, " "));
  return printable(options.tokenizer->decode(tokens));
}

// From the first short row that is a prompt and then a right answer. A wrong one would not be what the model
// writes by itself, since each prediction is made from the right tokens before it.
std::string example_sentence(const RuleGallery& gallery, const ReportOptions& options) {
  constexpr std::size_t most_tokens = 40;
  for (const GalleryRow& row : gallery.rows) {
    const auto first = std::ranges::find_if(row.answers, [](Token token) { return token != ignored_target; });
    const bool is_question = first != row.answers.begin() && first != row.answers.end() &&
                             std::find(first, row.answers.end(), ignored_target) == row.answers.end();
    if (!is_question || row.is_wrong() || row.tokens.size() > most_tokens) continue;
    // A task may give its own tokens throughout, with an answer at each.
    const Index asked = first - row.answers.begin() + 1;
    const bool continues = std::equal(row.tokens.begin() + asked, row.tokens.end(), first);
    auto prompt = std::span(row.tokens).first(continues ? asked : row.tokens.size());
    if (prompt.front() == options.probes.bos) prompt = prompt.subspan(1);
    return fmt::format("Given “{}”, it answers “{}”.", spelled_out(prompt, options),
                       spelled_out({first, row.answers.end()}, options));
  }
  return "";
}

std::vector<std::string> rule_sentences(const RuleAccount& account) {
  constexpr std::size_t most_sentences = 4;
  auto groups = explained_groups(account);
  groups.resize(std::min(groups.size(), most_sentences));
  std::vector<std::string> sentences;
  sentences.reserve(groups.size());
  for (const auto& [text, heads] : groups) {
    sentences.push_back(fmt::format("{} {} {} to {}.", heads.size() == 1 ? "Head" : "Heads", to_string(heads),
                                    heads.size() == 1 ? "attends" : "attend", text));
  }
  return sentences;
}

std::string rules_headline(const RuleAccount& account, const Evaluation& evaluation) {
  const std::size_t explained = heads_judged(account, HeadRule::Verdict::explained).size();
  const std::size_t needed = needed_count(account);
  std::string does =
      fmt::format("This model gets {} of the answers right", percent_right(*evaluation.whole_accuracy));
  if (account.obstacle == RuleAccount::Obstacle::guessing)
    return does + ", and does not clearly beat guessing";
  if (needed == 0) return does;
  if (explained == 0) return does + ", and no rule explains its heads";
  if (explained < needed)
    return fmt::format("{}, and rules explain {} of the {} heads that it needs", does, explained, needed);
  if (needed == 1) return does + ", and a rule explains the one head that it needs";
  return fmt::format("{}, and rules explain the {} heads that it needs", does, needed);
}

}  // namespace

std::optional<Finding> rule_finding(const Analysis& analysis, const RuleGallery& gallery,
                                    const ReportOptions& options) {
  // Elsewhere the roles and their circuit tell the story.
  if (!has_rules_for_questions(analysis) || (analysis.circuit && !analysis.circuit->links.empty()))
    return std::nullopt;
  const RuleAccount& account = *analysis.rules;
  const bool has_questions = gallery.on_questions && gallery.on_questions->whole_accuracy;
  const bool fails_them = has_questions && account.obstacle == RuleAccount::Obstacle::guessing;
  if (account.layers.empty() && !fails_them) return std::nullopt;
  const Evaluation& evaluation = has_questions ? *gallery.on_questions : *analysis.evaluation;
  std::vector<std::string> sentences = rule_sentences(account);
  if (std::string example = example_sentence(gallery, options); !example.empty())
    sentences.insert(sentences.begin(), std::move(example));
  sentences.push_back(fmt::format("Of {} answer tokens, it gets {} right.", evaluation.answers,
                                  percent_right(evaluation.accuracy)));
  return Finding{rules_headline(account, evaluation), fmt::format("{}", fmt::join(sentences, " "))};
}

}  // namespace headlight::detail
