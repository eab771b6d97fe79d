#include <headlight/autograd/host.h>
#include <headlight/inspect/detail/role_keys.h>

#include <bit>

namespace headlight::detail {
namespace {

constexpr Index keys_per_word = 64;

}  // namespace

RoleKeys::RoleKeys(const Role& role, std::span<const Token> tokens, bool causal, Tally& chance) {
  const Index length = std::ssize(tokens);
  Work work("preparing the probe", length);
  std::vector<std::uint64_t> words;
  for (Index query = 0; query < length; ++query) {
    const Index visible = causal ? query + 1 : length;
    Index first_key = 0;
    Index count = 0;
    words.clear();
    for (Index key = 0; key < visible; ++key) {
      if (!role.looks_at(tokens, query, key)) continue;
      if (count++ == 0) first_key = key;
      words.resize((key - first_key) / keys_per_word + 1);
      words.back() |= std::uint64_t{1} << ((key - first_key) % keys_per_word);
    }
    queries_.push_back({first_key, words});
    if (count > 0) chance.add_query(static_cast<double>(count) / visible);
    work.advance();
  }
}

void RoleKeys::tally(Index query, const float* attention, Tally& tally) const {
  const Query& keys = queries_[query];
  if (keys.words.empty()) return;
  double total = 0;
  Index first_key = keys.first_key;
  for (std::uint64_t word : keys.words) {
    for (; word != 0; word &= word - 1) total += attention[first_key + std::countr_zero(word)];
    first_key += keys_per_word;
  }
  tally.add_query(total);
}

}  // namespace headlight::detail
