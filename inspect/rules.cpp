#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/inspect/detail/budget.h>
#include <headlight/inspect/detail/inspecting.h>
#include <headlight/inspect/detail/passes.h>
#include <headlight/inspect/detail/rule_rows.h>
#include <headlight/inspect/detail/rule_search.h>
#include <headlight/inspect/detail/rule_tests.h>
#include <headlight/inspect/detail/sites.h>
#include <headlight/inspect/rules.h>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace headlight {
namespace {

using RuleObstacle = RuleAccount::Obstacle;

// The best that a model can do without reading its input: to know how common each target is.
RuleOutcome blind_guess(const std::vector<Batch>& batches) {
  std::map<Token, Index> targets;
  std::map<Token, Index> answers;
  for (const Batch& batch : batches) {
    for (const Token target : batch.targets.to_vector<Token>()) ++targets[target];
    for (const Token answer : detail::answers_of(batch)) ++answers[answer];
  }
  targets.erase(ignored_target);
  answers.erase(ignored_target);
  RuleOutcome guess{.targets = detail::targets_in(batches)};
  for (const auto& [target, count] : targets) {
    const double share = static_cast<double>(count) / guess.targets;
    guess.loss -= share * std::log(share);
  }
  for (const auto& [answer, count] : answers) guess.answers += count;
  for (const auto& [answer, count] : answers)
    guess.accuracy = std::max(guess.accuracy, static_cast<double>(count) / guess.answers);
  return guess;
}

class RuleFinder {
 public:
  RuleFinder(const ModelView& model, const Probe& rows, const RuleOptions& options,
             const std::vector<Role>& roles)
      : model_(model),
        options_(options),
        budget_(options.budget * detail::unasked_budget),
        halves_(detail::halve_rows(detail::affordable_rows(model, rows.batches, options.budget))),
        language_(halves_.first.rows, options, roles),
        account_{.rows = rows.name, .held_out = halves_.second.batches} {
    if (account_.held_out.empty())
      throw InputError("rules need at least two rows: one to search on, and one to hold out");
  }

  RuleAccount run() {
    search();
    if (!account_.heads.empty()) account_.obstacle = test();
    for (const detail::AttentionSample& sample : detail::sample_attention(model_, halves_.second)) {
      for (HeadRule& head : heads_of(sample.layer)) set_fit(head, sample);
    }
    return std::move(account_);
  }

 private:
  static void set_fit(HeadRule& head, const detail::AttentionSample& sample) {
    const detail::RuleFit fit = detail::fit_of(head.rule, sample, head.head.head);
    head.fit = fit.fit;
    head.coverage = fit.coverage;
  }

  std::span<HeadRule> heads_of(Index layer) {
    const auto layer_of = [](const HeadRule& each) { return each.head.layer; };
    return {std::ranges::lower_bound(account_.heads, layer, {}, layer_of),
            std::ranges::upper_bound(account_.heads, layer, {}, layer_of)};
  }

  void search() {
    const std::vector<detail::AttentionSample> samples = detail::sample_attention(model_, halves_.first);
    for (const detail::AttentionSample& sample : samples) {
      detail::LayerSearch found = detail::search_layer(sample, language_, budget_ / std::ssize(samples));
      account_.search_cut_short = account_.search_cut_short || found.cut_short;
      for (Index head = 0; head < sample.heads; ++head) {
        account_.heads.push_back({{sample.layer, head}, found.candidates[head].front()});
        set_fit(account_.heads.back(), sample);
      }
      candidates_[sample.layer] = std::move(found.candidates);
    }
  }

  RuleObstacle test() {
    constexpr Index least_targets = 32;
    const std::vector<Batch>& held_out = account_.held_out;
    const std::optional<Head>& focus = options_.focus;
    if (detail::targets_in(held_out) < least_targets || detail::targets_in(halves_.first.batches) == 0)
      return RuleObstacle::few_targets;
    constexpr Index whole_model_passes = 2 + detail::passes_to_test;  // with the means and the intact model
    if (!focus && !detail::RuleTester(model_, {}, budget_).affords(held_out, whole_model_passes))
      return RuleObstacle::budget;

    const HeadMeans means = head_means(model_, halves_.first.batches);
    detail::RuleTester tester(model_, means, budget_);
    const RuleOutcome intact = account_.intact.emplace(tester.run(held_out, {}));
    const bool guessing = !detail::costs_something(blind_guess(held_out), intact);

    const auto is_unused = [&](const auto& layer) { return !uses_its_pattern(tester, layer.first); };
    const bool are_all_used = std::erase_if(candidates_, is_unused) == 0;

    // Rivals have a budget of their own, so that they never take a verdict's place.
    detail::RuleTester chooser(model_, means, guessing ? 0 : budget_ / 4);
    for (const auto& [layer, rivals] : candidates_)
      detail::try_rivals(chooser, halves_.first.batches, heads_of(layer), rivals, language_.fallbacks);

    if (are_all_used && tester.affords(held_out, detail::passes_to_test))
      account_.every_head = tester.test(held_out, account_.heads, intact);
    if (guessing) {
      if (account_.every_head) account_.every_head->needed = account_.every_head->passed = false;
      return RuleObstacle::guessing;
    }
    constexpr double notable_drop = 0.03;
    if (account_.every_head && intact.accuracy - account_.every_head->with_rules.accuracy >= notable_drop)
      account_.misses = count_misses();
    const RuleObstacle obstacle = test_layers(tester, intact);
    return are_all_used ? obstacle : RuleObstacle::pattern_unused;
  }

  // A user's attention may work its pattern out only for show, and any rule would then pass.
  bool uses_its_pattern(detail::RuleTester& tester, Index layer) {
    if (model_.structure().stock_attention) return true;
    const auto loss_with = [&](AttentionRule::Pick pick) {
      std::vector<HeadRule> heads;
      for (const HeadRule& head : heads_of(layer)) heads.push_back({head.head, {.main = {.pick = pick}}});
      return tester.run({account_.held_out.front()}, heads).loss;
    };
    return loss_with(AttentionRule::Pick::first) != loss_with(AttentionRule::Pick::last);
  }

  RuleAccount::Misses count_misses() const {
    std::map<Token, Index> counts;
    for (const Batch& batch : account_.held_out) {
      const std::vector<Token> answers = detail::answers_of(batch);
      const std::vector<Token> predicted = detail::predicted_answers(model_, batch);
      const RuleReplacement replacement(model_, account_.heads, batch);
      const std::vector<Token> by_rules = detail::predicted_answers(model_, batch);
      for (std::size_t i = 0; i < answers.size(); ++i) {
        if (predicted[i] == answers[i] && by_rules[i] != answers[i]) ++counts[answers[i]];
      }
    }
    RuleAccount::Misses misses;
    for (const auto& [token, count] : counts) {
      misses.count += count;
      if (count <= misses.of_commonest) continue;
      misses.commonest = detail::token_name(token, options_);
      misses.of_commonest = count;
    }
    return misses;
  }

  RuleObstacle test_layers(detail::RuleTester& tester, RuleOutcome intact) {
    const std::vector<Batch>& held_out = account_.held_out;
    const std::optional<Head>& focus = options_.focus;
    RuleObstacle obstacle = RuleObstacle::none;
    for (const auto& [layer, rivals] : candidates_) {
      const std::span<HeadRule> heads = heads_of(layer);
      const bool is_cheap =
          tester.affords(held_out, detail::passes_to_test + detail::most_passes_to_judge * std::ssize(heads));
      if (!is_cheap) obstacle = RuleObstacle::budget;
      if (!is_cheap && !(focus && focus->layer == layer)) continue;
      const RuleTest together = candidates_.size() == 1 && account_.every_head
                                    ? *account_.every_head
                                    : tester.test(held_out, {heads.begin(), heads.end()}, intact);
      account_.layers.push_back({layer, together});
      detail::judge_heads(tester, held_out, heads, intact, together, is_cheap ? std::nullopt : focus);
    }
    return obstacle;
  }

  const ModelView& model_;
  const RuleOptions& options_;
  double budget_;
  std::pair<detail::RuleRows, detail::RuleRows> halves_;  // to search on, and held out
  detail::RuleLanguage language_;
  std::map<Index, std::vector<std::vector<AttentionRule>>> candidates_;  // by layer and head
  RuleAccount account_;
};

}  // namespace

const HeadRule* RuleAccount::find(Head head) const {
  const auto found = std::ranges::find(heads, head, &HeadRule::head);
  return found == heads.end() ? nullptr : &*found;
}

RuleAccount find_rules(const ModelView& model, const Probe& rows, const RuleOptions& options,
                       const std::vector<Role>& roles) {
  if (!(options.budget > 0)) {
    throw InputError(fmt::format("{} must be above 0, not {}", spelled("rule_budget"), options.budget),
                     "rule_budget");
  }
  if (options.focus) detail::site_of(model, *options.focus);
  const detail::Inspecting inspecting(model);
  return RuleFinder(model, rows, options, roles).run();
}

}  // namespace headlight
