#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/inspect/analysis.h>
#include <headlight/inspect/detail/budget.h>
#include <headlight/inspect/detail/inspecting.h>
#include <headlight/inspect/detail/made_pairs.h>
#include <headlight/inspect/detail/obstacles.h>
#include <headlight/inspect/detail/pair_analyses.h>
#include <headlight/inspect/detail/pair_gaps.h>
#include <headlight/inspect/detail/pair_patching.h>
#include <headlight/inspect/detail/rule_rows.h>
#include <headlight/inspect/detail/shares.h>
#include <headlight/inspect/detail/sites.h>
#include <headlight/inspect/detail/standard_roles.h>
#include <headlight/inspect/detail/task_probe.h>
#include <headlight/inspect/detail/wording.h>

#include <algorithm>
#include <map>

namespace headlight {
namespace {

namespace why = detail::why;
using detail::AttentionSite;

std::vector<MeanAttribution> mean_attribution(const ModelView& model, const std::vector<Batch>& batches) {
  const auto answers = [](const Batch& batch) {
    return batch.answers.defined() ? batch.answers : batch.targets;
  };
  Index count = 0;
  for (const Batch& batch : batches) count += count_targets(answers(batch));
  if (count == 0) return {};
  std::vector<MeanAttribution> means;
  Work work("attributing the logits", std::ssize(batches));
  for (const Batch& batch : batches) {
    Batch judged = batch;
    judged.targets = answers(batch);
    detail::add_attributions(means, attribute_logits(model, judged), 1 / static_cast<double>(count));
    work.advance();
  }
  return means;
}

// The heads whose own patch recovers most, and that have earlier heads to hear from.
std::vector<Head> main_receivers(std::vector<HeadValue> heads) {
  constexpr std::size_t most = 4;
  constexpr double least_recovery = 0.05;
  std::erase_if(heads, [](const HeadValue& h) { return h.head.layer == 0 || !(h.value >= least_recovery); });
  std::stable_sort(heads.begin(), heads.end(), [](auto& a, auto& b) { return a.value > b.value; });
  std::vector<Head> receivers;
  for (std::size_t i = 0; i < std::min(most, heads.size()); ++i) receivers.push_back(heads[i].head);
  return receivers;
}

AnalysisParts either(AnalysisParts parts, const AnalysisParts& more) {
  using P = AnalysisParts;
  for (bool P::*const part :
       {&P::copying, &P::loss, &P::circuit, &P::effects, &P::importance, &P::composition, &P::attribution,
        &P::lens, &P::patching, &P::paths, &P::rules}) {
    parts.*part |= more.*part;
  }
  return parts;
}

class Analyzer {
 public:
  Analyzer(const ModelView& model, const AnalysisOptions& options)
      : model_(model),
        options_(options),
        asked_(options.parts.value_or(AnalysisParts{})),
        parts_(either(options.parts.value_or(default_parts(model)), options.parts_if_cheap)),
        standard_(detail::reads_any_tokens(model) ? repeat_probe(model.config(), options.probes) : Probe{}),
        scored_(has_input() ? options.input : detail::default_probe(model, options.probes)),
        measured_(has_input() || options.validation.empty()
                      ? scored_
                      : Probe{detail::validation_name, options.validation}) {
    if (options.focus) detail::site_of(model, *options.focus);
    if ((options.answer || options.corrupted.defined()) && !has_input()) {
      throw InputError("an answer or a corrupted input needs an input of your own to go with");
    }
    if (options.pairs && (options.answer || options.corrupted.defined()))
      throw InputError("pairs have their own answers and corrupted prompts; leave out the others");
    if (options.pairs) metric_ = options.metric ? *options.metric : pair_metric(*options.pairs);
    if (options.answer) {
      detail::check_token(model.config(), *options.answer);
      measured_.batches = {detail::with_answer(model, measured_.batches.front(), options.answer)};
    }
  }

  Analysis run() {
    result_ = {.probe = scored_.name,
               .measured_on = measured_.name,
               .zero_ablation = options_.zero_ablation,
               .ablated = options_.ablate};
    for (const AttentionSite& site : model_.sites())
      result_.layers.push_back((site.z.empty() ? site.pattern : site.z).name());
    if (!options_.ablate.empty() && options_.pairs) {
      result_.unablated_pairs = measure_pairs(model_, *options_.pairs, metric_);
      metric_ = detail::with_clean_logits(metric_, [this](auto& batch) { return unablated_logits(batch); });
    } else if (!options_.ablate.empty() && has_targets()) {
      result_.unablated = evaluate(model_, measured_.batches);
    }
    ablate();

    score();
    if (parts_.copying) add_copying();
    if (parts_.circuit) add_circuit();
    if (parts_.composition) add_composition();
    options_.pairs ? measure_on(*options_.pairs) : measure();
    if (parts_.rules) add_rules();
    if (parts_.patching || parts_.paths) patch();
    result_.means = means_.value_or(HeadMeans{});
    return std::move(result_);
  }

 private:
  bool has_input() const { return !options_.input.batches.empty(); }

  bool has_targets() const {
    return std::any_of(measured_.batches.begin(), measured_.batches.end(),
                       [](const Batch& b) { return b.targets.defined() && count_targets(b.targets) > 0; });
  }

  void ablate() {
    ablation_.emplace(model_, options_.ablate, options_.ablate.empty() ? HeadMeans{} : means());
  }

  Tensor unablated_logits(const detail::PairBatch& batch) {
    ablation_.reset();
    Tensor logits = detail::question_logits(model_, batch, batch.clean);
    ablate();
    return logits;
  }

  using Obstacle = std::function<std::string_view(const AttentionSite&)>;

  void skip(std::string_view part, std::string_view reason, const std::vector<Index>& layers = {}) {
    result_.skipped.push_back(detail::skipped_sentence(part, reason, layers));
  }

  // Announces a part, or notes the obstacle for which it is skipped.
  bool begin(std::string_view part, std::string_view obstacle = "") {
    if (!obstacle.empty()) {
      skip(part, obstacle);
    } else if (options_.on_progress) {
      options_.on_progress(part);
    }
    return obstacle.empty();
  }

  // Notes the layers that do not allow a part, and tells whether any does.
  bool some_layer_allows(std::string_view part, const Obstacle& obstacle) {
    std::map<std::string_view, std::vector<Index>> left_out;
    bool allowed = false;
    for (Index layer = 0; layer < std::ssize(model_.sites()); ++layer) {
      const AttentionSite& site = model_.sites()[layer];
      if (site.heads == 0) continue;
      const std::string_view reason = obstacle(site);
      if (!reason.empty()) left_out[reason].push_back(layer);
      allowed = allowed || reason.empty();
    }
    if (!allowed && left_out.size() <= 1) {
      skip(part, left_out.empty() ? why::no_attention : left_out.begin()->first);
      return false;
    }
    for (const auto& [reason, layers] : left_out) skip(part, reason, layers);
    return allowed;
  }

  bool some_layer_has_z(std::string_view part) {
    return some_layer_allows(part, [](const AttentionSite& site) { return site.z.empty() ? why::no_z : ""; });
  }

  bool begin_if_cheap(std::string_view part, bool asked, double cost, const std::string& key) {
    return begin(part, asked || cost <= detail::unasked_budget ? "" : why::too_costly(key));
  }

  const HeadMeans& means() {
    if (!means_) {
      const auto& source = !options_.validation.empty() ? options_.validation
                           : !standard_.batches.empty() ? standard_.batches
                                                        : measured_.batches;
      means_ = options_.zero_ablation ? HeadMeans{} : head_means(model_, source);
    }
    return *means_;
  }

  void score() {
    if (some_layer_allows("scores", [](auto& site) { return site.pattern.empty() ? why::no_pattern : ""; })) {
      begin("scores", scored_.batches.empty() ? why::small_for_probe : "");
      some_layer_allows("score but `uniform`", [](auto& site) { return site.cross ? why::cross : ""; });
      result_.heads = HeadScorer(model_.config(), scored_, options_.roles)(model_);
      note_odd_weights();
    }
    if (!options_.parsed.empty() && !result_.heads.empty() &&
        begin("syntax", detail::reads_any_tokens(model_) ? "" : why::needs_example)) {
      result_.relations = score_syntax(model_, options_.parsed, options_.min_pairs);
      add_syntactic_scores(result_.heads, result_.relations);
      if (result_.relations.empty()) skip("syntactic scores", why::too_few_pairs(options_.min_pairs));
    }
    if (has_input() && options_.standard_probe_suits) on_standard_ = score_beside(standard_);
    if (scored_.name != detail::validation_name)
      score_beside(detail::scoring_sample(model_, options_.validation));
    add_history();
  }

  std::vector<HeadScores> score_beside(const Probe& probe) {
    if (probe.batches.empty() || result_.heads.empty()) return {};
    std::vector<HeadScores> heads = HeadScorer(model_.config(), probe, options_.roles)(model_);
    if (!result_.relations.empty()) add_syntactic_scores(heads, result_.relations);
    for (std::size_t i = 0; i < heads.size(); ++i) result_.heads[i].other_inputs.push_back(heads[i]);
    return heads;
  }

  void add_history() {
    for (HeadScores& head : result_.heads) {
      const std::vector<std::string> roles = head.roles();
      if (roles.empty()) continue;
      head.emerged = emergence_step(options_.history, head.head, roles.front());
      head.rise = score_rise(options_.history, head.head, roles.front());
    }
    note_unscored_roles();
    // An older log may hold a label that the head does not earn.
    const auto does_induction = [](const HeadScores& head) {
      return head.has_role("induction") || !heads_with_role(head.other_inputs, "induction").empty();
    };
    if (std::ranges::any_of(result_.heads, does_induction))
      result_.phase_change = find_phase_change(options_.history);
    if (!options_.history.empty()) result_.in_context_score = options_.history.back().in_context_score;
  }

  void note_odd_weights() {
    std::vector<Index> rescaled_layers;
    std::vector<Head> signed_heads;
    for (const HeadScores& head : result_.heads) {
      if (head.rescaled && std::ranges::count(rescaled_layers, head.head.layer) == 0)
        rescaled_layers.push_back(head.head.layer);
      if (head.scores.front().doubt == Score::Doubt::signed_weights) signed_heads.push_back(head.head);
    }
    if (!rescaled_layers.empty()) skip("scores of the raw weights", why::not_normalized, rescaled_layers);
    if (!signed_heads.empty()) skip("scores or labels for " + to_string(signed_heads), why::signed_weights);
  }

  // A role is a function in the program that trained the model, so another program has only its log.
  void note_unscored_roles() {
    if (options_.history.empty() || options_.history.back().heads.empty() || result_.heads.empty()) return;
    const std::vector<HeadScores>& logged = options_.history.back().heads;
    for (const Score& score : logged.front().scores) {
      const std::vector<Head> holders = heads_with_role(logged, score.role);
      const bool is_scored = result_.heads.front().find(score.role) != nullptr;
      if (!holders.empty() && !is_scored && score.role != detail::syntactic_role().name)
        skip(score.role + " score", why::only_logged(holders));
    }
  }

  void add_composition() {
    const auto obstacle = [](const AttentionSite& site) {
      return site.attention == nullptr ? why::own_attention : site.cross ? why::cross : "";
    };
    const bool allowed = some_layer_allows("composition", obstacle) && begin("composition");
    const Composition& composition = result_.composition.emplace(composition_scores(model_));
    if (allowed && composition.pairs.empty()) skip("composition", why::one_layer);
  }

  void add_copying() {
    const auto obstacle = [&](const AttentionSite& site) {
      return detail::token_weights_obstacle(model_, site);
    };
    if (!some_layer_allows("copying scores", obstacle)) return;
    begin("copying scores");
    for (const HeadValue& copying : copying_scores(model_)) {
      for (HeadScores& head : result_.heads) {
        if (head.head == copying.head) head.copying = copying.value;
      }
    }
  }

  const std::vector<HeadScores>& heads_on_standard_probe() {
    if (!has_input()) return result_.heads;
    if (on_standard_.empty()) on_standard_ = HeadScorer(model_.config(), standard_)(model_);
    return on_standard_;
  }

  void add_circuit() {
    if (!options_.standard_probe_suits && !asked_.circuit &&
        (heads_with_role(result_.heads, "induction").empty() ||
         heads_with_role(heads_on_standard_probe(), "induction").empty())) {
      return;
    }

    // With a shorter period, a fixed offset is hard to tell from induction.
    constexpr Index least_period = 4;
    const bool fits = std::any_of(standard_.batches.begin(), standard_.batches.end(), [](const Batch& batch) {
      return batch.tokens.size(1) >= 2 * least_period;
    });
    if (detail::layers_with(model_, &AttentionSite::pattern).empty())
      return skip("circuit", all_heads(model_).empty() ? why::no_attention : why::no_pattern);
    if (!fits)
      return skip("circuit", detail::reads_any_tokens(model_) ? why::small_for_repeats : why::needs_example);

    const std::vector<HeadScores>& heads = heads_on_standard_probe();
    if (!begin_if_cheap("circuit", asked_.circuit, detail::circuit_cost(model_, heads, standard_), "circuit"))
      return;
    result_.circuit = find_circuit(model_, heads, standard_, means());
    const std::vector<Head> senders = all_heads(model_);
    const auto is_cut_off = [&](Head receiver) {
      return receiver.layer > senders.front().layer &&
             std::ranges::none_of(senders, [&](Head sender) { return has_paths(model_, sender, receiver); });
    };
    if (std::ranges::any_of(heads_with_role(heads, "induction"), is_cut_off))
      skip("links in the circuit", why::no_direct_paths);
  }

  // The parts that need targets.
  void measure() {
    const std::vector<Batch>& batches = measured_.batches;
    if (parts_.lens && begin("logit lens", detail::lens_obstacle(model_)))
      result_.lens = logit_lens(model_, batches);
    const bool wanted =
        parts_.loss || parts_.effects || parts_.importance || parts_.attribution || result_.unablated;
    if (!wanted || !begin("loss", has_targets() ? "" : why::no_targets)) return;

    result_.evaluation = evaluate(model_, batches);
    if (affords_effects()) result_.effects = ablate_each_head(model_, batches, means());
    if (parts_.importance && some_layer_has_z("importance") && begin("importance"))
      result_.importance = head_importance(model_, batches);
    if (parts_.attribution && begin("logit attribution", detail::attribution_obstacle(model_)))
      result_.attribution = mean_attribution(model_, batches);
  }

  // The same parts, on pairs.
  void measure_on(const PromptPairs& pairs) {
    begin("metric");
    result_.measured_on = pairs.name;
    detail::warn_of_missing_gap(pairs, result_.pairs.emplace(measure_pairs(model_, pairs, metric_)));
    const detail::PairAnalyses on_pairs(model_, pairs, metric_);
    const std::string_view flat = metric_.name == "kl" && options_.ablate.empty() ? why::flat_metric : "";
    if (parts_.lens && begin("logit lens", detail::lens_obstacle(model_))) result_.lens = on_pairs.lens();
    if (affords_effects()) result_.effects = on_pairs.effects(means());
    if (parts_.importance && some_layer_has_z("importance") && begin("importance", flat))
      result_.importance = on_pairs.importance();
    if (parts_.attribution &&
        begin("logit attribution", flat.empty() ? detail::attribution_obstacle(model_) : flat))
      result_.attribution = on_pairs.attribution();
  }

  bool affords_effects() {
    return parts_.effects && some_layer_has_z("effects of ablation") &&
           begin_if_cheap("effects of ablation", asked_.effects,
                          detail::effects_cost(model_, measured_.batches), "effects");
  }

  void add_rules() {
    const Probe rows = detail::rows_for_rules(model_, options_);
    const std::string_view obstacle = detail::rules_obstacle(model_, rows);
    const bool is_worth_saying = obstacle.empty() || asked_.rules || obstacle == why::one_row;
    if (!is_worth_saying || !begin("rules", obstacle)) return;
    RuleAccount& account = result_.rules.emplace(find_rules(model_, rows, options_.rules, options_.roles));
    account.ablated = result_.ablated;
    std::erase_if(account.heads,
                  [&](auto& each) { return std::ranges::count(account.ablated, each.head) > 0; });
  }

  void patch() {
    if (options_.pairs && result_.pairs) return patch(*options_.pairs, metric_, *result_.pairs);
    if (!options_.corrupted.defined() && (has_input() || standard_.batches.empty()))
      return skip("patching", why::no_corrupted);
    const PromptPairs pairs =
        options_.corrupted.defined()
            ? detail::batch_pairs(detail::with_answer(model_, measured_.batches.front(), options_.answer),
                                  options_.corrupted)
            : detail::standard_pairs(model_, options_.probes);
    if (pairs.rows.empty()) return skip("patching", why::no_gap);
    const PairMetric loss = pair_metric(pairs, "loss");
    patch(pairs, loss, measure_pairs(model_, pairs, loss));
  }

  void patch(const PromptPairs& pairs, const PairMetric& metric, const PairValues& values) {
    if (!begin("patching", values.has_gap() ? "" : options_.pairs ? why::no_pair_gap : why::no_gap)) return;
    const detail::PairPatcher patcher(model_, pairs, metric, values);
    Patching& patching =
        result_.patching.emplace(Patching{patcher.longest_prompt(), values.clean, values.corrupted});
    if (some_layer_has_z("patching by head")) patching.heads = patcher.heads();
    if (parts_.patching) {
      if (options_.pairs) patching.head_inputs = patcher.head_inputs();
      if (const auto& focus = options_.focus;
          focus && !model_.sites()[focus->layer].z.empty() && !model_.sites()[focus->layer].cross)
        patching.focus_positions = patcher.head_positions(*focus);
      patching.positions = patcher.block_positions();
      if (patching.positions.empty()) skip("patching by position", why::no_stream);
    }
    if (parts_.paths && begin("path patching")) {
      patching.paths =
          patcher.paths(options_.focus ? std::vector{*options_.focus} : main_receivers(patching.heads));
      if (patching.paths.empty())
        skip("path patching", model_.structure().additive ? why::no_paths : why::not_additive);
    }
  }

  const ModelView& model_;
  const AnalysisOptions& options_;
  AnalysisParts asked_;
  AnalysisParts parts_;  // those, and the ones to do if they are cheap
  Probe standard_;
  Probe scored_;
  Probe measured_;
  PairMetric metric_;                    // if there are pairs
  std::vector<HeadScores> on_standard_;  // if another input is scored
  std::optional<HeadMeans> means_;
  std::optional<Ablation> ablation_;
  Analysis result_;
};

}  // namespace

AnalysisParts default_parts(const ModelView& model) {
  const bool small = !detail::is_large(model);
  return {.copying = true, .loss = small, .circuit = small, .effects = small, .rules = small};
}

Analysis analyze(const ModelView& model, const AnalysisOptions& options) {
  const detail::Inspecting inspecting(model);
  if (!options.pairs || !options.input.batches.empty()) return Analyzer(model, options).run();
  AnalysisOptions with_input = options;
  with_input.input = clean_prompts(model, *options.pairs);
  return Analyzer(model, with_input).run();
}

}  // namespace headlight
