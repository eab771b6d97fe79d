#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>
#include <headlight/inspect/detail/scoring_plan.h>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace headlight::detail {
namespace {

std::vector<PresentTokens> present_tokens(const Batch& batch) {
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

}  // namespace

Probe idle_probe(const Probe& probe) {
  Probe idle{"the same without repeats", {}};
  for (const Batch& batch : probe.batches) {
    if (batch.padding.defined() || !batch.extras.empty()) return {};  // such rows cannot be cut short
    const std::vector<PresentTokens> rows = present_tokens(batch);
    Index length = batch.tokens.size(1);
    for (const PresentTokens& row : rows) {
      for (Index query = 1; query < length; ++query) {
        if (came_before(row.tokens, query)) length = query;
      }
    }
    idle.batches.push_back({contiguous(slice(batch.tokens, 1, 0, length))});
  }
  return idle;
}

ScoringPlan::ScoringPlan(const Probe& probe, std::vector<Measure> measures, const Reach& reach)
    : reach_(reach), measures_(std::move(measures)) {
  add_batches(probe);
  Work work("preparing the probe", std::ssize(measures_));
  for (const Measure& measure : measures_) {
    const Role& role = measure.role;
    const bool has_own = !role.probe.batches.empty();
    const std::size_t first = has_own ? batches_.size() : 0;
    const std::size_t count = (has_own ? role.probe : probe).batches.size();
    add_batches(role.probe);
    Tally chance;
    for (std::size_t i = first; i < first + count && !(role.looks_at && reach.cross); ++i) {
      PreparedMeasure& prepared = batches_[i].measures.emplace_back(PreparedMeasure{blank_scores_.size()});
      if (!role.looks_at) continue;
      for (const PresentTokens& row : batches_[i].rows)
        prepared.rows.emplace_back(measure, row, reach, chance);
    }
    blank_scores_.push_back({.role = role.name,
                             .chance = chance.mean(),
                             .probe = has_own ? role.probe.name : probe.name,
                             .rule = role.rule});
    work.advance();
  }
}

void ScoringPlan::add_batches(const Probe& probe) {
  for (const Batch& batch : probe.batches) batches_.push_back({batch, present_tokens(batch)});
}

ScoringPlan::LayerTallies ScoringPlan::new_layer(Index heads) const {
  return {static_cast<std::size_t>(heads), std::vector<Tally>(measures_.size())};
}

void ScoringPlan::tally(const PreparedBatch& batch, const PatternPiece& piece, LayerTallies& layer) const {
  const Index heads = std::ssize(layer);
  const Index queries = piece.values.size(2);
  const Index keys = piece.values.size(3);
  const float* const values = piece.values.values().data();
  const auto sunk = reach_.sink ? relu(1 - sum(piece.values, -1)).to_vector() : std::vector<float>();
  for (const PreparedMeasure& measure : batch.measures) {
    if (!measures_[measure.index].role.looks_at) {
      tally_entropy(batch, piece, sunk, measure.index, layer);
      continue;
    }
    for (Index matrix = 0; piece.square && matrix < piece.values.size(0) * heads; ++matrix) {
      Tally& tally = layer[matrix % heads][measure.index];
      const RoleKeys& row = measure.rows[piece.first_row + matrix / heads];
      for (Index i = 0, line = matrix * queries; i < queries; ++i, ++line)
        row.tally(piece.first_query + i, values + line * keys, sunk.empty() ? 0 : sunk[line], tally);
      if (piece.ends_rows) tally.end_sequence();
    }
  }
}

// Each row's entropy as a share of the most it could be.
void ScoringPlan::tally_entropy(const PreparedBatch& batch, const PatternPiece& piece,
                                const std::vector<float>& sunk, std::size_t index,
                                LayerTallies& layer) const {
  constexpr double tiny = 1e-30;  // makes 0 log 0 zero
  const Tensor& patterns = piece.values;
  const auto sums = sum(patterns * log(maximum(patterns, full({}, tiny))), -1).to_vector();

  // Of keys that are not the tokens, only the pattern itself shows which are hidden.
  const bool over_tokens = piece.square && !reach_.cross;
  const auto attended =
      over_tokens ? std::vector<float>() : sum(cast(patterns > 0, DType::f32), -1).to_vector();

  const Index heads = std::ssize(layer);
  const Index queries = patterns.size(2);
  for (Index matrix = 0; matrix < patterns.size(0) * heads; ++matrix) {
    Tally& tally = layer[matrix % heads][index];
    const PresentTokens& row = batch.rows[piece.first_row + matrix / heads];
    for (Index i = 0, line = matrix * queries; i < queries; ++i, ++line) {
      Index keys = 0;
      if (!over_tokens) {
        keys = attended[line] == 0
                   ? 0
                   : std::max<Index>(static_cast<Index>(attended[line]) + (reach_.sink ? 1 : 0), 2);
      } else if (const Index query = row.indices[piece.first_query + i]; query >= first_scored_query) {
        keys = reach_.keys(query, std::ssize(row.tokens));
      }
      if (keys < 2) continue;
      const float of_sink = sunk.empty() || sunk[line] == 0 ? 0 : sunk[line] * std::log(sunk[line]);
      tally.add_query((sums[line] + of_sink) * (-1 / std::log(static_cast<float>(keys))));
    }
    if (piece.ends_rows) tally.end_sequence();
  }
}

std::vector<HeadScores> ScoringPlan::conclude(Index layer, const LayerTallies& tallies) const {
  std::vector<HeadScores> heads;
  for (Index head = 0; head < std::ssize(tallies); ++head) {
    HeadScores& result = heads.emplace_back(HeadScores{.head = {layer, head}});
    for (std::size_t i = 0; i < measures_.size(); ++i) {
      Score score = blank_scores_[i];
      tallies[head][i].fill(score);
      if (measures_[i].figure != nullptr) {
        result.*measures_[i].figure = score.value;
      } else {
        result.scores.push_back(std::move(score));
      }
    }
    result.label = label_of(result.scores);
  }
  return heads;
}

std::vector<HeadScores> score_layer(const Tensor& patterns, const Batch& batch,
                                    const std::vector<Role>& roles, const Reach& reach) {
  const NoTape no_tape;
  const ScoringPlan plan({"the given tokens", {batch}}, measures_for(roles), reach);
  const Index heads = patterns.rank() == 4 ? patterns.size(1) : 1;
  const Shape expected = {batch.tokens.size(0), heads, batch.tokens.size(1), batch.tokens.size(1)};
  if (patterns.shape() != expected) {
    throw InputError(fmt::format("a pattern must be [batch, head, query, key], here {}, but it is {}",
                                 to_string(expected), to_string(patterns.shape())));
  }
  ScoringPlan::LayerTallies tallies = plan.new_layer(heads);
  plan.tally(plan.batches().front(), {.values = contiguous(cast(patterns, DType::f32))}, tallies);
  return plan.conclude(0, tallies);
}

}  // namespace headlight::detail
