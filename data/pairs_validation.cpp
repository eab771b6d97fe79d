// Pairs from a task's validation rows, each corrupted by another.
#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/data/detail/example_rows.h>
#include <headlight/data/pairs.h>

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

namespace headlight {
namespace {

struct PairCandidate {
  Index index = 0;  // among the validation rows
  std::vector<Token> tokens;
  std::vector<std::int32_t> padding;
  Index length = 0;  // up to the last target, since some tasks pad without a mask
  const PairCandidate* partner = nullptr;
};

// The i-th of `count` indices that are spread evenly below `total`, with no product that could overflow.
Index evenly_spaced(Index i, Index count, Index total) {
  return i * (total / count) + i * (total % count) / count;
}

const Tensor& counted_targets(const Batch& row) { return row.answers.defined() ? row.answers : row.targets; }

// Up to the last position that counts; 0 if none does.
Index counted_length(const Tensor& targets) {
  const auto values = targets.values<Token>();
  return values.rend() -
         std::find_if(values.rbegin(), values.rend(), [](Token target) { return target != ignored_target; });
}

// Several times the rows that are wanted, since some have no answer and some will find no partner.
std::vector<PairCandidate> pair_candidates(const Task& task, Index wanted) {
  constexpr Index surplus = 4;
  constexpr Index fewest = 512;
  const Index total = task.info().validation_rows;
  const Index count = wanted > total / surplus ? total : std::min(std::max(surplus * wanted, fewest), total);
  std::vector<PairCandidate> candidates;
  Work work("pairing the validation rows", count);
  for (Index i = 0; i < count; ++i) {
    const Index index = evenly_spaced(i, count, total);
    const Batch row = task.validation(1, index);
    work.advance();
    if (counted_length(counted_targets(row)) == 0) continue;
    candidates.push_back({.index = index,
                          .tokens = row.tokens.to_vector<Token>(),
                          .padding = row.padding.defined() ? row.padding.to_vector<std::int32_t>()
                                                           : std::vector<std::int32_t>(),
                          .length = counted_length(row.targets)});
  }
  return candidates;
}

// Each row takes the next one round the circle whose tokens differ.
void pair_within(const std::vector<PairCandidate*>& circle) {
  const std::size_t size = circle.size();
  for (std::size_t i = 0, next = 0; i < size; ++i) {
    next = std::max(next, i + 1);
    while (next < i + size && circle[next % size]->tokens == circle[i]->tokens) ++next;
    if (next < i + size) circle[i]->partner = circle[next % size];
  }
}

// Partners share no more than their length. With the answers at the same places too, a head that finds those
// would attend alike in both runs, and the edges into its queries and keys would go unseen.
void find_partners(std::vector<PairCandidate>& candidates) {
  std::map<std::pair<Index, std::vector<std::int32_t>>, std::vector<PairCandidate*>> groups;
  // Data is often sorted, and a neighbour would then have the same answer.
  for (const Index i : detail::shuffled_rows(std::ssize(candidates)))
    groups[{candidates[i].length, candidates[i].padding}].push_back(&candidates[i]);
  for (const auto& group : groups) pair_within(group.second);
}

[[noreturn]] void refuse_unpaired(const Task& task, bool has_answers) {
  const char* const cause = task.info().validation_rows == 0 ? "there are no validation rows"
                            : has_answers ? "no two different validation rows were found with the same length"
                                          : "no validation row was found with an answer";
  throw InputError(fmt::format("{}, so no pairs can be made from them; give a file of clean and corrupted "
                               "prompts with {}",
                               cause, spelled("pairs")),
                   "pairs");
}

}  // namespace

PromptPairs validation_pairs(const Task& task, Index rows) {
  if (rows < 1) throw InputError(fmt::format("{} validation rows make no pair; ask for at least 1", rows));
  std::vector<PairCandidate> candidates = pair_candidates(task, rows);
  find_partners(candidates);
  std::vector<const PairCandidate*> paired;
  for (const PairCandidate& candidate : candidates) {
    if (candidate.partner != nullptr) paired.push_back(&candidate);
  }
  if (paired.empty()) refuse_unpaired(task, !candidates.empty());

  PromptPairs pairs{.name = "validation data", .tokenizer = task.info().tokenizer, .held_out = 0.5};
  const Index count = std::min<Index>(rows, std::ssize(paired));
  for (Index i = 0; i < count; ++i) {
    const PairCandidate& chosen = *paired[evenly_spaced(i, count, std::ssize(paired))];
    Batch row = task.validation(1, chosen.index);  // again, since extras may be too large to keep for all
    pairs.rows.push_back({.clean = chosen.tokens,
                          .corrupted = chosen.partner->tokens,
                          .targets = counted_targets(row).to_vector<Token>(),
                          .padding = chosen.padding,
                          .extras = std::move(row.extras)});
  }
  // As in a batch, all the rows have a mask if any does.
  if (std::ranges::any_of(pairs.rows, [](const PromptPair& pair) { return !pair.padding.empty(); })) {
    for (PromptPair& pair : pairs.rows) pair.padding.resize(pair.clean.size(), 1);
  }
  return pairs;
}

}  // namespace headlight
