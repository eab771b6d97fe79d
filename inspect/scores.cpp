#include <headlight/autograd/host.h>
#include <headlight/inspect/detail/inspecting.h>
#include <headlight/inspect/detail/scoring_plan.h>
#include <headlight/inspect/detail/sites.h>
#include <headlight/inspect/detail/task_probe.h>
#include <headlight/inspect/detail/witnesses.h>
#include <headlight/inspect/scores.h>

#include <algorithm>
#include <map>

namespace headlight {

struct HeadScorer::Prepared {
  Probe probe;
  std::vector<Role> roles;
  std::mutex mutex;
  std::map<detail::Reach, detail::ScoringPlan> plans;

  const detail::ScoringPlan& plan_for(const detail::Reach& reach) {
    const std::lock_guard lock(mutex);
    if (const auto found = plans.find(reach); found != plans.end()) return found->second;
    // A causal layer's early queries never see the repeat.
    const Probe idle = reach.causal || reach.cross ? Probe{} : detail::idle_probe(probe);
    return plans.try_emplace(reach, probe, detail::measures_for(roles, idle), reach).first->second;
  }

  std::vector<HeadScores> score(const ModelView& model);
};

HeadScorer::HeadScorer(const TransformerConfig& config, const Probe& probe, const std::vector<Role>& roles)
    : prepared_(new Prepared{probe, roles}) {
  prepared_->plan_for({config.causal, config.window_of(0), config.learned_sink});
}

std::vector<HeadScores> HeadScorer::operator()(const ModelView& model) const {
  const detail::Inspecting inspecting(model);
  std::vector<HeadScores> heads = prepared_->score(model);
  for (const auto witness : {detail::several_periods, detail::shuffled_rows}) {
    const Probe probe = witness(model, heads, prepared_->probe);
    if (!probe.batches.empty()) detail::decide_by(Prepared{probe}.score(model), heads);
  }
  return heads;
}

std::vector<HeadScores> HeadScorer::Prepared::score(const ModelView& model) {
  std::map<const detail::ScoringPlan*, std::vector<Index>> layers_by_plan;
  Index tokens = 0;
  for (const Index layer : detail::layers_with(model, &ModelView::AttentionSite::pattern)) {
    const detail::ScoringPlan& plan = plan_for(detail::reach_of(model.sites()[layer]));
    layers_by_plan[&plan].push_back(layer);
    for (const auto& prepared : plan.batches()) tokens += prepared.batch.tokens.count();
  }

  std::vector<HeadScores> heads;
  Work work("scoring the heads", tokens);
  for (const auto& entry : layers_by_plan) {
    const detail::ScoringPlan& plan = *entry.first;
    const std::vector<Index>& layers = entry.second;
    std::vector<detail::ScoringPlan::LayerTallies> tallies;
    tallies.reserve(layers.size());
    for (const Index layer : layers) tallies.push_back(plan.new_layer(model.sites()[layer].heads));
    for (const auto& prepared : plan.batches()) {
      detail::stream_patterns(
          model, prepared.batch, layers, [&](std::size_t i, const detail::PatternPiece& piece) {
            plan.tally(prepared, piece, tallies[i]);
            work.advance(std::min(piece.values.size(0) * piece.values.size(2), tokens - work.done()));
          });
    }
    for (std::size_t i = 0; i < layers.size(); ++i) {
      for (HeadScores& head : plan.conclude(layers[i], tallies[i])) heads.push_back(std::move(head));
    }
  }
  std::ranges::sort(heads, {}, &HeadScores::head);
  return heads;
}

std::vector<HeadScores> score_heads(const ModelView& model, const ProbeOptions& options,
                                    const std::vector<Role>& roles) {
  return HeadScorer(model.config(), detail::default_probe(model, options), roles)(model);
}

std::vector<HeadScores> score_patterns(const Tensor& patterns, const Tensor& tokens,
                                       const std::vector<Role>& roles, bool causal) {
  return detail::score_layer(patterns, {tokens}, roles, {.causal = causal});
}

}  // namespace headlight
