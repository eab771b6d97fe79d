#pragma once

#include <headlight/inspect/detail/tally.h>

namespace headlight::detail {

// The keys that a role counts for each query of one sequence. They are found once, for every head. A key
// takes one bit, since a small vocabulary makes a large share of them count.
class RoleKeys {
 public:
  RoleKeys(const Role& role, std::span<const Token> tokens, bool causal, Tally& chance);

  // Adds the attention on those keys, from one query's row of a pattern. A query that has none is left out.
  void tally(Index query, const float* attention, Tally& tally) const;

 private:
  struct Query {
    Index first_key = 0;               // of words[0]
    std::vector<std::uint64_t> words;  // from the first that has a key to the last
  };
  std::vector<Query> queries_;
};

}  // namespace headlight::detail
