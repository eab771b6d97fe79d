#include <headlight/autograd/host.h>
#include <headlight/inspect/detail/role_keys.h>

#include <algorithm>

namespace headlight::detail {

Index Reach::first_key(Index query) const { return window > 0 ? std::max<Index>(query - window + 1, 0) : 0; }

Index Reach::end_key(Index query, Index length) const {
  if (causal) return query + 1;
  return window > 0 ? std::min(query + window, length) : length;
}

Reach reach_of(const ModelView::AttentionSite& site) {
  return {site.causal, site.window, site.sink, site.cross};
}

PresentTokens::PresentTokens(std::span<const Token> row, std::span<const std::int32_t> padding)
    : indices(row.size(), -1) {
  for (Index position = 0; position < std::ssize(row); ++position) {
    if (!padding.empty() && padding[position] == 0) continue;
    indices[position] = std::ssize(tokens);
    tokens.push_back(row[position]);
    positions.push_back(position);
  }
}

std::vector<PresentTokens> present_rows(const Batch& batch) {
  if (!batch.tokens.defined() || batch.tokens.rank() != 2)
    throw InputError("a probe's tokens must be [batch, position]");
  if (batch.padding.defined() && batch.padding.shape() != batch.tokens.shape())
    throw InputError("a probe's padding must have the shape of its tokens");
  const Index length = batch.tokens.size(1);
  const auto tokens = batch.tokens.to_vector<Token>();
  const auto padding = batch.padding.defined() ? batch.padding.to_vector<Token>() : std::vector<Token>();
  std::vector<PresentTokens> rows;
  for (Index row = 0; row < batch.tokens.size(0); ++row) {
    rows.emplace_back(
        std::span(tokens).subspan(row * length, length),
        padding.empty() ? std::span(padding) : std::span(padding).subspan(row * length, length));
  }
  return rows;
}

RoleKeys::RoleKeys(const Measure& measure, const PresentTokens& row, const Reach& reach, Tally& chance)
    : queries_(row.indices.size()) {
  const Role& role = measure.role;
  const Index length = std::ssize(row.tokens);
  Work work("preparing the probe", length);
  std::vector<std::uint64_t> words;
  for (Index query = 0; query < length; ++query) {
    Index first_key = 0;
    Index count = 0;
    words.clear();
    for (Index key = reach.first_key(query), end = reach.end_key(query, length); key < end; ++key) {
      if (!role.looks_at(row.tokens, query, key)) continue;
      if (count++ == 0) first_key = row.positions[key];
      const Index bit = row.positions[key] - first_key;
      words.resize(bit / keys_per_word + 1);
      words.back() |= std::uint64_t{1} << (bit % keys_per_word);
    }
    const bool counts_sink = reach.sink && measure.counts_learned_sink && role.looks_at(row.tokens, query, 0);
    if (counts_sink) ++count;
    const double share = static_cast<double>(count) / reach.keys(query, length);
    queries_[row.positions[query]] = {
        .first_key = first_key, .words = words, .counts_sink = counts_sink, .chance = share};
    if (count > 0) chance.add_query(share);
    work.advance();
  }
}

bool RoleKeys::has_key(Index position, Index key) const {
  const Query& keys = queries_[position];
  const Index bit = key - keys.first_key;
  return bit >= 0 && bit / keys_per_word < std::ssize(keys.words) &&
         ((keys.words[bit / keys_per_word] >> (bit % keys_per_word)) & 1) != 0;
}

void RoleKeys::tally(Index position, const float* attention, double sunk, Tally& tally) const {
  const Query& keys = queries_[position];
  if (keys.words.empty() && !keys.counts_sink) return;
  double total = keys.counts_sink ? sunk : 0;
  visit_keys(position, [&](Index key) { total += attention[key]; });
  tally.add_query(total);
  if (keys.part >= 0) tally.add_to_part(keys.part, total);
}

}  // namespace headlight::detail
