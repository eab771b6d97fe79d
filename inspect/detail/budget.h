// What an analysis costs, counted from the model's shape so that every machine decides alike. The unit is one
// FLOP of a large matrix product; other work counts as the FLOPs that would take as long.
#pragma once

#include <headlight/inspect/scores.h>

namespace headlight::detail {

constexpr double unasked_budget = 1e12;  // for each piece of work that nobody asked for

// Too large for the costly analyses to run unasked.
bool is_large(const ModelView& model);
bool is_large(const TransformerConfig& config);

double pass_cost(const ModelView& model, Index length);  // of each token, in rows of this length
double batches_cost(const ModelView& model, const std::vector<Batch>& batches);  // of one pass
double effects_cost(const ModelView& model, const std::vector<Batch>& batches);
double circuit_cost(const ModelView& model, const std::vector<HeadScores>& heads, const Probe& probe);

// An estimate of the memory that the passes over prompt pairs hold at once.
struct PairBytes {
  double per_position = 0;
  double per_token_run = 0;  // more, for a position from the prompts' first difference on
  double per_question = 0;

  double of(Index positions, Index tokens_run, Index questions) const {
    return per_position * positions + per_token_run * tokens_run + per_question * questions;
  }
};
PairBytes pair_bytes(const ModelView& model);

// An estimate of the memory that scoring and evaluating need beside the weights, on rows of this length.
double scoring_bytes(const TransformerConfig& config, Index length);
// And what it takes to hold all of one layer's patterns on one such row.
double whole_pattern_bytes(const TransformerConfig& config, Index length);

}  // namespace headlight::detail
