#include <headlight/data/hdf5.h>
#include <headlight/inspect/activations.h>
#include <headlight/nn/attention.h>
#include <headlight/nn/registry.h>
#include <headlight/report/display.h>
#include <headlight/report/json.h>

#include <algorithm>
#include <future>

#include "own_models.h"
#include "support/checks.h"

namespace headlight::testing {
namespace {

class PlainSubclass : public Transformer {
 public:
  using Transformer::Transformer;
};

class CappedTransformer : public Transformer {
 public:
  using Transformer::Transformer;
  Tensor forward(const Tensor& tokens, const AttentionInputs& inputs) override {
    most_rows = std::max(most_rows, tokens.size(0));
    return tanh(Transformer::forward(tokens, inputs));
  }
  Index most_rows = 0;
};

// Only the odd layers have attention, and each has one head more than its number.
class SparseBlock : public SequenceLayer {
 public:
  SparseBlock(const TransformerConfig& /*config*/, Index layer)
      : inner_(layer % 2 == 1 ? &add<Block>("inner", with_heads(layer + 1)) : nullptr) {}
  Tensor forward(const Tensor& x, const AttentionInputs& inputs) override {
    return inner_ != nullptr ? (*inner_)(x, inputs) : tanh(x);
  }

 private:
  Block* inner_;
};

// Self-attention, and then attention to a memory, which it cannot do without if it is `strict`.
class DecoderBlock : public SequenceLayer {
 public:
  DecoderBlock(const TransformerConfig& config, bool strict)
      : attn_(add<MultiHeadAttention>("attn", config)), strict_(strict) {}
  Tensor forward(const Tensor& x, const AttentionInputs& inputs) override {
    if (strict_ && !inputs.memory.defined()) throw InputError("no memory");
    const Tensor mixed = x + attn_(x);
    return mixed + cross_(mixed, inputs);
  }

 private:
  MultiHeadAttention& attn_;
  MultiHeadAttention& cross_ = add<MultiHeadAttention>("cross", with_heads(2));
  bool strict_;
};

std::vector<Index> head_counts(const ModelView& view) {
  std::vector<Index> counts;
  for (const ModelView::AttentionSite& site : view.sites()) counts.push_back(site.heads);
  return counts;
}

// As JSON, but for the names of hook points.
std::string numbers_of(Analysis analysis) {
  analysis.layers.clear();
  for (LensLayer& layer : analysis.lens) layer.hook.clear();
  return to_json(analysis);
}

// Token 0 is put before and after each row, and marked as padding.
Batch padded_batch(const Batch& batch) {
  const auto widened = [](const Tensor& x, double filler) {
    return concat({full({x.size(0), 3}, filler, DType::i32), x, full({x.size(0), 2}, filler, DType::i32)}, 1);
  };
  return {.tokens = widened(batch.tokens, 0),
          .targets = widened(batch.targets, ignored_target),
          .padding = widened(ones(batch.tokens.shape(), DType::i32), 0)};
}

TEST_CASE("a pattern that is no distribution is scored by its shares, and the analysis says so") {
  class Amplified : public MultiHeadAttention {
   public:
    explicit Amplified(const TransformerConfig& config) : MultiHeadAttention(config) {
      change_pattern([](const Tensor& pattern) { return pattern * 8; });
    }
  };
  register_attention<Amplified>("amplified");
  Transformer plain({.layers = 1});
  Transformer amplified({.layers = 1, .attention = "amplified"});
  const AnalysisOptions scores_only{.parts = AnalysisParts{}};
  const Analysis expected = analyze(plain, scores_only);
  const Analysis found = analyze(amplified, scores_only);
  for (const Score& score : expected.heads.at(0).scores)
    CHECK(found.heads.at(0).score(score.role) == doctest::Approx(score.value.value_or(0)).epsilon(1e-4));
  CHECK(expected.skipped.empty());
  CHECK(found.skipped.at(0).starts_with("No scores of the raw weights"));
}

TEST_CASE("a block that runs twice is analysed as two blocks with the same weights are") {
  LoopedModel looped;
  randomize(looped);
  UnrolledModel unrolled(looped);
  const ModelView view(looped, small_config());
  CHECK(head_counts(view) == std::vector<Index>{2, 3, 3});
  CHECK(view.sites().back().z.name() == "loop.attn.hook_z@1");

  const AnalysisOptions options{.parts = every_part, .probes = {.sequences = 2}, .focus = Head{2, 1}};
  const Analysis analysis = analyze(view, options);
  CHECK(analysis.skipped.empty());
  CHECK(analysis.effects.size() == 8);
  CHECK(analysis.effects[2].loss != analysis.effects[5].loss);
  CHECK(analysis.patching.value_or(Patching{}).paths.size() == 5 * 3);
  CHECK(analysis.composition.value_or(Composition{}).pairs.size() == 6 + 6 + 9);
  CHECK(numbers_of(analysis) == numbers_of(analyze({unrolled, small_config()}, options)));
  CHECK(contains(to_text(analysis), "0 is first.attn, 1 is loop.attn, 2 is loop.attn (run 2)"));

  const Batch batch = random_batch(small_config());
  Tensor total = zeros({});
  for (const Attribution& part : attribute_logits(view, batch)) total = total + part.logit;
  const Tensor counted = batch.targets >= 0;
  const Tensor chosen = select(gather(looped(batch.tokens), 2, unsqueeze(batch.targets * counted, 2)), 2, 0);
  CHECK(relative_error(total, where(counted, chosen, 0.0)) < 1e-5);
}

TEST_CASE("a hook keeps to its visit in the user's own passes, and after a pass that was cut short") {
  LoopedModel looped;
  UnrolledModel unrolled(looped);
  const ModelView view(looped, small_config());
  const Batch batch = random_batch(small_config());
  unrolled.again.attn.parameter("out.weight").fill(0);
  const Tensor expected = unrolled(batch.tokens);

  const Ablation ablation(view, parse_heads(view, "2.*"));
  for (int pass = 0; pass < 2; ++pass) CHECK(relative_error(looped(batch.tokens), expected) < 1e-5);
  {
    const Hook failing =
        looped.observe("loop.hook_resid_post", [](const Tensor&) { throw Error("cut short"); });
    CHECK_THROWS_AS(evaluate(view, {batch}), Error);
  }
  CHECK(relative_error(looped(batch.tokens), expected) < 1e-5);

  const auto values = record_activations(view, batch.tokens, {"loop.hook_resid_pre"});
  REQUIRE(values.size() == 2);
  CHECK(values[1].name == "loop.hook_resid_pre@1");
  CHECK(contains(input_error([&] {
                   const Hook hook = view.observe({"loop.hook_resid_pre", 2}, [](auto&) {});
                 }),
                 "never reached loop.hook_resid_pre@2"));
}

TEST_CASE("a patch without a visit gives every visit its own clean value") {
  LoopedModel looped;
  Patcher patcher({looped, small_config()}, random_batch(small_config()),
                  random_batch(small_config(), 2).tokens);
  CHECK(patcher.recovery({{"loop.hook_resid_pre"}}) == near(1));
  CHECK(patcher.recovery({{.hook = "loop.attn.hook_z", .visit = 0}}) !=
        patcher.recovery({{.hook = "loop.attn.hook_z", .visit = 1}}));
}

TEST_CASE("tracing a Transformer finds what is known of it") {
  std::vector<TransformerConfig> configs(3, small_config());
  configs[0].attention_bias = configs[0].learned_sink = true;
  configs[0].sliding_window = 6;
  configs[0].positions = Positions::learned;
  configs[1].layout = BlockLayout::post_norm;
  configs[2].layout = BlockLayout::parallel;
  configs[2].causal = false;
  configs[2].attention_bias = true;
  for (const TransformerConfig& config : configs) {
    Transformer known(config);
    PlainSubclass traced(config);
    randomize(known);
    randomize(traced);
    const AnalysisOptions options{.parts = every_part, .probes = {.sequences = 2}, .focus = Head{1, 0}};
    const Analysis expected = analyze(known, options);
    const Analysis found = analyze(traced, options);
    CHECK(found.skipped == expected.skipped);
    CHECK(to_json(found.heads) == to_json(expected.heads));
    CHECK(to_text(found, {.rows = 0}) == to_text(expected, {.rows = 0}));
  }
}

TEST_CASE("a Transformer's own blocks keep their numbers, and have their own head counts") {
  register_block<SparseBlock>("sparse");
  TransformerConfig config = small_config();
  config.layers = 4;
  config.block = "sparse";
  Transformer model(config);

  // Finding them takes a pass, which attached hooks must not see.
  Index calls = 0;
  const Hook counting = model.observe("hook_embed", [&](const Tensor&) { ++calls; });
  CHECK(to_string(all_heads(model)) == "1.0, 1.1, 3.0, 3.1, 3.2 and 3.3");
  CHECK(calls == 0);
  const Analysis analysis = analyze(model, {.parts = every_part, .probes = {.sequences = 1}});
  CHECK(analysis.effects.size() == 6);
  CHECK(analysis.attribution.at(1).component == "blocks");
}

TEST_CASE("blocks.L.attn is layer L, beside other attention and in a model that cannot be traced") {
  for (const bool strict : {false, true}) {
    TransformerConfig config = small_config();
    config.block = strict ? "strict_decoder" : "decoder";
    register_block(config.block, [strict](const TransformerConfig& given) {
      return std::make_unique<DecoderBlock>(given, strict);
    });
    Transformer model(config);
    CHECK(head_counts(model) == (strict ? std::vector<Index>{3, 3} : std::vector<Index>{3, 3, 2, 2}));
    const Tensor tokens = random_batch(config).tokens;
    const AttentionInputs inputs{.memory = ones({5, 4, 24})};
    Tensor ablated;
    {
      const Ablation ablation(model, {{1, 2}});
      ablated = model(tokens, inputs);
    }
    model.attention(1)->w_o(2).fill(0);
    CHECK(relative_error(ablated, model(tokens, inputs)) < 1e-5);

    // Layer 2 is the first block's second attention, so it comes before layer 1.
    const auto feeds_back = [](const CompositionScore& pair) {
      return pair.from.layer == 2 && pair.to.layer == 1;
    };
    CHECK(std::ranges::count_if(composition_scores(model).pairs, feeds_back) == (strict ? 0 : 6));
  }
}

TEST_CASE("cross-attention is known even where its memory is as long as the row") {
  MemoryModel model;
  ModelView::Parts parts = model.parts();
  parts.example.extras = {{"memory", ones({5, 11, 24})}};
  CHECK(ModelView(model, small_config(), parts).sites().at(1).cross);
}

TEST_CASE("a hand-set circuit is found through whole passes, where a block cannot be run alone") {
  const auto known = handmade_model();
  PlainSubclass traced(known->config());
  traced.load_parameters(known->named_parameters());
  const auto circuit_of = [](const ModelView& view) {
    return to_json(Analysis{.circuit = analyze(view, {.probes = {.bos = 0}}).circuit});
  };
  CHECK(contains(circuit_of(traced), "0.1 (shift) feeds 1.2 (induction) through its keys"));
  CHECK(circuit_of(traced) == circuit_of(*known));
}

TEST_CASE("sites are found by their axes, whatever their names and order") {
  OddModel model;
  const ModelView view(model, small_config());
  REQUIRE(head_counts(view) == std::vector<Index>{4});
  CHECK(view.sites()[0].pattern.hook == "weights");
  CHECK(view.sites()[0].z.hook == "mixed");

  const Batch batch = random_batch(small_config());
  const Tensor x = reshape(model.embed(batch.tokens), {5, 11, 4, 6});
  const Tensor patterns = softmax(attention_scores(x, x));
  CHECK(to_json(HeadScorer(view.config(), {"rows", {batch}})(view)) ==
        to_json(score_patterns(patterns, batch.tokens)));

  Patcher patcher(view, batch, random_batch(small_config(), 2).tokens);
  {
    const std::vector<Hook> hooks = patcher.patch({{.hook = "mixed", .position = 9}});
    const Tensor logits = model(random_batch(small_config(), 2).tokens);
    CHECK(relative_error(
              select(logits, 1, 9),
              select(linear(reshape(attend(patterns, x), {5, 11, 24}), model.embed.weight), 1, 9)) < 1e-5);
  }
  const Ablation ablation(view, {{0, 0}, {0, 1}, {0, 3}});
  const Tensor kept = linear(select(attend(patterns, x), 2, 2), slice(model.embed.weight, 1, 12, 18));
  CHECK(relative_error(model(batch.tokens), kept) < 1e-5);
}

TEST_CASE("sites can be stated") {
  LoopedModel model;
  const auto view_of = [&](std::vector<ModelView::AttentionSite> sites) {
    return ModelView(model, small_config(), {.sites = std::move(sites)});
  };
  const ModelView view = view_of({{.pattern = {"loop.attn.hook_pattern", 1}}, {.z = {"first.attn.hook_z"}}});
  CHECK(head_counts(view) == std::vector<Index>{3, 2});
  const Analysis analysis = analyze(view, {.parts = every_part});
  CHECK(analysis.heads.at(2).score("shift") == score_heads({model, small_config()}).at(7).score("shift"));
  CHECK(skips(analysis, "No scores for layer 1: its attention has no hook point for the pattern"));
  CHECK(skips(analysis, "No effects of ablation for layer 0"));
  CHECK(skips(analysis, "No logit lens: the model's view has no readout"));

  CHECK(contains(input_error([&] { view_of({{.z = {"first.attn.hook_y"}}}).sites(); }), "first.attn.hook_z"));
  CHECK(contains(input_error([&] { view_of({{.z = {"first.attn.hook_z", 1}}}).sites(); }), "never reached"));
  CHECK(contains(input_error([&] { view_of({{.pattern = {"first.attn.hook_z"}}}).sites(); }),
                 "must be a pattern"));
  const ModelView::Parts wrong{.output_matrix = model.output.weight,
                               .residual = [&](const Batch& batch) { return model.embed(batch.tokens); }};
  CHECK(contains(input_error([&] { ModelView(model, small_config(), wrong).sites(); }),
                 "not the model's logits"));
}

TEST_CASE("padded rows give the results of the rows alone") {
  TransformerConfig config = small_config();
  config.sliding_window = 6;
  config.full_layers = 1;
  config.positions = Positions::learned;
  Transformer stock(config);
  LoopedModel looped;
  const Batch batch = random_batch(config);
  const Batch corrupted = random_batch(config, 2);
  for (const ModelView& view : {ModelView(stock), ModelView(looped, config)}) {
    const auto figures = [&](const Batch& input, const Tensor& tokens) {
      const Analysis analysis = analyze(view, {.parts = every_part,
                                               .input = {"rows", {input}},
                                               .corrupted = tokens,
                                               .validation = {input},
                                               .focus = Head{1, 1}});
      std::vector<double> values = {analysis.evaluation.value_or(Evaluation{}).loss};
      for (const HeadScores& head : analysis.heads) {
        for (const Score& score : head.scores)
          values.insert(values.end(), {score.value.value_or(-1), score.chance.value_or(-1), score.high});
      }
      for (const HeadEffect& effect : analysis.effects) values.push_back(effect.loss);
      for (const HeadValue& head : analysis.importance) values.push_back(head.value);
      for (const MeanAttribution& share : analysis.attribution) values.push_back(share.logit);
      for (const LensLayer& layer : analysis.lens) values.push_back(layer.loss);
      const Patching patching = analysis.patching.value_or(Patching{});
      for (const HeadValue& head : patching.heads) values.push_back(head.value);
      for (const PathRecovery& path : patching.paths) values.push_back(path.recovery);
      CHECK(analysis.skipped.empty());
      return tensor({std::ssize(values)}, values);
    };
    CHECK(relative_error(figures(padded_batch(batch), padded_batch(corrupted).tokens),
                         figures(batch, corrupted.tokens)) < 1e-5);
  }
}

TEST_CASE("extras reach the model through every tool, and a rectangular site gets what applies to it") {
  MemoryModel model;
  const ModelView view(model, small_config());
  REQUIRE(head_counts(view) == std::vector<Index>{3, 2});
  CHECK(view.sites()[1].cross);
  const Batch batch = MemoryModel::batch(1);
  CHECK(evaluate(view, {batch}).loss == near(cross_entropy(model.run(batch), batch.targets).item()));

  // The two inputs differ only in their memory, which only the second layer reads.
  Batch corrupted = batch;
  corrupted.extras = MemoryModel::batch(2).extras;
  Patcher patcher(view, batch, corrupted);
  CHECK(patcher.recovery({{"cross.hook_z"}}) == near(1));
  CHECK(patcher.recovery({{"block.attn.hook_z"}}) == near(0));

  model.cross.w_q(0).fill(0);
  const Analysis analysis = analyze(view, {.parts = every_part});
  CHECK(analysis.probe == "the model's example");
  CHECK(analysis.effects.size() == 5);
  CHECK(analysis.heads.at(3).score("uniform") == near(1));
  CHECK(analysis.heads.at(4).score("uniform") < 0.9);
  CHECK_FALSE(analysis.heads.at(4).find("shift")->value.has_value());
  CHECK(skips(analysis, "No score but `uniform` for layer 1"));
  CHECK(skips(analysis, "No circuit: it runs made-up tokens"));
  CHECK(attention_patterns(view, batch, {{1, 0}}).at(0).pattern.shape() == Shape{11, 4});

  const ModelView no_example(model, small_config(), {.run = model.parts().run});
  CHECK(contains(input_error([&] { score_heads(no_example); }), "give its view an example"));
}

TEST_CASE("a sample of validation data keeps the padding and the extras") {
  const auto fill = [](Index index, Sequence row) {
    row.present[0] = index == 1 ? 0 : 1;
    row.targets[3] = 1;
    row.extra<float>("weight")[0] = static_cast<float>(index);
  };
  const Task task(
      {.vocabulary = 2, .context = 8, .validation_rows = 3, .extras = {{"weight", {1}}}},
      [&](Random&, Sequence row) { fill(0, row); }, fill);
  const Probe probe = validation_probe(task);
  REQUIRE(probe.batches.size() == 1);
  CHECK(same_bits(probe.batches[0].padding, task.validation(3).padding));
  CHECK(same_bits(probe.batches[0].extra("weight"), task.validation(3).extra("weight")));
}

TEST_CASE("a model without attention is evaluated, and every other part is named") {
  BigramModel model(small_config());
  const Batch batch = random_batch(small_config());
  const Analysis analysis = analyze({model, small_config()}, {.parts = every_part, .validation = {batch}});
  CHECK(analysis.evaluation.value_or(Evaluation{}).loss ==
        near(cross_entropy(model(batch.tokens), batch.targets).item()));
  for (const char* part : {"scores", "copying scores", "circuit", "composition", "logit lens",
                           "effects of ablation", "importance", "logit attribution", "patching"}) {
    CHECK_MESSAGE(skips(analysis, std::string("No ") + part), part);
  }
}

TEST_CASE("a dump has every visit and the padding, and keeps a hook apart from the logits") {
  const ScratchFolder folder;
  const Batch batch = padded_batch(random_batch(small_config()));
  LoopedModel looped;
  dump_activations({looped, small_config()}, {batch, random_batch(small_config())}, folder / "looped.h5",
                   {"loop.hook_resid_post"});
  const Hdf5Reader dump(folder / "looped.h5");
  CHECK(same_bits(dump.read("padding"), batch.padding));
  const Tensor logits = looped(batch.tokens, {.padding = batch.padding});
  CHECK(relative_error(dump.read("logits"), logits) < 1e-5);
  CHECK(relative_error(looped.output(looped.norm(dump.read("loop.hook_resid_post@1"))), logits) < 1e-5);

  BigramModel bigram(small_config());
  dump_activations({bigram, small_config()}, batch.tokens, folder / "bigram.h5");
  CHECK(Hdf5Reader(folder / "bigram.h5").names() == std::vector<std::string>{"logits", "logits@0", "tokens"});
}

TEST_CASE("a subclass is evaluated through its own forward, a few rows at a time") {
  TransformerConfig config = small_config();
  CappedTransformer model(config);
  const Batch batch = random_batch(config);
  const Analysis analysis = analyze(model, {.parts = every_part, .validation = {batch}});
  CHECK(analysis.evaluation.value_or(Evaluation{}).loss ==
        near(cross_entropy(model(batch.tokens), batch.targets).item()));
  CHECK(skips(analysis, "No logit lens: the model's logits are not the readout"));
  CHECK(skips(analysis, "No logit attribution: the model's logits are not the readout"));
  CHECK(contains(input_error([&] { attribute_logits(model, batch); }), "not the readout"));
  model.attention(1)->w_o(2).fill(0);
  CHECK(ablate_each_head(model, {batch}).at(0).loss != near(evaluate(model, {batch}).loss));
  CHECK(ablate_each_head(model, {batch}).at(5).loss == near(evaluate(model, {batch}).loss));

  config.vocab = 300'000;  // two rows make as many logits as are held at once
  config.d_model = 6;
  config.tied = true;
  CappedTransformer large(config);
  const Batch rows = random_batch(config);
  const Evaluation result = evaluate(large, {rows});
  CHECK(large.most_rows == 2);
  const Tensor losses = cross_entropy_per_target(large(rows.tokens), rows.targets);
  CHECK(result.loss == near(sum(losses).item() / 50, 1e-6));
  CHECK(result.loss_by_position.at(7).value_or(0) == near(mean(select(losses, 1, 7)).item(), 1e-6));
}

TEST_CASE("every module keeps its mode through every tool") {
  TransformerConfig config = small_config();
  config.dropout = 0.5;
  Transformer stock(config);
  LoopedModel looped;
  for (const ModelView& view : {ModelView(stock), ModelView(looped, config)}) {
    for (const bool training : {true, false}) {
      Module& module = view.module();
      module.train(training);
      module.find(module.find("loop") != nullptr ? "loop" : "blocks.0")->train(!training);
      const auto modes = [&] {
        std::vector<bool> all = {module.training()};
        for (const std::string& name : module.module_names()) all.push_back(module.find(name)->training());
        return all;
      };
      const std::vector<bool> before = modes();
      score_heads(view);
      analyze(view, {.parts = every_part, .probes = {.sequences = 1}});
      record_activations(view, random_batch(config).tokens, {"*"});
      attention_patterns(view, {1, 2, 3});
      CHECK_THROWS_AS(evaluate(view, {{full({1, 3}, 99, DType::i32), zeros({1, 3}, DType::i32)}}),
                      InputError);
      CHECK(modes() == before);
    }
  }
}

TEST_CASE("four threads that analyse one model all get its results") {
  TransformerConfig config = small_config();
  config.dropout = 0.5;
  Transformer model(config);
  const Batch batch = random_batch(config);
  const auto results = [&](Index head) {
    std::string text = to_json(analyze(model, {.probes = {.sequences = 1}, .ablate = {{0, head % 3}}}));
    for (const HeadEffect& effect : ablate_each_head(model, {batch})) text += std::to_string(effect.loss);
    return text + to_json(evaluate(model, {batch})) + to_json(score_heads(model));
  };
  std::vector<std::future<std::string>> threads;
  threads.reserve(4);
  for (Index i = 0; i < 4; ++i) threads.push_back(std::async(std::launch::async, results, i));
  for (const std::future<std::string>& thread : threads) thread.wait();
  for (Index i = 0; i < 4; ++i) CHECK(threads[i].get() == results(i));
  CHECK(model.training());
}

TEST_CASE("two threads cannot ablate one model at once") {
  Transformer model(small_config());
  const auto ablate_elsewhere = [&] {
    return std::async(std::launch::async,
                      [&] { return input_error([&] {
                              const Ablation other(model, {{1, 0}});
                            }); })
        .get();
  };
  {
    const Ablation mine(model, {{0, 0}});
    CHECK(contains(ablate_elsewhere(), "another thread is ablating"));
  }
  CHECK(ablate_elsewhere() == "no InputError");
}

}  // namespace
}  // namespace headlight::testing
