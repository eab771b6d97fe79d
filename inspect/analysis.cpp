#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/inspect/analysis.h>
#include <headlight/inspect/detail/budget.h>
#include <headlight/inspect/detail/support.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight {
namespace {

using detail::attention_hook;

Tensor first_row(const Tensor& x) { return slice(x, 0, 0, 1); }

// The batch, judged only on the token that follows each sequence.
Batch with_answers(const Batch& batch, const Tensor& answers) {
  const Tensor targets = full(batch.tokens.shape(), ignored_target, DType::i32);
  select(targets, 1, targets.size(1) - 1).assign(answers);
  return {batch.tokens, targets, targets};
}

Tensor likeliest_next(Transformer& model, const Tensor& tokens) {
  const Index length = tokens.size(1);
  return select(argmax(model.logits(slice(model.residual(tokens), 1, length - 1, length)), -1), 1, 0);
}

std::vector<MeanAttribution> mean_attribution(Transformer& model, const std::vector<Batch>& batches) {
  const auto answers = [](const Batch& batch) {
    return batch.answers.defined() ? batch.answers : batch.targets;
  };
  Index count = 0;
  for (const Batch& batch : batches) count += count_targets(answers(batch));
  if (count == 0) return {};
  std::vector<MeanAttribution> means;
  Work work("attributing the logits", std::ssize(batches));
  for (const Batch& batch : batches) {
    const std::vector<Attribution> parts = attribute_logits(model, {batch.tokens, answers(batch)});
    means.resize(parts.size());
    for (std::size_t i = 0; i < parts.size(); ++i) {
      means[i].component = parts[i].component;
      means[i].logit += sum(parts[i].logit).item() / count;
      means[i].centered += sum(parts[i].centered).item() / count;
    }
    work.advance();
  }
  return means;
}

std::vector<double> patch_positions(Patcher& patcher, Site site, Index length) {
  std::vector<double> recoveries;
  Work work("patching each position", length);
  for (Index position = 0; position < length; ++position) {
    site.position = position;
    recoveries.push_back(patcher.recovery({site}));
    work.advance();
  }
  return recoveries;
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
  for (bool P::*const part : {&P::copying, &P::loss, &P::circuit, &P::effects, &P::importance,
                              &P::composition, &P::attribution, &P::lens, &P::patching, &P::paths}) {
    parts.*part |= more.*part;
  }
  return parts;
}

class Analyzer {
 public:
  Analyzer(Transformer& model, const AnalysisOptions& options)
      : model_(model),
        options_(options),
        asked_(options.parts.value_or(AnalysisParts{})),
        parts_(either(options.parts.value_or(default_parts(model)), options.parts_if_cheap)),
        standard_(repeat_probe(model.config(), options.probes)),
        scored_(has_input() ? options.input : standard_),
        measured_(has_input() || options.validation.empty() ? scored_
                                                            : Probe{"validation data", options.validation}) {
    if (options.focus) detail::check_head(model, *options.focus);
    if ((options.answer || options.corrupted.defined()) && !has_input()) {
      throw InputError("an answer or a corrupted input needs an input of your own to go with");
    }
    if (options.answer) {
      detail::check_token(model.config(), *options.answer);
      measured_.batches = {with_answers(measured_.batches.front(), full({}, *options.answer, DType::i32))};
    }
  }

  Analysis run() {
    result_ = {.probe = scored_.name,
               .measured_on = measured_.name,
               .zero_ablation = options_.zero_ablation,
               .ablated = options_.ablate};
    if (!options_.ablate.empty() && has_targets()) result_.unablated = evaluate(model_, measured_.batches);
    const Ablation ablation(model_, options_.ablate, options_.ablate.empty() ? HeadMeans{} : means());

    score();
    if (parts_.copying) add_copying();
    if (parts_.circuit) add_circuit();
    if (parts_.composition && begin("composition")) result_.composition = composition_scores(model_);
    measure();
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

  // Announces a part, or notes why it is skipped.
  bool begin(std::string_view part, bool possible = true, std::string_view reason = "") {
    if (!possible) result_.skipped.push_back(fmt::format("No {}: {}.", part, reason));
    if (possible && options_.on_progress) options_.on_progress(part);
    return possible;
  }

  bool begin_if_cheap(std::string_view part, bool asked, double cost, std::string_view flag) {
    return begin(part, asked || cost <= detail::unasked_budget,
                 fmt::format("that takes long for this model; `headlight inspect {}` does it", flag));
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
    begin("scores", !scored_.batches.empty(),
          "the context or vocabulary is too small for the standard probe, so give an input of your own");
    result_.heads = HeadScorer(model_.config(), scored_, options_.roles)(model_);
    if (!options_.parsed.empty() && begin("syntax")) {
      result_.relations = score_syntax(model_, options_.parsed, options_.min_pairs);
      add_syntactic_scores(result_.heads, result_.relations);
      if (result_.relations.empty()) {
        begin("syntactic scores", false, fmt::format("no relation has {} pairs", options_.min_pairs));
      }
    }
    for (HeadScores& head : result_.heads) {
      const std::vector<std::string> roles = head.roles();
      if (!roles.empty()) head.emerged = emergence_step(options_.history, head.head, roles.front());
    }
    note_unscored_roles();
    result_.phase_change = find_phase_change(options_.history);
    if (!options_.history.empty()) result_.in_context_score = options_.history.back().in_context_score;
  }

  // A role is a function in the program that trained the model, so another program has only its log.
  void note_unscored_roles() {
    if (options_.history.empty() || options_.history.back().heads.empty() || result_.heads.empty()) return;
    const std::vector<HeadScores>& logged = options_.history.back().heads;
    for (const Score& score : logged.front().scores) {
      const std::vector<Head> holders = heads_with_role(logged, score.role);
      if (holders.empty() || score.role == "syntactic" || result_.heads.front().find(score.role) != nullptr)
        continue;
      begin(
          score.role + " score", false,
          "only the program that defines that role can score it. The log gives it to " + to_string(holders));
    }
  }

  void add_copying() {
    begin("copying scores");
    for (const HeadValue& copying : copying_scores(model_)) {
      for (HeadScores& head : result_.heads) {
        if (head.head == copying.head) head.copying = copying.value;
      }
    }
  }

  void add_circuit() {
    // With a shorter period, a fixed offset is hard to tell from induction.
    constexpr Index least_period = 4;
    const bool fits = std::any_of(standard_.batches.begin(), standard_.batches.end(), [](const Batch& batch) {
      return batch.tokens.size(1) >= 2 * least_period;
    });
    if (!fits) {
      begin("circuit", false, "the context or vocabulary is too small for repeats of four tokens");
      return;
    }
    const auto heads = has_input() ? HeadScorer(model_.config(), standard_)(model_) : result_.heads;
    const double cost = detail::circuit_cost(model_.config(), heads, standard_);
    if (begin_if_cheap("circuit", asked_.circuit, cost, "--circuit"))
      result_.circuit = find_circuit(model_, heads, standard_, means());
  }

  // The parts that need targets.
  void measure() {
    const bool wanted =
        parts_.loss || parts_.effects || parts_.importance || parts_.attribution || result_.unablated;
    if (parts_.lens && begin("logit lens")) result_.lens = logit_lens(model_, measured_.batches);
    if (!wanted || !begin("loss", has_targets(), "the input has no token to predict")) return;

    const std::vector<Batch>& batches = measured_.batches;
    result_.evaluation = evaluate(model_, batches);
    if (parts_.effects && begin_if_cheap("effects of ablation", asked_.effects,
                                         detail::effects_cost(model_.config(), batches), "--effects")) {
      result_.effects = ablate_each_head(model_, batches, means());
    }
    if (parts_.importance && begin("importance")) result_.importance = head_importance(model_, batches);
    if (parts_.attribution && begin("logit attribution", detail::has_additive_residual(model_),
                                    "the outputs of post-norm blocks do not add up")) {
      result_.attribution = mean_attribution(model_, batches);
    }
  }

  // The clean batch and the corrupted tokens.
  std::pair<Batch, Tensor> patching_inputs() const {
    if (options_.corrupted.defined()) {
      const Batch& clean = measured_.batches.front();
      return {options_.answer ? clean : with_answers(clean, likeliest_next(model_, clean.tokens)),
              options_.corrupted};
    }
    const Tensor clean = standard_.batches.front().tokens;
    const Batch corrupted = corrupted_probe(model_.config(), options_.probes).batches.front();
    if (!detail::is_large(model_.config())) return {{clean, corrupted.targets}, corrupted.tokens};
    return {{first_row(clean), first_row(corrupted.targets)}, first_row(corrupted.tokens)};
  }

  void patch() {
    if (!options_.corrupted.defined() && (has_input() || standard_.batches.empty())) {
      begin("patching", false, "it needs a corrupted input of the same length");
      return;
    }
    const auto [clean, corrupted] = patching_inputs();
    Patcher patcher(model_, clean, corrupted);
    if (!begin("patching", patcher.has_gap(), "the clean and the corrupted input have the same loss")) return;

    Patching& patching = result_.patching.emplace();
    patching.tokens = first_row(clean.tokens).to_vector<Token>();
    patching.clean_loss = patcher.clean_loss();
    patching.corrupted_loss = patcher.corrupted_loss();
    patch_heads(patcher, patching);
    if (parts_.patching) patch_layers(patcher, patching);
    if (parts_.paths) patch_paths(patcher, patching);
  }

  void patch_heads(Patcher& patcher, Patching& patching) {
    const std::vector<Head> heads = all_heads(model_);
    Work work("patching each head", std::ssize(heads));
    for (const Head head : heads) {
      const Site site{attention_hook(head.layer, "z"), head.head};
      if (!model_.has_hook(site.hook)) continue;
      patching.heads.push_back({head, patcher.recovery({site})});
      if (parts_.patching && head == options_.focus)
        patching.focus_positions = patch_positions(patcher, site, std::ssize(patching.tokens));
      work.advance();
    }
  }

  void patch_layers(Patcher& patcher, Patching& patching) {
    Work work("patching each layer's positions", model_.config().layers);
    for (Index layer = 0; layer < model_.config().layers; ++layer) {
      const Site site{detail::block_hook(layer, "resid_pre")};
      if (model_.has_hook(site.hook))
        patching.positions.push_back(patch_positions(patcher, site, std::ssize(patching.tokens)));
      work.advance();
    }
  }

  void patch_paths(Patcher& patcher, Patching& patching) {
    begin("path patching");
    const auto receivers = options_.focus ? std::vector{*options_.focus} : main_receivers(patching.heads);
    const std::vector<Head> senders = all_heads(model_);
    Work work("patching each path", std::ssize(receivers) * std::ssize(senders));
    for (const Head receiver : receivers) {
      for (const Head sender : senders) {
        work.advance();
        if (!has_paths(model_, sender, receiver)) continue;
        for (const HeadInput input : {HeadInput::query, HeadInput::key, HeadInput::value}) {
          patching.paths.push_back({sender, receiver, input, patcher.path_recovery(sender, receiver, input)});
        }
      }
    }
    if (patching.paths.empty())
      begin("path patching", false, "no direct path leads into the heads in question");
  }

  Transformer& model_;
  const AnalysisOptions& options_;
  AnalysisParts asked_;
  AnalysisParts parts_;  // those, and the ones to do if they are cheap
  Probe standard_;
  Probe scored_;
  Probe measured_;
  std::optional<HeadMeans> means_;
  Analysis result_;
};

}  // namespace

AnalysisParts default_parts(const Transformer& model) {
  const bool small = !detail::is_large(model.config());
  return {.copying = true, .loss = small, .circuit = small, .effects = small};
}

Analysis analyze(Transformer& model, const AnalysisOptions& options) {
  const detail::Inspecting inspecting(model);
  return Analyzer(model, options).run();
}

}  // namespace headlight
