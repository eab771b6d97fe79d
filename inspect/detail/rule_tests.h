// Puts rules in the place of heads, and judges what the model loses by it.
#pragma once

#include <headlight/inspect/ablation.h>
#include <headlight/inspect/detail/later_blocks.h>
#include <headlight/inspect/rules.h>

namespace headlight::detail {

// Runs a model with some heads changed, and counts the work against a budget.
class RuleTester {
 public:
  RuleTester(const ModelView& model, HeadMeans means, double budget)
      : model_(model), means_(std::move(means)), later_(model), left_(budget) {}

  bool affords(const std::vector<Batch>& batches, Index passes) const;

  // A head that has no z is made uniform instead of being ablated.
  RuleOutcome run(const std::vector<Batch>& batches, std::vector<HeadRule> ruled,
                  const std::vector<HeadRule>& ablated = {});

  RuleTest test(const std::vector<Batch>& batches, const std::vector<HeadRule>& heads, RuleOutcome intact);

 private:
  const ModelView& model_;
  HeadMeans means_;
  LaterBlocks later_;
  double left_;
};

// Whether `changed` is worse than `intact`, by enough to matter and by more than chance.
bool costs_something(RuleOutcome changed, RuleOutcome intact);

// Whether `changed` wins back nearly all that the model loses in going from `intact` to `ablated`.
bool wins_back(RuleOutcome changed, RuleOutcome intact, RuleOutcome ablated);

RuleTest with_verdict(RuleTest test, RuleOutcome intact);  // sets `needed` and `passed`

// If the heads' rules fail together on these batches, it tries each head's rivals in turn, and keeps those
// that help. A rival is a whole rule, or the same rule with another of the fallbacks.
void try_rivals(RuleTester& tester, const std::vector<Batch>& batches, std::span<HeadRule> layer,
                const std::vector<std::vector<AttentionRule>>& rivals,
                const std::vector<AttentionRule::Clause>& fallbacks);

// Gives a verdict to each head of a layer, or to `only` that one, given the layer's own test.
void judge_heads(RuleTester& tester, const std::vector<Batch>& batches, std::span<HeadRule> layer,
                 RuleOutcome intact, const RuleTest& together, std::optional<Head> only);

constexpr Index passes_to_test = 3;
constexpr Index most_passes_to_judge = passes_to_test + 4;  // each head

}  // namespace headlight::detail
