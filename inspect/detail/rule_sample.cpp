#include <headlight/autograd/host.h>
#include <headlight/inspect/detail/pattern_stream.h>
#include <headlight/inspect/detail/rule_sample.h>
#include <headlight/inspect/detail/sites.h>

#include <algorithm>
#include <cmath>

namespace headlight::detail {
namespace {

constexpr Index most_sampled_queries = 1024;
constexpr Index most_sampled_cells = Index{1} << 25;  // 128 MB

bool is_last_layer(const ModelView& model, Index layer) {
  return std::ranges::none_of(model.sites(), [&](const AttentionSite& site) {
    return site.heads > 0 && site.order > model.sites()[layer].order;
  });
}

std::vector<RuleQuery> queries_that_matter(const ModelView& model, Index layer, const RuleRows& rows) {
  const Reach reach = reach_of(model.sites()[layer]);
  const bool is_last = is_last_layer(model, layer);
  std::vector<RuleQuery> queries;
  const PresentTokens* row = rows.rows.data();
  for (const Batch& batch : rows.batches) {
    const bool by_target = is_last && batch.targets.defined() && count_targets(batch.targets) > 0 &&
                           batch.targets.shape() == batch.tokens.shape();
    const auto targets = by_target ? batch.targets.to_vector<Token>() : std::vector<Token>();
    for (Index r = 0; r < batch.tokens.size(0); ++r, ++row) {
      for (Index place = 0; place < std::ssize(row->tokens); ++place) {
        if (by_target && targets[r * batch.tokens.size(1) + row->positions[place]] == ignored_target)
          continue;
        if (const RuleQuery query(*row, place, reach); query.keys() > 1) queries.push_back(query);
      }
    }
  }
  return queries;
}

// A stride could fall in step with the rows' own structure.
void keep_at_random(std::vector<RuleQuery>& queries, Index most_keys) {
  Random random(0);
  Index kept = 0;
  for (Index keys = 0; kept < std::min(std::ssize(queries), most_sampled_queries) && keys < most_keys;
       ++kept) {
    std::swap(queries[kept], queries[kept + random.below(std::ssize(queries) - kept)]);
    keys += queries[kept].keys();
  }
  queries.erase(queries.begin() + kept, queries.end());
  std::ranges::sort(queries, {}, [](const RuleQuery& query) { return std::pair(query.row, query.at); });
}

void copy_attention(const PatternPiece& piece, const PresentTokens* first_row, AttentionSample& sample) {
  const Shape& shape = piece.values.shape();  // [row, head, query, key]
  const std::span<const float> values = piece.values.values<float>();
  for (std::size_t i = 0; i < sample.queries.size(); ++i) {
    const RuleQuery& query = sample.queries[i];
    const Index row = query.row - first_row - piece.first_row;
    const Index position = query.row->positions[query.at] - piece.first_query;
    if (row < 0 || row >= shape[0] || position < 0 || position >= shape[2]) continue;
    for (Index head = 0; head < sample.heads; ++head) {
      const float* seen = &values[((row * shape[1] + head) * shape[2] + position) * shape[3]];
      for (Index key = 0; key < query.keys(); ++key) {
        const float weight = seen[query.row->positions[query.first + key]];
        sample.attention[i][key * sample.heads + head] = std::isfinite(weight) ? weight : 0;
      }
    }
  }
}

}  // namespace

std::vector<AttentionSample> sample_attention(const ModelView& model, const RuleRows& rows) {
  const std::vector<Index> layers = layers_with_rules(model);
  std::vector<AttentionSample> samples;
  for (const Index layer : layers) {
    AttentionSample sample{layer, model.sites()[layer].heads, queries_that_matter(model, layer, rows)};
    keep_at_random(sample.queries, most_sampled_cells / std::ssize(layers) / sample.heads);
    for (const RuleQuery& query : sample.queries) sample.attention.emplace_back(query.keys() * sample.heads);
    samples.push_back(std::move(sample));
  }
  Work work("sampling the attention", std::ssize(rows.batches));
  const PresentTokens* first_row = rows.rows.data();
  for (const Batch& batch : rows.batches) {
    stream_patterns(model, batch, layers, [&](std::size_t index, const PatternPiece& piece) {
      if (piece.square) copy_attention(piece, first_row, samples[index]);
    });
    first_row += batch.tokens.size(0);
    work.advance();
  }
  return samples;
}

RuleFit fit_of(const AttentionRule& rule, const AttentionSample& sample, Index head) {
  if (sample.queries.empty()) return {1, 1};  // each query sees one key, so every pattern is the same
  double shared = 0;
  double total = 0;
  double covered = 0;
  std::vector<float> weights;
  for (std::size_t i = 0; i < sample.queries.size(); ++i) {
    covered += rule_weights(rule, sample.queries[i], weights) ? 1 : 0;
    const auto real = [&](std::size_t key) { return sample.attention[i][key * sample.heads + head]; };
    float mass = 0;  // under 1 beside a learned sink
    for (std::size_t key = 0; key < weights.size(); ++key) mass += real(key);
    for (std::size_t key = 0; key < weights.size(); ++key) shared += std::min(real(key), mass * weights[key]);
    total += mass;
  }
  return {total > 0 ? shared / total : 0, covered / static_cast<double>(sample.queries.size())};
}

}  // namespace headlight::detail
