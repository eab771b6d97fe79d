#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/data/text.h>
#include <headlight/inspect/detail/pattern_stream.h>
#include <headlight/inspect/detail/role_keys.h>
#include <headlight/inspect/detail/support.h>
#include <headlight/inspect/scores.h>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace headlight {
namespace {

using Tokens = std::span<const Token>;
using detail::Tally;

// Earlier queries have too few keys to tell one role from another.
constexpr Index first_scored_query = 2;

// Measured like roles, but kept in fields of their own.
constexpr const char* idle_sink = "idle_sink";
constexpr const char* busy_sink = "busy_sink";

bool came_before(Tokens tokens, Index query) {
  return std::find(tokens.begin(), tokens.begin() + query, tokens[query]) != tokens.begin() + query;
}

// The probe up to its first repeat. A causal model needs none: its early queries never see the repeat.
Probe idle_probe(const Probe& probe) {
  Probe idle{"the same without repeats", {}};
  for (const Batch& batch : probe.batches) {
    const auto tokens = batch.tokens.to_vector<Token>();
    const Index width = batch.tokens.size(1);
    Index length = width;
    for (Index row = 0; row < batch.tokens.size(0); ++row) {
      for (Index query = 1; query < length; ++query) {
        if (came_before(Tokens(tokens).subspan(row * width, width), query)) length = query;
      }
    }
    idle.batches.push_back({contiguous(slice(batch.tokens, 1, 0, length))});
  }
  return idle;
}

// `uniform` has no looks_at: it is an entropy.
std::vector<Role> with_standard_roles(const std::vector<Role>& own, const Probe& idle = {}) {
  const auto sink = [](Tokens, Index q, Index k) { return q >= first_scored_query && k == 0; };
  std::vector<Role> roles = {
      {"shift", [](Tokens, Index q, Index k) { return q >= first_scored_query && k == q - 1; }},
      {"current", [](Tokens, Index q, Index k) { return q >= first_scored_query && k == q; }},
      {"sink", sink},
      {"uniform", nullptr},
      {"duplicate", [](Tokens t, Index q, Index k) { return k < q && t[k] == t[q]; }},
      {"induction", [](Tokens t, Index q, Index k) { return k >= 1 && k <= q && t[k - 1] == t[q]; }},
      {idle_sink, [sink](Tokens t, Index q, Index k) { return sink(t, q, k) && !came_before(t, q); }, idle},
      {busy_sink, [sink](Tokens t, Index q, Index k) { return sink(t, q, k) && came_before(t, q); }},
  };
  for (const Role& role : own) {
    const bool taken = role.name == "mixed" || role.name == "none" || role.name == "syntactic" ||
                       std::any_of(roles.begin(), roles.end(), [&](auto& r) { return r.name == role.name; });
    if (taken || role.name.empty() || !is_utf8(role.name)) {
      throw InputError(fmt::format("a role needs a name of its own, and {} is not one", excerpt(role.name)));
    }
    if (!role.looks_at) throw InputError(fmt::format("the role {} has no function", excerpt(role.name)));
    roles.push_back(role);
  }
  return roles;
}

struct PreparedRole {
  std::size_t index = 0;  // among all the roles
  bool is_entropy = false;
  std::vector<detail::RoleKeys> rows;
};

struct PreparedBatch {
  Tensor tokens;
  std::vector<PreparedRole> roles;
};

// Each row's entropy as a share of the most it could be, as [row, head, query].
std::vector<float> relative_entropies(const detail::PatternPiece& piece, bool causal) {
  const Tensor& patterns = piece.values;
  const Index queries = patterns.size(2);
  std::vector<float> scales(queries);
  for (Index i = 0; i < queries; ++i) {
    const Index query = piece.first_query + i;
    if (query >= first_scored_query)
      scales[i] = -1 / std::log(static_cast<float>(causal ? query + 1 : patterns.size(3)));
  }
  constexpr double tiny = 1e-30;  // makes 0 log 0 zero
  return (sum(patterns * log(maximum(patterns, full({}, tiny))), -1) * tensor({queries}, scales)).to_vector();
}

// Everything about scoring that does not depend on the model.
class ScoringPlan {
 public:
  using HeadTallies = std::vector<Tally>;  // one for each role

  ScoringPlan(const Probe& shared, const std::vector<Role>& roles, bool causal) : causal_(causal) {
    for (const Batch& batch : shared.batches) batches_.push_back({batch.tokens, {}});
    Work work("preparing the probe", std::ssize(roles));
    for (const Role& role : roles) {
      const bool has_own = !role.probe.batches.empty();
      const Probe& probe = has_own ? role.probe : shared;
      const std::size_t first = has_own ? batches_.size() : 0;
      for (const Batch& batch : role.probe.batches) batches_.push_back({batch.tokens, {}});
      Tally chance;
      for (std::size_t i = 0; i < probe.batches.size(); ++i) prepare(batches_[first + i], role, chance);
      blank_scores_.push_back({.role = role.name, .chance = chance.mean(), .probe = probe.name});
      work.advance();
    }
  }

  const std::vector<PreparedBatch>& batches() const { return batches_; }
  std::vector<HeadTallies> new_layer(Index heads) const {
    return {static_cast<std::size_t>(heads), HeadTallies(blank_scores_.size())};
  }

  void tally(const PreparedBatch& batch, const detail::PatternPiece& piece,
             std::vector<HeadTallies>& layer) const {
    const Index heads = std::ssize(layer);
    const Index queries = piece.values.size(2);
    const Index keys = piece.values.size(3);
    const float* const values = piece.values.values().data();
    for (const PreparedRole& role : batch.roles) {
      const auto entropies = role.is_entropy ? relative_entropies(piece, causal_) : std::vector<float>();
      for (Index matrix = 0; matrix < piece.values.size(0) * heads; ++matrix) {
        Tally& tally = layer[matrix % heads][role.index];
        for (Index i = 0; i < queries; ++i) {
          const Index query = piece.first_query + i;
          const Index line = matrix * queries + i;
          if (!role.is_entropy) {
            role.rows[piece.first_row + matrix / heads].tally(query, values + line * keys, tally);
          } else if (query >= first_scored_query) {
            tally.add_query(entropies[line]);
          }
        }
        if (piece.first_query + queries == batch.tokens.size(1)) tally.end_sequence();
      }
    }
  }

  void conclude(Index layer, const std::vector<HeadTallies>& tallies, std::vector<HeadScores>& heads) const {
    for (Index head = 0; head < std::ssize(tallies); ++head) {
      HeadScores& result = heads.emplace_back(HeadScores{.head = {layer, head}});
      for (std::size_t role = 0; role < blank_scores_.size(); ++role) {
        Score score = blank_scores_[role];
        tallies[head][role].fill(score);
        if (score.role == idle_sink) {
          result.idle_sink = score.value;
        } else if (score.role == busy_sink) {
          result.busy_sink = score.value;
        } else {
          result.scores.push_back(std::move(score));
        }
      }
      result.label = label_of(result.scores);
    }
  }

 private:
  void prepare(PreparedBatch& batch, const Role& role, Tally& chance) const {
    if (!batch.tokens.defined() || batch.tokens.rank() != 2) {
      throw InputError("a probe's tokens must be [batch, position]");
    }
    PreparedRole prepared{.index = blank_scores_.size(), .is_entropy = !role.looks_at};
    const auto tokens = batch.tokens.to_vector<Token>();
    const Index length = batch.tokens.size(1);
    for (Index row = 0; !prepared.is_entropy && row < batch.tokens.size(0); ++row) {
      prepared.rows.emplace_back(role, Tokens(tokens).subspan(row * length, length), causal_, chance);
    }
    batch.roles.push_back(std::move(prepared));
  }

  bool causal_;
  std::vector<PreparedBatch> batches_;
  std::vector<Score> blank_scores_;  // each role's name, chance level and probe
};

}  // namespace

struct HeadScorer::Prepared {
  ScoringPlan plan;
};

HeadScorer::HeadScorer(const TransformerConfig& config, const Probe& probe, const std::vector<Role>& roles)
    : prepared_(std::make_shared<Prepared>(Prepared{
          {probe, with_standard_roles(roles, config.causal ? Probe{} : idle_probe(probe)), config.causal}})) {
}

std::vector<HeadScores> HeadScorer::operator()(Transformer& model) const {
  const detail::Inspecting inspecting(model);
  const ScoringPlan& plan = prepared_->plan;
  const std::vector<Index> layers = detail::layers_with(model, "pattern");
  std::vector tallies(layers.size(), plan.new_layer(model.config().heads));

  Index tokens = 0;
  for (const PreparedBatch& batch : plan.batches()) tokens += batch.tokens.count();
  Work work("scoring the heads", tokens * std::ssize(layers));
  for (const PreparedBatch& batch : plan.batches()) {
    detail::stream_patterns(model, batch.tokens, layers,
                            [&](std::size_t i, const detail::PatternPiece& piece) {
                              plan.tally(batch, piece, tallies[i]);
                              work.advance(piece.values.size(0) * piece.values.size(2));
                            });
  }

  std::vector<HeadScores> heads;
  for (std::size_t i = 0; i < layers.size(); ++i) plan.conclude(layers[i], tallies[i], heads);
  return heads;
}

std::vector<HeadScores> score_heads(Transformer& model, const ProbeOptions& options,
                                    const std::vector<Role>& roles) {
  return HeadScorer(model.config(), repeat_probe(model.config(), options), roles)(model);
}

std::vector<HeadScores> score_patterns(const Tensor& patterns, const Tensor& tokens,
                                       const std::vector<Role>& roles, bool causal) {
  const NoTape no_tape;
  const ScoringPlan plan({"the given tokens", {{tokens}}}, with_standard_roles(roles), causal);
  auto tallies = plan.new_layer(patterns.rank() == 4 ? patterns.size(1) : 1);
  detail::check_patterns(patterns, tokens, std::ssize(tallies));
  plan.tally(plan.batches().front(), {.values = contiguous(cast(patterns, DType::f32))}, tallies);
  std::vector<HeadScores> heads;
  plan.conclude(0, tallies, heads);
  return heads;
}

}  // namespace headlight
