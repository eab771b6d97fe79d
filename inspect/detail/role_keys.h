#pragma once

#include <headlight/inspect/detail/standard_roles.h>
#include <headlight/inspect/detail/tally.h>

#include <bit>
#include <compare>

namespace headlight::detail {

// Which keys a layer's queries can see. Positions count the tokens that are present.
struct Reach {
  bool causal = true;
  Index window = 0;
  bool sink = false;   // a learned one, which counts as one more key
  bool cross = false;  // its queries or keys are not the tokens

  Index first_key(Index query) const;
  Index end_key(Index query, Index length) const;
  Index keys(Index query, Index length) const {
    return end_key(query, length) - first_key(query) + (sink ? 1 : 0);
  }
  auto operator<=>(const Reach&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

Reach reach_of(const ModelView::AttentionSite& site);

// One row of a batch, without its padding.
struct PresentTokens {
  PresentTokens(std::span<const Token> row, std::span<const std::int32_t> padding);  // that may be empty

  std::vector<Token> tokens;
  std::vector<Index> positions;  // of each token, in the row
  std::vector<Index> indices;    // of each position, in `tokens`; -1 for padding
};

std::vector<PresentTokens> present_rows(const Batch& batch);

// The keys that a role counts for each query of one sequence. They are found once, for every head. A key
// takes one bit, since a small vocabulary makes a large share of them count.
class RoleKeys {
 public:
  RoleKeys(const Measure& measure, const PresentTokens& row, const Reach& reach, Tally& chance);

  Index length() const { return std::ssize(queries_); }
  double chance(Index position) const { return queries_[position].chance; }  // 0 if the query has no key
  bool has_key(Index position, Index key) const;
  void set_part(Index position, int part) { queries_[position].part = part; }

  template <class Visit>
  void visit_keys(Index position, Visit visit) const {
    Index first_key = queries_[position].first_key;
    for (std::uint64_t word : queries_[position].words) {
      for (; word != 0; word &= word - 1) visit(first_key + std::countr_zero(word));
      first_key += keys_per_word;
    }
  }

  // Adds the attention on those keys, from the pattern's row for the query at this position, and `sunk`,
  // which a learned sink took. A query that has none is left out.
  void tally(Index position, const float* attention, double sunk, Tally& tally) const;

 private:
  static constexpr Index keys_per_word = 64;

  struct Query {
    Index first_key = 0;               // of words[0]
    std::vector<std::uint64_t> words;  // from the first that has a key to the last
    bool counts_sink = false;
    int part = -1;  // see periods.h
    double chance = 0;
  };
  std::vector<Query> queries_;
};

}  // namespace headlight::detail
