// What the tests of the rules showed, as sentences and as a table.
#include <headlight/autograd/host.h>
#include <headlight/data/text.h>
#include <headlight/report/detail/notable_rules.h>
#include <headlight/report/detail/text_marks.h>
#include <headlight/report/rule_text.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace headlight {
namespace {

using detail::heads_in_words;
using detail::heads_judged;
using RuleVerdict = HeadRule::Verdict;

void add_verdicts(const RuleAccount& account, std::vector<std::string>& sentences) {
  const std::vector<Head> explained = heads_judged(account, RuleVerdict::explained);
  const std::vector<Head> unexplained = heads_judged(account, RuleVerdict::unexplained);
  const std::vector<Head> spare = heads_judged(account, RuleVerdict::not_needed);
  if (!explained.empty()) {
    sentences.push_back(fmt::format("{} {}.", explained.size() == 1 ? "A rule explains" : "Rules explain",
                                    heads_in_words(explained)));
  }
  if (!unexplained.empty()) {
    sentences.push_back(fmt::format("No rule explains {}: the best {} the test.", heads_in_words(unexplained),
                                    unexplained.size() == 1 ? "rule fails" : "rules fail"));
  }
  const bool needs_a_layer = std::ranges::any_of(account.layers, [](auto& each) { return each.test.needed; });
  if (spare.size() == account.heads.size() && !needs_a_layer) {
    sentences.emplace_back(
        "No rule explains the heads: the model does as well without any one layer of them.");
  } else if (!spare.empty()) {
    sentences.push_back(fmt::format("The model does as well without {}{}.",
                                    spare.size() == 1 ? "" : "each of ", heads_in_words(spare)));
  }
}

void add_reservations(const RuleAccount& account, std::vector<std::string>& sentences) {
  std::vector<Head> covered;
  std::vector<Head> indifferent;
  for (const HeadRule& head : account.heads) {
    if (head.without_others) covered.push_back(head.head);
    const bool is_uniform =
        head.rule.main.conditions.empty() && head.rule.main.pick == AttentionRule::Pick::all;
    if (head.explained() && head.uniform_passes && !is_uniform) indifferent.push_back(head.head);
  }
  if (!covered.empty()) {
    sentences.push_back(
        fmt::format("Others stand in for {}, so {} judged with the rest of its layer ablated.",
                    heads_in_words(covered), covered.size() == 1 ? "it is" : "each is"));
  }
  if (!indifferent.empty()) {
    sentences.push_back(
        fmt::format("Uniform attention passes the test too for {}, so where {} matters little.",
                    heads_in_words(indifferent), indifferent.size() == 1 ? "it looks" : "they look"));
  }
  for (const LayerRules& layer : account.layers) {
    const auto is_judged = [&](const HeadRule& head) {
      return head.head.layer == layer.layer && head.verdict != RuleVerdict::not_needed;
    };
    if (!layer.test.needed || std::ranges::any_of(account.heads, is_judged)) continue;
    sentences.push_back(fmt::format("It needs layer {} as a whole, whose rules {} the test together.",
                                    layer.layer, layer.test.passed ? "pass" : "fail"));
  }
}

void add_joint_tests(const RuleAccount& account, std::vector<std::string>& sentences) {
  if (!account.every_head || !account.every_head->needed) return;
  const RuleTest& test = *account.every_head;
  sentences.push_back(
      fmt::format("Accuracy is {:.2f} {}, {:.2f} with every head replaced by its rule, and {:.2f} "
                  "with uniform heads.",
                  account.intact->accuracy,
                  account.ablated.empty() ? "as trained" : "without " + heads_in_words(account.ablated),
                  test.with_rules.accuracy, test.uniform.accuracy));
  if (!test.passed) {
    sentences.push_back(
        fmt::format("So the rules leave part of the model unexplained: its loss goes from {:.2f} to {:.2f}.",
                    account.intact->loss, test.with_rules.loss));
  }
  if (const auto& misses = account.misses; misses && 3 * misses->of_commonest > misses->count) {
    sentences.push_back(
        fmt::format("Of the {} tokens that the model gets right and the rules wrong, {} are “{}”.",
                    misses->count, misses->of_commonest, printable(misses->commonest)));
  }
  for (const LayerRules& layer : account.layers) {
    if (account.layers.size() == 1 || !layer.test.needed || layer.test.passed) continue;
    sentences.push_back(fmt::format("With rules in layer {} alone, accuracy is {:.2f} and the loss {:.2f}.",
                                    layer.layer, layer.test.with_rules.accuracy, layer.test.with_rules.loss));
  }
}

void add_obstacles(const RuleAccount& account, std::vector<std::string>& sentences) {
  const std::string more = spelled_command("inspect", {{"rule_budget", "10"}});
  switch (account.obstacle) {
    case RuleAccount::Obstacle::none:
      break;
    case RuleAccount::Obstacle::guessing:
      sentences.emplace_back(
          "No rule explains the heads: on these rows the model does not clearly beat guessing by how common "
          "each answer is.");
      break;
    case RuleAccount::Obstacle::few_targets:
      sentences.push_back(fmt::format(
          "The rows that were run have too few targets to test the rules, and a fit alone explains "
          "nothing. If the data has more, `{}` takes them; else give more with {} or {}.",
          spelled_command("inspect", {{"sample", "100000"}, {"rule_budget", "10"}}), spelled("data"),
          spelled("pairs")));
      break;
    case RuleAccount::Obstacle::pattern_unused:
      sentences.push_back(
          fmt::format("Changing the pattern of {} changes nothing, so no rule can be tested there; the "
                      "attention must use what its pattern's hook point returns.",
                      heads_in_words(heads_judged(account, RuleVerdict::untested))));
      break;
    case RuleAccount::Obstacle::budget:
      sentences.push_back(
          fmt::format("The tests hit their budget and left {} untested; a fit alone explains nothing. `{}` "
                      "tests one head, "
                      "and `{}` allows ten times the work.",
                      heads_in_words(heads_judged(account, RuleVerdict::untested)),
                      spelled_command("inspect", {{"rules"}, {"head", "L.H"}}), more));
      break;
  }
  if (account.search_cut_short) {
    sentences.push_back(
        fmt::format("The search hit its budget before it had tried every pair of conditions; `{}` allows ten "
                    "times the work.",
                    more));
  }
}

std::string table_of_rules(const std::vector<HeadRule>& heads, const DisplayOptions& options) {
  Table table({"head", "verdict", ">fit", "attends to"});
  for (const HeadRule& head : heads) {
    const Style style = head.explained() ? Style::accent : Style::plain;
    table.add({to_string(head.head),
               {to_string(head.verdict), head.verdict < RuleVerdict::unexplained ? Style::faint : style},
               detail::decimal(head.fit),
               {rule_text(head.rule, head.coverage), style}});
  }
  return table.text(options);
}

std::string outcome_text(RuleOutcome outcome) {
  return fmt::format("{} ({})", detail::decimal(outcome.accuracy), detail::decimal(outcome.loss));
}

std::string table_without_others(const std::vector<HeadRule>& heads, const DisplayOptions& options) {
  if (std::ranges::none_of(heads, [](const HeadRule& head) { return head.without_others.has_value(); }))
    return "";
  Table table({"rest of its layer ablated", ">as it is", ">by rule", ">uniform", ">mean-ablated"});
  for (const HeadRule& head : heads) {
    if (!head.without_others) continue;
    const auto& [intact, test] = *head.without_others;
    table.add({"head " + to_string(head.head),
               outcome_text(intact),
               {outcome_text(test.with_rules), Style::bold},
               outcome_text(test.uniform),
               outcome_text(test.ablated)});
  }
  return "\n" + table.text(options);
}

std::string table_of_tests(const RuleAccount& account, const std::vector<HeadRule>& heads,
                           const DisplayOptions& options) {
  if (!account.intact || account.obstacle == RuleAccount::Obstacle::guessing) return "";
  Table table({"accuracy (loss)", ">by rule", ">uniform", ">mean-ablated"});
  const auto add = [&](const std::string& name, const RuleTest& test) {
    table.add({name,
               {outcome_text(test.with_rules), Style::bold},
               outcome_text(test.uniform),
               outcome_text(test.ablated)});
  };
  for (const HeadRule& head : heads) {
    if (head.test) add("head " + to_string(head.head), *head.test);
  }
  const bool has_one_layer = account.heads.front().head.layer == account.heads.back().head.layer;
  for (const LayerRules& layer : account.layers) {
    if (!has_one_layer) add(fmt::format("layer {}", layer.layer), layer.test);
  }
  if (account.every_head) add("every head", *account.every_head);
  table.add({{"no head", Style::faint}, {outcome_text(*account.intact), Style::faint}});
  return "\n" + table.text(options) + table_without_others(heads, options);
}

}  // namespace

std::string to_string(HeadRule::Verdict verdict) {
  constexpr std::array words = {"untested", "not needed", "unexplained", "explained"};
  return words.at(static_cast<std::size_t>(verdict));
}

std::string rules_summary(const RuleAccount& account) {
  if (account.heads.empty()) return "";
  std::vector<std::string> sentences;
  add_verdicts(account, sentences);
  add_reservations(account, sentences);
  add_joint_tests(account, sentences);
  add_obstacles(account, sentences);
  return fmt::format("{}", fmt::join(sentences, " "));
}

std::string rules_table(const RuleAccount& account, const DisplayOptions& options) {
  if (account.heads.empty()) return "";
  const HeadRule* const focus = options.focus ? account.find(*options.focus) : nullptr;
  const auto shown =
      focus != nullptr ? std::vector{*focus} : detail::notable_rules(account.heads, options.rows);
  const std::size_t left_out = focus != nullptr ? 0 : account.heads.size() - shown.size();
  return detail::heading("Rules",
                         "found on half of " + printable(account.rows) + ", and measured on the other half",
                         options) +
         table_of_rules(shown, options) +
         (left_out > 0 ? styled(fmt::format("  and {} more", left_out), Style::faint, options) + "\n" : "") +
         table_of_tests(account, shown, options) + "\n" + detail::wrapped(rules_summary(account), options);
}

}  // namespace headlight
