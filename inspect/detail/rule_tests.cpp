#include <headlight/autograd/host.h>
#include <headlight/inspect/detail/budget.h>
#include <headlight/inspect/detail/rule_tests.h>

#include <algorithm>
#include <cmath>

namespace headlight::detail {
namespace {

using Verdict = HeadRule::Verdict;

constexpr double least_needed_loss = 0.05;  // in nats
constexpr double least_needed_accuracy = 0.05;
constexpr double loss_allowance = 0.2;  // shares of what ablation costs
constexpr double accuracy_allowance = 0.1;
constexpr double accuracy_noise = 0.01;

constexpr double most_pattern_bytes = 2e9;

std::vector<HeadRule> made_uniform(std::vector<HeadRule> heads) {
  for (HeadRule& head : heads) head.rule = {};
  return heads;
}

void judge_by(HeadRule& head, const RuleTest& test, RuleOutcome intact) {
  head.verdict = test.passed ? Verdict::explained : Verdict::unexplained;
  head.uniform_passes = test.passed && wins_back(test.uniform, intact, test.ablated);
}

// Heads stand in for each other, so one that is not missed is tried again as the only head of its layer.
// Empty if it does little even then.
std::optional<HeadRule::WithoutOthers> test_without_others(RuleTester& tester,
                                                           const std::vector<Batch>& batches,
                                                           const HeadRule& head,
                                                           std::span<const HeadRule> layer,
                                                           RuleOutcome intact, RuleOutcome none) {
  constexpr double least_part = 0.1;  // of what the whole layer is worth
  std::vector<HeadRule> others(layer.begin(), layer.end());
  std::erase_if(others, [&](const HeadRule& other) { return other.head == head.head; });
  const RuleOutcome alone = tester.run(batches, {}, others);
  const bool helps = costs_something(none, alone) &&
                     none.loss - alone.loss >= least_part * (none.loss - intact.loss) &&
                     alone.accuracy - none.accuracy >= least_part * (intact.accuracy - none.accuracy);
  if (!helps) return std::nullopt;
  const RuleTest test{.with_rules = tester.run(batches, {head}, others),
                      .uniform = tester.run(batches, made_uniform({head}), others),
                      .ablated = none};
  return HeadRule::WithoutOthers{alone, with_verdict(test, alone)};
}

}  // namespace

bool RuleTester::affords(const std::vector<Batch>& batches, Index passes) const {
  // A changed layer holds its whole pattern.
  const bool fits = std::ranges::all_of(batches, [&](const Batch& batch) {
    return batch.tokens.size(0) * whole_pattern_bytes(model_.config(), batch.tokens.size(1)) <=
           most_pattern_bytes;
  });
  return fits && passes * batches_cost(model_, batches) <= left_;
}

RuleOutcome RuleTester::run(const std::vector<Batch>& batches, std::vector<HeadRule> ruled,
                            const std::vector<HeadRule>& ablated) {
  std::vector<Head> by_mean;
  for (const HeadRule& head : ablated) {
    if (model_.sites()[head.head.layer].z.empty()) {
      ruled.push_back({head.head});
    } else {
      by_mean.push_back(head.head);
    }
  }
  Index first_changed = std::ssize(model_.sites()) - 1;
  for (const HeadRule& head : ruled) first_changed = std::min(first_changed, head.head.layer);
  for (const Head head : by_mean) first_changed = std::min(first_changed, head.layer);

  const Ablation without(model_, by_mean, means_);
  Evaluator evaluator(model_);
  Work work("testing the rules", std::ssize(batches));
  for (const Batch& batch : batches) {
    const RuleReplacement replacement(model_, ruled, batch);
    later_.add(evaluator, batch, first_changed);
    work.advance();
  }
  left_ -= batches_cost(model_, batches);
  const Evaluation result = evaluator.result();
  return {result.loss, result.accuracy, result.targets, result.answers};
}

RuleTest RuleTester::test(const std::vector<Batch>& batches, const std::vector<HeadRule>& heads,
                          RuleOutcome intact) {
  return with_verdict({.with_rules = run(batches, heads),
                       .uniform = run(batches, made_uniform(heads)),
                       .ablated = run(batches, {}, heads)},
                      intact);
}

// Few targets ask for more: a likelihood ratio of 1,000 in the loss, or three standard errors in the
// accuracy.
bool costs_something(RuleOutcome changed, RuleOutcome intact) {
  const auto variance = [](RuleOutcome outcome) {
    return outcome.accuracy * (1 - outcome.accuracy) / std::max<Index>(outcome.answers, 1);
  };
  const double chance_loss = std::log(1000.0) / std::max<Index>(intact.targets, 1);
  const double chance_accuracy = 3 * std::sqrt(variance(changed) + variance(intact));
  return changed.loss - intact.loss >= std::max(least_needed_loss, chance_loss) ||
         intact.accuracy - changed.accuracy >= std::max(least_needed_accuracy, chance_accuracy);
}

bool wins_back(RuleOutcome changed, RuleOutcome intact, RuleOutcome ablated) {
  return changed.loss - intact.loss <= loss_allowance * (ablated.loss - intact.loss) &&
         intact.accuracy - changed.accuracy <=
             std::max(accuracy_allowance * (intact.accuracy - ablated.accuracy), accuracy_noise);
}

RuleTest with_verdict(RuleTest test, RuleOutcome intact) {
  test.needed = costs_something(test.ablated, intact);
  test.passed = test.needed && wins_back(test.with_rules, intact, test.ablated) &&
                !costs_something(test.with_rules, test.uniform);
  return test;
}

void try_rivals(RuleTester& tester, const std::vector<Batch>& batches, std::span<HeadRule> layer,
                const std::vector<std::vector<AttentionRule>>& rivals,
                const std::vector<AttentionRule::Clause>& fallbacks) {
  if (!tester.affords(batches, passes_to_test)) return;
  const auto heads = [&] { return std::vector(layer.begin(), layer.end()); };
  const RuleOutcome intact = tester.run(batches, {});
  const RuleOutcome ablated = tester.run(batches, {}, heads());
  if (!costs_something(ablated, intact)) return;

  RuleOutcome best = tester.run(batches, heads());
  const double worthwhile = 0.02 * (ablated.loss - intact.loss);
  const auto attempt = [&](HeadRule& head, AttentionRule rule) {
    if (best.loss - intact.loss <= worthwhile || !tester.affords(batches, 1)) return;
    std::swap(head.rule, rule);
    const RuleOutcome outcome = tester.run(batches, heads());
    if (outcome.loss < best.loss - worthwhile) {
      best = outcome;
    } else {
      head.rule = std::move(rule);
    }
  };
  for (std::size_t i = 0; i < layer.size(); ++i) {
    for (std::size_t rival = 1; rival < rivals[i].size(); ++rival) attempt(layer[i], rivals[i][rival]);
  }
  for (HeadRule& head : layer) {
    if (head.rule.share < 1 || head.coverage == 1) continue;
    for (const AttentionRule::Clause& fallback : fallbacks) {
      AttentionRule rule = head.rule;
      rule.otherwise = fallback;
      attempt(head, std::move(rule));
    }
  }
}

void judge_heads(RuleTester& tester, const std::vector<Batch>& batches, std::span<HeadRule> layer,
                 RuleOutcome intact, const RuleTest& together, std::optional<Head> only) {
  std::vector<HeadRule> passed;
  for (HeadRule& head : layer) {
    if (only && head.head != only) continue;
    const RuleTest& test =
        head.test.emplace(layer.size() == 1 ? together : tester.test(batches, {head}, intact));
    if (!test.needed && together.needed)
      head.without_others = test_without_others(tester, batches, head, layer, intact, together.ablated);
    if (test.needed) {
      judge_by(head, test, intact);
    } else if (head.without_others) {
      judge_by(head, head.without_others->test, head.without_others->intact);
      if (!wins_back(test.with_rules, intact, together.ablated)) head.verdict = Verdict::unexplained;
    } else {
      head.verdict = Verdict::not_needed;
    }
    if (head.explained()) passed.push_back(head);
  }
  // Rules that pass one at a time may do so only because the other heads make up for them.
  if (together.passed || passed.size() <= 1) return;
  if (passed.size() < layer.size() && wins_back(tester.run(batches, passed), intact, together.ablated))
    return;
  for (HeadRule& head : layer) {
    if (head.explained()) head.verdict = Verdict::unexplained;
  }
}

}  // namespace headlight::detail
