#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>
#include <headlight/inspect/detail/scoring_plan.h>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace headlight::detail {
namespace {

using Kind = Measure::Kind;

// The part of `uniform`'s tally that holds 1 less the score, at the queries with a target.
constexpr std::size_t sharpness_at_targets = 0;

}  // namespace

Probe idle_probe(const Probe& probe) {
  Probe idle{"the same without repeats", {}};
  for (const Batch& batch : probe.batches) {
    if (batch.padding.defined() || !batch.extras.empty()) return {};  // such rows cannot be cut short
    const std::vector<PresentTokens> rows = present_rows(batch);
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
  std::vector<const PresentTokens*> rows;
  for (const PreparedBatch& batch : batches_) {
    for (const PresentTokens& row : batch.rows) {
      rows.push_back(&row);
      longest_row_ = std::max(longest_row_, std::ssize(row.tokens));
    }
  }
  if (!reach.cross) offsets_ = OffsetPlan(rows, reach);

  Work work("preparing the probe", std::ssize(measures_));
  for (const Measure& measure : measures_) {
    const Role& role = measure.role;
    const bool has_own = !role.probe.batches.empty();
    const std::size_t first = has_own ? batches_.size() : 0;
    const std::size_t count = (has_own ? role.probe : probe).batches.size();
    add_batches(role.probe);
    Tally chance;
    std::vector<RoleKeys*> keys;
    for (std::size_t i = first; i < first + count && (measure.kind == Kind::entropy || !reach.cross); ++i) {
      PreparedMeasure& prepared = batches_[i].measures.emplace_back(PreparedMeasure{blank_scores_.size()});
      if (!role.looks_at) continue;
      for (const PresentTokens& row : batches_[i].rows)
        prepared.rows.emplace_back(measure, row, reach, chance);
      for (RoleKeys& row : prepared.rows) keys.push_back(&row);
    }
    // On a probe of a user's choosing, the distance to a role's keys need have nothing to do with a period.
    const bool by_period = measure.kind == Kind::repeat || (measure.kind == Kind::own && !has_own);
    periods_.push_back(by_period ? split_by_period(keys) : Periods{});
    blank_scores_.push_back({.role = role.name,
                             .chance = chance.mean(),
                             .probe = has_own ? role.probe.name : probe.name,
                             .rule = role.rule});
    work.advance();
  }
}

void ScoringPlan::add_batches(const Probe& probe) {
  for (const Batch& batch : probe.batches) batches_.push_back({batch, present_rows(batch)});
}

ScoringPlan::LayerTallies ScoringPlan::new_layer(Index heads) const {
  return {static_cast<std::size_t>(heads),
          HeadTallies{std::vector<Tally>(measures_.size()), offsets_.new_head()}};
}

void ScoringPlan::tally(const PreparedBatch& batch, const PatternPiece& piece, LayerTallies& layer) const {
  const Index heads = std::ssize(layer);
  const Index queries = piece.values.size(2);
  const Index keys = piece.values.size(3);
  const float* const values = piece.values.values().data();
  const auto sunk = reach_.sink ? relu(1 - sum(piece.values, -1)).to_vector() : std::vector<float>();
  for (std::size_t head = 0; head < piece.weights.size(); ++head)
    layer[head].weights = std::max(layer[head].weights, piece.weights[head]);
  for (const PreparedMeasure& measure : batch.measures) {
    const Kind kind = measures_[measure.index].kind;
    if (kind == Kind::entropy) tally_entropy(batch, piece, sunk, measure.index, layer);
    if (kind == Kind::offset) tally_offsets(batch, piece, layer);
    if (measure.rows.empty()) continue;
    for (Index matrix = 0; piece.square && matrix < piece.values.size(0) * heads; ++matrix) {
      Tally& tally = layer[matrix % heads].measures[measure.index];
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

  const Tensor& all_targets = batch.batch.targets;
  const bool has_targets =
      over_tokens && all_targets.defined() && all_targets.shape() == batch.batch.tokens.shape();
  const auto targets = has_targets ? all_targets.to_vector<Token>() : std::vector<Token>();

  const Index heads = std::ssize(layer);
  const Index queries = patterns.size(2);
  for (Index matrix = 0; matrix < patterns.size(0) * heads; ++matrix) {
    Tally& tally = layer[matrix % heads].measures[index];
    const Index in_batch = piece.first_row + matrix / heads;
    const PresentTokens& row = batch.rows[in_batch];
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
      const float evenness = (sums[line] + of_sink) * (-1 / std::log(static_cast<float>(keys)));
      tally.add_query(evenness);
      if (has_targets && targets[in_batch * all_targets.size(1) + piece.first_query + i] != ignored_target)
        tally.add_to_part(sharpness_at_targets, 1 - evenness);
    }
    if (piece.ends_rows) tally.end_sequence();
  }
}

void ScoringPlan::tally_offsets(const PreparedBatch& batch, const PatternPiece& piece,
                                LayerTallies& layer) const {
  const Index heads = std::ssize(layer);
  const float* attention = piece.values.values().data();
  for (Index matrix = 0; piece.square && matrix < piece.values.size(0) * heads; ++matrix) {
    std::vector<Tally>& tallies = layer[matrix % heads].offsets;
    const PresentTokens& row = batch.rows[piece.first_row + matrix / heads];
    for (Index i = 0; i < piece.values.size(2); ++i, attention += piece.values.size(3))
      offsets_.tally(row, piece.first_query + i, attention, tallies);
    if (piece.ends_rows) std::ranges::for_each(tallies, &Tally::end_sequence);
  }
}

Score ScoringPlan::measured(std::size_t index, const HeadTallies& head) const {
  Score score = blank_scores_[index];
  if (head.weights == Weights::negative) {
    score.doubt = Score::Doubt::signed_weights;
    return score;
  }
  head.measures[index].fill(score);
  if (measures_[index].kind == Kind::offset) offsets_.fill(head.offsets, score);
  const std::size_t parts = periods_[index].chances.size();
  for (std::size_t part = 0; parts > 1 && part < parts; ++part)
    score.weakest = std::min(score.weakest.value_or(1), head.measures[index].mean_of_part(part));
  return score;
}

// For a score that is high enough for its label. `earlier` are the head's scores before it.
Score::Doubt ScoringPlan::doubt_about(const Score& score, std::size_t index, const HeadTallies& head,
                                      const std::vector<Score>& earlier) const {
  using Doubt = Score::Doubt;
  const Kind kind = measures_[index].kind;
  // A part has only some of the queries, and so is allowed a little more noise.
  Role::Rule rule = score.applied_rule();
  rule.threshold *= 7.0 / 8;
  if (kind == Kind::entropy) {
    const double at_targets = 1 - head.measures[index].mean_of_part(sharpness_at_targets);
    return at_targets < rule.threshold ? Doubt::sharp_at_targets : Doubt::none;
  }
  if (kind != Kind::own && longest_row_ < shortest_telling_row) return Doubt::short_rows;

  const Periods& periods = periods_[index];
  for (std::size_t part = 0; part < periods.chances.size(); ++part) {
    if (!is_high_enough(rule, head.measures[index].mean_of_part(part), periods.chances[part]))
      return Doubt::some_periods;
  }
  if (kind == Kind::repeat && periods.follow_from_place) return Doubt::same_keys;
  const bool may_follow_repeats = std::ranges::count(earlier, Doubt::same_keys, &Score::doubt) > 0;
  return score.offset && offsets_.only_on_repeats(*score.offset) && may_follow_repeats ? Doubt::same_keys
                                                                                       : Doubt::none;
}

std::vector<HeadScores> ScoringPlan::conclude(Index layer, const LayerTallies& tallies) const {
  std::vector<HeadScores> heads;
  for (Index head = 0; head < std::ssize(tallies); ++head) {
    HeadScores& result = heads.emplace_back(
        HeadScores{.head = {layer, head}, .rescaled = tallies[head].weights == Weights::unnormalized});
    for (std::size_t i = 0; i < measures_.size(); ++i) {
      Score score = measured(i, tallies[head]);
      if (score.qualifies()) score.doubt = doubt_about(score, i, tallies[head], result.scores);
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
