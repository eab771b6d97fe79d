#include <headlight/inspect/detail/offsets.h>

#include <algorithm>
#include <cmath>

namespace headlight::detail {
namespace {

constexpr Index nearest_offset = 2;  // the nearer ones are `current` and `shift`
constexpr Index farthest_offset = 512;
constexpr Index least_positions = 8;  // at fewer, a liking for a few keys would pass for a distance

// The queries that a distance could be scored on.
struct OffsetQueries {
  void add(Index query, double chance) {
    chances.add_query(chance);
    ++count;
    if (query != last_query) ++positions;
    last_query = query;
  }

  Tally chances;
  Index count = 0;
  Index positions = 0;
  Index last_query = -1;
};

bool is_repeat_key(const std::vector<Token>& tokens, Index query, Index key) {
  return tokens[key] == tokens[query] || tokens[key - 1] == tokens[query];
}

}  // namespace

OffsetPlan::OffsetPlan(const std::vector<const PresentTokens*>& rows, const Reach& reach) {
  Index length = 0;
  for (const PresentTokens* row : rows) length = std::max(length, std::ssize(row->tokens));
  distances_.resize(std::min({length, farthest_offset + 1, reach.window > 0 ? reach.window : length}));

  std::vector<OffsetQueries> all(distances_.size());
  std::vector<OffsetQueries> apart(distances_.size());
  for (Index query = 0; query < length; ++query) {
    for (const PresentTokens* row : rows) {
      if (query >= std::ssize(row->tokens)) continue;
      const double chance = 1.0 / reach.keys(query, std::ssize(row->tokens));
      for (Index distance = nearest_offset; distance <= farthest(query); ++distance) {
        all[distance].add(query, chance);
        if (!is_repeat_key(row->tokens, query, query - distance)) apart[distance].add(query, chance);
      }
    }
  }
  for (std::size_t i = 0; i < distances_.size(); ++i) {
    if (all[i].positions < least_positions) continue;
    if (2 * apart[i].positions >= least_positions && 10 * apart[i].count >= all[i].count) {
      distances_[i] = {.chance = apart[i].chances.mean()};
    } else {
      distances_[i] = {.chance = all[i].chances.mean(), .only_on_repeats = true};
    }
  }
}

// The first key is the sink's.
Index OffsetPlan::farthest(Index query) const { return std::min(query, std::ssize(distances_)) - 1; }

void OffsetPlan::tally(const PresentTokens& row, Index position, const float* attention,
                       std::vector<Tally>& head) const {
  const Index query = row.indices[position];
  for (Index distance = nearest_offset, last = farthest(query); distance <= last; ++distance) {
    const Index key = query - distance;
    if (distances_[distance].only_on_repeats || !is_repeat_key(row.tokens, query, key))
      head[distance].add_query(attention[row.positions[key]]);
  }
}

void OffsetPlan::fill(const std::vector<Tally>& head, Score& score) const {
  double best_lead = -HUGE_VAL;
  for (Index distance = nearest_offset; distance < std::ssize(distances_); ++distance) {
    const std::optional<double> chance = distances_[distance].chance;
    const std::optional<double> value = head[distance].mean();
    if (!chance || !value || !(share_of_room(*value, *chance) > best_lead)) continue;
    best_lead = share_of_room(*value, *chance);
    head[distance].fill(score);
    score.chance = chance;
    score.offset = distance;
  }
}

}  // namespace headlight::detail
