#include <headlight/inspect/activations.h>
#include <headlight/nn/block.h>
#include <headlight/nn/registry.h>
#include <headlight/report/display.h>

#include <cmath>
#include <utility>

#include "models.h"
#include "support/checks.h"

using namespace headlight;
using namespace headlight::testing;

namespace {

// No MultiHeadAttention: its heads are slices of the input, and it has only the two hooks.
class BareAttention : public SequenceLayer {
 public:
  explicit BareAttention(const TransformerConfig& config) : heads_(config.heads) {}
  Tensor forward(const Tensor& x, const AttentionInputs& /*inputs*/) override {
    const Tensor parts = reshape(x, {x.size(0), x.size(1), heads_, -1});
    return reshape(z_(attend(pattern_(softmax(attention_scores(parts, parts))), parts)), x.shape());
  }

 private:
  Index heads_;
  HookPoint& pattern_ = add_hook_point("hook_pattern");
  HookPoint& z_ = add_hook_point("hook_z");
};

// Passes on what the feed-forward of the block before it was given.
class CarryingFeedForward : public Layer {
 public:
  CarryingFeedForward(const TransformerConfig& /*config*/, Index layer) : is_first_(layer == 0) {}
  Tensor forward(const Tensor& x) override {
    static Tensor carried;
    const Tensor earlier = std::exchange(carried, detach(x));
    return is_first_ ? x : earlier;
  }

 private:
  bool is_first_;
};

std::vector<TransformerConfig> additive_variants() {
  register_attention<BareAttention>("bare");
  register_block<Block>("own");
  std::vector<TransformerConfig> configs(10, small_config());
  configs[1].attention_bias = configs[1].ffn_bias = configs[1].tied = true;
  configs[1].positions = Positions::learned;
  configs[2].norm = NormKind::rms;
  configs[2].kv_heads = 1;
  configs[2].activation = Activation::swiglu;
  configs[3].layout = BlockLayout::parallel;
  configs[3].positions = Positions::sinusoidal;
  configs[4].d_ff = 0;
  configs[4].d_head = 6;
  configs[5].attention = "bare";
  configs[6].block = "own";
  configs[7].norm = NormKind::none;
  configs[7].init_std = 0.15;
  configs[8].d_value = 5;
  configs[8].qk_norm = configs[8].learned_sink = configs[8].attention_bias = true;
  configs[8].attention_output_bias = false;
  configs[9].sliding_window = 3;
  configs[9].full_layers = 1;
  configs[9].score_cap = 2;
  return configs;
}

double frobenius(const Tensor& x) { return std::sqrt(sum(x * x).item()); }

}  // namespace

TEST_CASE("a hand-set model gets exactly its circuit") {
  const auto model = handmade_model();
  const Analysis analysis = analyze(*model, {.probes = {.bos = 0}});
  std::string labels;
  for (const HeadScores& head : analysis.heads) labels += head.label + " ";
  CHECK(labels == "uniform shift shift uniform uniform induction ");
  CHECK(analysis.heads.back().copying.value_or(0) == near(1));

  const Circuit circuit = analysis.circuit.value_or(Circuit{});
  REQUIRE(circuit.links.size() == 1);
  CHECK(circuit.links[0].effect > 0.8);
  CHECK(circuit.links[0].composition > 2 * circuit.composition_baseline);
  REQUIRE(circuit.stages.size() == 2);
  CHECK(circuit.stages[0].heads == std::vector<Head>{{0, 1}});
  CHECK(circuit.stages[1].heads == std::vector<Head>{{1, 2}});
  for (const CircuitStage& stage : circuit.stages) CHECK(stage.accuracy_without < 0.35);
  CHECK(circuit.sentence.starts_with(
      "0.1 (shift) feeds 1.2 (induction) through its keys; without 0.1, accuracy falls from 1.00 to 0."));
  for (const HeadEffect& effect : analysis.effects) {
    CHECK((effect.accuracy < 1) == (effect.head == Head{0, 1} || effect.head == Head{1, 2}));
  }
}

TEST_CASE("feeders that stand in for each other are both found") {
  const auto model = handmade_model(true);
  const Analysis analysis = analyze(*model, {.probes = {.bos = 0}});
  CHECK(analysis.effects[1].accuracy == 1);
  CHECK(analysis.circuit.value_or(Circuit{}).sentence.starts_with(
      "0.1 and 0.2 (shift) feed 1.2 (induction) through its keys;"));
}

TEST_CASE("an induction head that does not copy is flagged") {
  const auto model = handmade_model();
  CHECK(contains(to_text(analyze(*model, {.probes = {.bos = 0}})), "copies (1.00)"));
  model->output_matrix().assign(-model->output_matrix());
  CHECK(contains(to_text(analyze(*model, {.probes = {.bos = 0}})), "DOES NOT COPY (-1.00)"));
}

TEST_CASE("patching finds the hand-set heads, positions and path") {
  const auto model = handmade_model();
  const Patching patching = analyze(*model, {.parts = every_part, .probes = {.bos = 0, .periods = {8}}})
                                .patching.value_or(Patching{});
  REQUIRE(patching.heads.size() == 6);
  for (const HeadValue& head : patching.heads) {
    CHECK(head.value == near(head.head == Head{0, 1} || head.head == Head{1, 2} ? 1 : 0, 0.05));
  }
  REQUIRE(patching.paths.size() == 9);
  for (const PathRecovery& path : patching.paths) {
    CHECK(path.recovery == near(path.from == Head{0, 1} && path.input == HeadInput::key ? 1 : 0, 0.05));
  }
  // The replaced tokens stand at 1, 3, 5 and 7. The shift head moves what matters one place on.
  for (const Index replaced : {1, 3, 5, 7}) {
    CHECK(patching.positions[0][replaced] > 0.1);
    CHECK(patching.positions[0][replaced + 1] == near(0));
    CHECK(patching.positions[1][replaced + 1] > 0.1);
  }
}

TEST_CASE("patching every clean activation restores the clean logits") {
  for (const TransformerConfig& config : additive_variants()) {
    Transformer model(config);
    const Batch clean = random_batch(config);
    const Tensor corrupted = random_batch(config, 2).tokens;
    const Tensor expected = model(clean.tokens);
    Patcher patcher(model, clean, corrupted);

    // Every hook; what each component writes; and one layer's stream, a position at a time.
    std::vector<std::vector<Site>> ways(3);
    for (const std::string& hook : model.hook_names()) {
      ways[0].push_back({hook});
      if (hook.ends_with("embed") || hook.ends_with("mlp_out")) ways[1].push_back({hook});
      for (Index head = 0; hook.ends_with("hook_z") && head < config.heads; ++head)
        ways[1].push_back({hook, head});
    }
    for (Index position = 0; position < 11; ++position)
      ways[2].push_back({"blocks.1.hook_resid_pre", {}, position});
    for (const std::vector<Site>& sites : ways) {
      CHECK(patcher.recovery(sites) == near(1, 1e-3));
      const std::vector<Hook> hooks = patcher.patch(sites);
      CHECK(relative_error(model(corrupted), expected) < 1e-5);
    }
    CHECK(patcher.recovery({}) == 0);
    CHECK(relative_error(model(corrupted), expected) > 0.1);
  }
}

TEST_CASE("logit attributions add up to the logits") {
  for (const TransformerConfig& config : additive_variants()) {
    Transformer model(config);
    randomize(model);
    const Batch batch = random_batch(config);
    Tensor total = zeros({});
    Tensor centered = zeros({});
    for (const Attribution& part : attribute_logits(model, batch)) {
      total = total + part.logit;
      centered = centered + part.centered;
    }
    const Tensor counted = batch.targets >= 0;
    const Tensor logits = model(batch.tokens);
    const Tensor chosen = select(gather(logits, 2, unsqueeze(batch.targets * counted, 2)), 2, 0);
    CHECK(relative_error(total, where(counted, chosen, 0.0)) < 1e-5);
    CHECK(relative_error(centered, where(counted, chosen - mean(logits, -1), 0.0)) < 1e-5);
  }
  const auto model = handmade_model();
  for (const MeanAttribution& share :
       analyze(*model, {.parts = every_part, .probes = {.bos = 0}}).attribution) {
    CHECK((std::abs(share.logit) > 1e-6) == (share.component == "1.2"));
  }
}

TEST_CASE("ablation replaces z, before W_O, and ends with its scope") {
  const TransformerConfig config = small_config();
  Transformer model(config);
  const Batch batch = random_batch(config);
  const Tensor whole = model(batch.tokens);
  const Tensor z = record_activations(model, batch.tokens, {"blocks.0.attn.hook_z"}).front().tensor;
  {
    const Batch shorter{slice(batch.tokens, 1, 0, 4)};
    const Ablation ablation(model, {{0, 2}}, head_means(model, {batch, shorter}));
    const Tensor ablated = record_activations(model, batch.tokens, {"blocks.0.attn.hook_z"}).front().tensor;
    const Tensor expected = select(mean(concat({z, slice(z, 1, 0, 4)}, 1), {0, 1}), 0, 2);
    CHECK(relative_error(select(ablated, 2, 2), broadcast_to(expected, {5, 11, 8})) < 1e-5);
    CHECK(same_bits(slice(ablated, 2, 0, 2), slice(z, 2, 0, 2)));
  }
  CHECK(same_bits(model(batch.tokens), whole));

  Tensor zeroed;
  {
    const Ablation ablation(model, {{0, 1}, {1, 2}});
    zeroed = model(batch.tokens);
  }
  model.attention(0)->w_o(1).fill(0);
  model.attention(1)->w_o(2).fill(0);
  CHECK(relative_error(zeroed, model(batch.tokens)) < 1e-5);
}

TEST_CASE("a head's effect is that of ablating it in a whole pass") {
  for (TransformerConfig config : additive_variants()) {
    config.layers = 3;
    Transformer model(config);
    std::vector<Batch> batches = {random_batch(config), random_batch(config, 2)};
    batches[1].padding = unsqueeze(arange(5), 1) <= arange(11);
    const HeadMeans means = head_means(model, batches);
    const std::vector<HeadEffect> effects = ablate_each_head(model, batches, means);
    REQUIRE(effects.size() == 9);
    for (const HeadEffect& effect : effects) {
      const Ablation without(model, {effect.head}, means);
      CHECK(effect.loss == evaluate(model, batches).loss);
    }
  }
}

TEST_CASE("a hook that carries a value from block to block takes part in every head's effect") {
  Transformer model(small_config());
  const std::vector<Batch> batches = {random_batch(small_config()), random_batch(small_config(), 2)};
  Tensor carried;
  const Hook take = model.observe("blocks.0.hook_mlp_out", [&](const Tensor& x) { carried = x; });
  const Hook give = model.edit("blocks.1.hook_mlp_out", [&](const Tensor& x) { return x + carried; });
  const HeadEffect last = ablate_each_head(model, batches).back();
  const Ablation without(model, {last.head});
  CHECK(last.loss == evaluate(model, batches).loss);
}

TEST_CASE("so does a user's layer that carries one") {
  register_feed_forward<CarryingFeedForward>("carrying");
  TransformerConfig config = small_config();
  config.feed_forward = "carrying";
  Transformer model(config);
  const std::vector<Batch> batches = {random_batch(config), random_batch(config, 2)};
  const HeadEffect last = ablate_each_head(model, batches).back();
  const Ablation without(model, {last.head});
  CHECK(last.loss == evaluate(model, batches).loss);
}

TEST_CASE("importance is the slope of each sequence's loss") {
  const TransformerConfig config = small_config();
  Transformer model(config);
  model.convert(DType::f64);
  const Batch batch = random_batch(config);
  for (const HeadValue& importance : head_importance(model, {batch})) {
    const auto losses = [&](double nudge) {
      const Tensor gate = 1 + nudge * unsqueeze(select(eye(3, DType::f64), 0, importance.head.head), 1);
      const Hook hook = model.edit("blocks." + std::to_string(importance.head.layer) + ".attn.hook_z",
                                   [&](const Tensor& z) { return z * gate; });
      return sum(cross_entropy_per_target(model(batch.tokens), batch.targets), 1) / 10;
    };
    CHECK(importance.value == near(mean(abs(losses(1e-5) - losses(-1e-5))).item() / 2e-5, 1e-6));
  }
  for (const Tensor& parameter : model.parameters()) CHECK_FALSE(parameter.grad().defined());
}

TEST_CASE("evaluation weighs every target alike, however the logits are cut up") {
  TransformerConfig config = small_config();
  config.vocab = 200'000;  // 50 targets make two chunks
  config.d_model = 6;
  config.tied = true;
  config.init_std = 0.1;
  Transformer model(config);
  Batch batch = random_batch(config);
  const Tensor logits = model(batch.tokens);
  slice(batch.targets, 1, 9, 11).assign(slice(argmax(logits, -1), 1, 9, 11));
  const Tensor losses = cross_entropy_per_target(logits, batch.targets);

  const Evaluation result = evaluate(model, {batch});
  CHECK(result.loss == near(sum(losses).item() / 50, 1e-6));
  CHECK(result.accuracy == near(0.2));
  CHECK_FALSE(result.loss_by_position[4].has_value());
  CHECK(result.in_context_score.value_or(0) ==
        near(mean(slice(losses, 1, 9, 11)).item() - mean(select(losses, 1, 0)).item()));

  const auto rows = [&](Index begin, Index end) {
    return Batch{slice(batch.tokens, 0, begin, end), slice(batch.targets, 0, begin, end)};
  };
  CHECK(evaluate(model, {rows(0, 1), rows(1, 5)}).loss == near(result.loss, 1e-6));

  batch.answers = clone(batch.targets);
  slice(batch.answers, 1, 0, 8).fill(ignored_target);
  CHECK(evaluate(model, {batch}).accuracy == near(2.0 / 3));
}

TEST_CASE("the logit lens ends at the model's own prediction") {
  const auto model = handmade_model();
  const Probe probe = repeat_probe(model->config(), {.bos = 0});
  const std::vector<LensLayer> lens = logit_lens(*model, probe.batches);
  REQUIRE(lens.size() == 3);
  CHECK(lens[1].loss == near(std::log(12)));
  CHECK(lens[2].loss == near(evaluate(*model, probe.batches).loss));
  CHECK(lens[2].top_tokens == select(argmax((*model)(probe.batches[0].tokens), -1), 0, 0).to_vector<Token>());
}

TEST_CASE("the circuits reproduce a head's scores and output") {
  TransformerConfig config = small_config();
  config.positions = Positions::none;
  config.norm_bias = false;
  Transformer model(config);
  randomize(model);
  const auto seen = record_activations(model, random_batch(config).tokens,
                                       {"blocks.1.hook_resid_pre", "blocks.1.attn.hook_attn_scores",
                                        "blocks.1.attn.hook_pattern", "blocks.1.attn.hook_result"});
  const Tensor x = layer_norm(seen[0].tensor);
  const Tensor scores = matmul(matmul(x, qk_circuit(model, {1, 2}).product()), transpose(x)) / std::sqrt(8);
  CHECK(relative_error(select(scores, 1, 10), select(select(seen[1].tensor, 1, 2), 1, 10)) < 1e-4);
  const Tensor written = select(seen[3].tensor, 2, 2);
  CHECK(relative_error(matmul(select(seen[2].tensor, 1, 2), matmul(x, ov_circuit(model, {1, 2}).product())),
                       written - mean(written, -1, true)) < 1e-4);
}

TEST_CASE("the circuits follow a QK-norm's gains, values of another width, and a model without norms") {
  TransformerConfig config = small_config();
  config.positions = Positions::none;
  config.norm = NormKind::none;
  config.qk_norm = true;
  config.d_value = 5;
  Transformer model(config);
  randomize(model);
  const Tensor tokens = random_batch(config).tokens;
  const auto seen = [&](const std::string& hook) {
    return record_activations(model, tokens, {hook}).at(0).tensor;
  };
  const Tensor x = seen("blocks.1.hook_resid_pre");
  const Tensor scales = select(seen("blocks.1.attn.q_norm.hook_scale"), 1, 2) *
                        transpose(select(seen("blocks.1.attn.k_norm.hook_scale"), 1, 2));
  const Tensor scores =
      matmul(matmul(x, qk_circuit(model, {1, 2}).product()), transpose(x)) / scales / std::sqrt(8);
  CHECK(relative_error(select(scores, 1, 10),
                       select(select(seen("blocks.1.attn.hook_attn_scores"), 1, 2), 1, 10)) < 1e-4);
  CHECK(relative_error(matmul(select(seen("blocks.1.attn.hook_pattern"), 1, 2),
                              matmul(x, ov_circuit(model, {1, 2}).product())),
                       select(seen("blocks.1.attn.hook_result"), 2, 2)) < 1e-4);
  CHECK(analyze(model, {.parts = every_part}).heads.at(0).copying.has_value());
}

TEST_CASE("composition equals its definition on the full matrices") {
  TransformerConfig config = small_config();
  SUBCASE("as it is") {}
  SUBCASE("with narrow values") { config.d_value = 5; }
  Transformer model(config);
  randomize(model);
  const Composition composition = composition_scores(model);
  REQUIRE(composition.pairs.size() == 9);
  CHECK(composition.baseline == near(1 / std::sqrt(24), 0.01));
  for (const CompositionScore& pair : composition.pairs) {
    const Tensor left = ov_circuit(model, pair.from).product();
    const auto score = [&](const Tensor& right) {
      return frobenius(matmul(left, right)) / frobenius(left) / frobenius(right);
    };
    CHECK(pair.query == near(score(qk_circuit(model, pair.to).product())));
    CHECK(pair.key == near(score(transpose(qk_circuit(model, pair.to).product()))));
    CHECK(pair.value == near(score(ov_circuit(model, pair.to).product())));
  }
}

TEST_CASE("the copying score comes from the full OV circuit's eigenvalues") {
  TransformerConfig config = small_config();
  config.d_head = 2;  // two eigenvalues, which follow from two traces
  Transformer model(config);
  randomize(model);
  for (const HeadValue& copying : copying_scores(model)) {
    const Tensor full = full_ov_circuit(model, copying.head).product();
    const double trace = sum(full * eye(23)).item();
    const double determinant = (trace * trace - sum(full * transpose(full)).item()) / 2;
    const double gap = trace * trace - 4 * determinant;
    const double magnitude = gap < 0 ? 2 * std::sqrt(determinant) : std::max(std::abs(trace), std::sqrt(gap));
    CHECK(copying.value == near(trace / magnitude, 1e-3));
  }
}

TEST_CASE("a user's attention gets scores and ablation, and no weight scores") {
  Transformer model(additive_variants()[5]);
  const Analysis analysis = analyze(model, {.parts = every_part});
  REQUIRE(analysis.heads.size() == 6);
  CHECK(analysis.heads[0].score("current") > 0.4);
  CHECK_FALSE(analysis.heads[0].copying.has_value());
  CHECK(analysis.effects.size() == 6);
  CHECK(analysis.importance[0].value > 0);
  CHECK(skips(analysis, "No composition: its attention is no MultiHeadAttention"));
  CHECK(skips(analysis, "No copying scores: its attention is no MultiHeadAttention"));
  CHECK(contains(input_error([&] { qk_circuit(model, {0, 0}); }), "MultiHeadAttention"));
}

TEST_CASE("what cannot be done is named, and the rest is done") {
  TransformerConfig config = small_config();
  config.layout = BlockLayout::post_norm;
  Transformer post_norm(config);
  const Analysis analysis = analyze(post_norm, {.parts = every_part});
  CHECK(analysis.lens.size() == 3);
  CHECK(contains(to_text(analysis), "No logit attribution: the outputs of post-norm blocks"));

  config.context = 2;
  Transformer tiny(config);
  CHECK(contains(to_text(analyze(tiny, {.parts = every_part})), "No circuit: the context"));
  CHECK(contains(to_text(analyze(tiny, {.parts = every_part, .input = sequence_probe(config, {3})})),
                 "no token to predict"));
}
