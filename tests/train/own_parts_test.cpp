#include "train/own_parts.h"

#include <headlight/autograd/grad.h>
#include <headlight/autograd/host.h>
#include <headlight/autograd/tape.h>
#include <headlight/data/tasks.h>
#include <headlight/nn/attention.h>
#include <headlight/optim/muon.h>

#include <doctest/doctest.h>

#include "train/runs.h"

using namespace headlight;
using namespace headlight::testing;

namespace {

std::string warnings_of(const std::function<void()>& work) {
  std::string all;
  const HostScope host({.message = [&](const Message& message) {
    if (message.kind == Message::Kind::warning) all += message.text + '\n';
  }});
  work();
  return all;
}

InputError refusal_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const InputError& error) {
    return error;
  }
  return InputError("nothing was refused");
}

double largest_change(const Module& first, const Module& second, const std::string& prefix = "") {
  double largest = 0;
  for (const auto& [name, parameter] : first.named_parameters()) {
    if (name.starts_with(prefix))
      largest = std::max(largest, max(abs(parameter - second.parameter(name))).item());
  }
  return largest;
}

std::vector<LogLine> lines_of(const fs::path& run) { return parse_log(read_file(run / "log.jsonl")); }

struct OwnRun {
  OwnRun() { register_own_parts(); }
  ScratchFolder scratch;
  RunConfig config = own_config();
  RunOptions options = own_options();
};

}  // namespace

TEST_CASE_FIXTURE(OwnRun,
                  "a run with a user's layer, objective, optimizer and groups resumes to the same bits") {
  CHECK(warnings_of([&] { Run(scratch / "whole", config, options).train(); }) == "");
  config.steps = 4;
  Run(scratch / "parts", config, options).train();
  Run::resume(scratch / "parts", options, {{"steps", "8"}}).train();
  CHECK(same_weights(scratch / "whole", scratch / "parts"));
  CHECK(same_log(scratch / "whole", scratch / "parts"));
  const std::vector<NamedTensor> buffers = load_model(scratch / "parts").module().named_buffers();
  REQUIRE(buffers.size() == 2);
  CHECK(buffers[1].name == "blocks.1.mlp.passes");
  CHECK(buffers[1].tensor.item() == 8);
}

TEST_CASE_FIXTURE(OwnRun,
                  "a run doesn't resume without the parts that it was trained with, and a fork says so") {
  Run(scratch / "run", config, options).train();
  for (int part = 0; part < 3; ++part) {
    RunOptions other = options;
    if (part == 0) other.step.optimizer = nullptr;
    if (part == 1) other.step.groups[0].lr = 0.2;
    if (part == 2) other.step = {.optimizer = other.step.optimizer, .groups = other.step.groups};
    CHECK(contains(refusal_of([&] { Run::resume(scratch / "run", other); }).what(),
                   "use the program that began it"));
  }
  RunConfig fork = fork_config(scratch / "run");
  fork.steps = 9;
  options.step = {};
  const std::string warnings = warnings_of([&] { Run(scratch / "fork", fork, options).train(); });
  CHECK(contains(warnings, "and the fork has the standard step"));
  CHECK(contains(warnings, "starts with no state"));
}

TEST_CASE_FIXTURE(OwnRun, "terms, logged values and metrics reach the log, the history and callbacks") {
  std::vector<double> seen;
  options.callbacks = {[&](const Progress& progress) {
    CHECK(progress.model->has_hook("hook_embed"));
    seen.push_back(progress.values.at("opening"));
  }};
  const RunResult result = Run(scratch / "run", config, options).train();
  const std::vector<LogLine> lines = lines_of(scratch / "run");
  CHECK(lines[1].values.at("opening") == doctest::Approx(seen.at(0)));
  CHECK(seen[0] == doctest::Approx(2 * 0.5 * 0.25).epsilon(0.05));  // two layers whose gates start half open
  CHECK(lines[1].values.at("input_size") ==
        doctest::Approx(0.8).epsilon(0.1));  // a mean over layers, after a norm
  CHECK_FALSE(lines[1].values.contains("mean_weight"));

  const Batch validation = weighted_task().validation(8);
  CHECK(result.last_probe.values.at("mean_weight") ==
        doctest::Approx(mean(validation.extra("weight")).item()));
  const LoadedModel model = load_model(scratch / "run");
  const double objective =
      options.step.objective(model.module(), validation, {config, 8, *model.transformer}).item();
  CHECK(result.last_probe.values.at("val_objective") == doctest::Approx(objective));
  CHECK(read_history(scratch / "run").values.at("mean_weight").size() == 3);
  CHECK(contains(read_file(scratch / "run/report.html"), "input_size"));
}

TEST_CASE_FIXTURE(OwnRun,
                  "micro-batches give the whole batch's weights and values, and the term has an effect") {
  const auto trained = [&](const std::string& name) {
    CHECK(warnings_of([&] { Run(scratch / name, config, options).train(); }) == "");
    return load_model(scratch / name);
  };
  const LoadedModel whole = trained("whole");
  for (const Index rows : {1, 2}) {
    config.micro_batch = rows;
    const std::string name = std::to_string(rows);
    CHECK(largest_change(whole.module(), trained(name).module()) < 1e-5);
    for (const char* value : {"opening", "total_opening", "input_size"})
      CHECK(lines_of(scratch / name).back().values.at(value) ==
            doctest::Approx(lines_of(scratch / "whole").back().values.at(value)));
  }
  CHECK(lines_of(scratch / "2").back().values.at("in_pairs") == doctest::Approx(7));
  set_setting(config, "gate_penalty", "0");
  CHECK(largest_change(whole.module(), trained("no term").module()) > 1e-3);
}

TEST_CASE_FIXTURE(OwnRun,
                  "a declared setting is stored with its default, and has its type and key in errors") {
  Run(scratch / "run", config, options).train();
  CHECK(contains(read_file(scratch / "run/config.json"), R"("own_settings": {"gate_penalty":0.5})"));
  CHECK_FALSE(contains(to_json(RunConfig()), "gate_penalty"));
  register_feed_forward<NoisyGate>("noisy_gate", {{"gate_penalty", 2.0, ""}});
  CHECK(load_model(scratch / "run").config().setting<double>("gate_penalty") == 0.5);
  CHECK(refusal_of([&] {
          Run::resume(scratch / "run", options, {{"gate_penalty", "2"}});
        }).setting() == "gate_penalty");

  CHECK(parse_config(R"({"gate_penalty": 3})").model.setting<double>("gate_penalty") == 3);
  CHECK(refusal_of([] { parse_config(R"({"gate_penalty": "high"})"); }).setting() == "gate_penalty");
  CHECK(refusal_of([&] { config.model.setting<Index>("gate_penalty"); }).setting() == "gate_penalty");
  CHECK(contains(to_json(parse_config(R"({"own_settings": {"another_programs": true}})")),
                 R"("another_programs":true)"));
  CHECK(contains(refusal_of([] { declare_settings({{"Top K", 1, ""}}); }).what(), "cannot name a setting"));
  CHECK(contains(refusal_of([] { declare_settings({{"gate_penalty", 9.0, ""}}); }).what(), "declared twice"));

  RunConfig slip = tiny_config();
  slip.model.own_settings["gate_penalti"] = 1.0;
  CHECK(contains(refusal_of([&] { Run(scratch / "slip", slip); }).what(), "did you mean gate_penalty?"));
  slip.model.own_settings = {{"gate_penalty", 1.0}};
  CHECK(contains(warnings_of([&] { Run(scratch / "unused", slip); }), "gate_penalty has no effect"));
}

TEST_CASE_FIXTURE(OwnRun, "frozen names and groups reach just their parameters") {
  config.freeze = "embed, blocks.*.ln2, 1.0";
  options.step.groups.push_back({.names = "blocks.0.mlp.gate.weight", .lr = 0});
  Run run(scratch / "run", config, options);
  const Transformer initial(run.config().model, config.seed);
  run.train();
  for (const char* held : {"embed", "blocks.0.ln2", "blocks.1.ln2", "blocks.0.mlp.gate"})
    CHECK(largest_change(initial, run.model(), held) == 0);
  for (const char* moved : {"unembed", "blocks.0.ln1", "blocks.1.mlp.gate", "blocks.1.attn"})
    CHECK(largest_change(initial, run.model(), moved) > 0);
  CHECK(same_bits(contiguous(initial.attention(1)->w_q(0)), contiguous(run.model().attention(1)->w_q(0))));

  config.freeze = "embedding";
  const InputError error = refusal_of([&] { Run(scratch / "slip", config, options); });
  CHECK(error.setting() == "freeze");
  CHECK(contains(error.what(), "embed.weight"));
  config.freeze = "*";
  CHECK(
      contains(refusal_of([&] { Run(scratch / "slip", config, options); }).what(), "no parameter to train"));
}

TEST_CASE_FIXTURE(OwnRun, "a model that is no Transformer trains, resumes, forks and loads") {
  config = tiny_config();
  config.model.architecture = "one_block_twice";
  config.optimizer = OptimizerKind::muon;
  const RunResult result = train_quietly(scratch / "whole", config);
  CHECK(result.analysis.heads.size() == 4);  // two heads, each run twice
  config.steps = 4;
  train_quietly(scratch / "parts", config);
  RunConfig fork = fork_config(scratch / "parts");
  fork.steps = 12;
  train_quietly(scratch / "fork", fork);
  Run resumed = Run::resume(scratch / "parts", {.quiet = true}, {{"steps", "12"}});
  resumed.train();

  const LoadedModel whole = load_model(scratch / "whole");
  CHECK(same_weights(whole.module(), resumed.module()));
  CHECK(same_weights(whole.module(), load_model(scratch / "fork").module()));
  CHECK(refusal_of([&] { resumed.model(); }).setting() == "architecture");
  save_model(scratch / "saved.h5", whole.module(), whole.config());
  CHECK(same_weights(whole.module(), load_model(scratch / "saved.h5").module()));
}

TEST_CASE_FIXTURE(OwnRun, "an objective needs no targets, may take gradients, and must give one number") {
  const Task task({.name = "unlabelled", .vocabulary = 20, .context = 12, .validation_rows = 8},
                  [](Random& random, Sequence row) {
                    for (Token& token : row.tokens) token = static_cast<Token>(random.below(20));
                  });
  const auto sensitivity = [](SequenceLayer& model, const Batch& rows) {
    const Tensor slope =
        grad(mean(tanh(model(rows.tokens))), {model.parameter("embed.weight")}, {.record = true})[0];
    return sum(slope * slope);
  };
  const RunResult result =
      Run(scratch / "run", tiny_config(), {.task = task, .quiet = true, .step = {.objective = sensitivity}})
          .train();
  CHECK(result.finished);
  CHECK(result.last_probe.val_loss < lines_of(scratch / "run").front().val_loss);
  CHECK_FALSE(result.last_probe.val_accuracy);

  const auto logits = [](SequenceLayer& model, const Batch& rows) { return model(rows.tokens); };
  CHECK(
      contains(refusal_of([&] {
                 Run(scratch / "slip", tiny_config(), {.quiet = true, .step = {.objective = logits}}).train();
               }).what(),
               "the mean loss of its rows"));
}

TEST_CASE("a run warns of weights that it would not train or save") {
  class Careless : public Layer {
   public:
    explicit Careless(const std::string& slip)
        : weight_(slip == "replaced" || slip == "none" ? add_parameter("weight", randn({16})) : randn({16})) {
      if (slip == "replaced") weight_ = randn({16});
      if (slip == "unregistered") weight_ = ones({16}).set_requires_grad();
    }
    Tensor forward(const Tensor& x) override { return x * weight_; }

   private:
    Tensor weight_;
  };
  const auto warnings = [](const std::string& slip) {
    register_feed_forward(
        "careless", [slip](const TransformerConfig& /*config*/) { return std::make_unique<Careless>(slip); });
    RunConfig config = tiny_config();
    config.model.feed_forward = "careless";
    const ScratchFolder scratch;
    return warnings_of([&] { Run(scratch / "run", config); });
  };
  CHECK(warnings("none") == "");
  CHECK(contains(warnings("unregistered"), "a weight of shape [16] is not registered"));
  CHECK(contains(warnings("constant"), "other results once it is saved and loaded"));
  CHECK(contains(warnings("replaced"), "did not use blocks.0.mlp.weight, blocks.1.mlp.weight"));
}

TEST_CASE_FIXTURE(OwnRun, "a run that cuts its batch warns of a loss that depends on the cut") {
  register_feed_forward("sum as a mean", [](const Tensor& x) {
    add_loss("size", sum(x * x));
    return x;
  });
  const auto warnings = [&] { return warnings_of([&] { Run(scratch / "run", config, options); }); };
  options.step.groups.clear();
  options.overwrite = true;
  config.model.feed_forward = "sum as a mean";
  CHECK(warnings() == "");
  config.micro_batch = 2;
  CHECK(warnings().starts_with("the extra loss terms depend on how the batch is cut"));
  config.model.feed_forward = "";
  options.step.objective = [](SequenceLayer& model, const Batch& rows) {
    return sum(abs(model(rows.tokens)));
  };
  CHECK(warnings().starts_with("the loss depends on how the batch is cut"));
}

TEST_CASE_FIXTURE(OwnRun, "a run warns of settings that reach nothing") {
  register_attention("identity", [](const Tensor& x, const AttentionInputs& /*inputs*/) { return x; });
  const auto warnings = [&](const std::vector<SettingChange>& changes) {
    RunConfig changed = tiny_config();
    for (const SettingChange& change : changes) set_setting(changed, change.key, change.value);
    return warnings_of([&] { Run(scratch / "run", changed, {.overwrite = true}); });
  };
  CHECK(warnings({{"d_value", "3"},
                  {"sliding_window", "2"},
                  {"full_layers", "1"},
                  {"qk_norm", "true"},
                  {"learned_sink", "true"},
                  {"score_cap", "50"},
                  {"rotary_scale", "8"},
                  {"attention_output_init", "0"}}) == "");
  CHECK(warnings({{"attention", "identity"}, {"qk_norm", "true"}}) ==
        "qk_norm = true has no effect on this model\n");
  CHECK(contains(warnings({{"full_layers", "1"}}), "full_layers = 1 has no effect"));
  CHECK(
      contains(warnings({{"architecture", "one_block_twice"}, {"sliding_window", "2"}, {"full_layers", "1"}}),
               "sliding_window = 2 has no effect"));
  config.optimizer = OptimizerKind::sgd;
  CHECK(contains(warnings_of([&] { Run(scratch / "own", config, options); }), "an optimizer of its own"));
}

TEST_CASE_FIXTURE(OwnRun, "training holds a looped head in all its runs or in none") {
  config = tiny_config();
  config.model.architecture = "one_block_twice";
  config.ablate = "1.0";
  CHECK(contains(refusal_of([&] { Run(scratch / "run", config); }).what(),
                 "heads 1.0 and 0.0 have the same weights"));
  config.ablate = "0.0,1.0";
  train_quietly(scratch / "run", config);
  const Tensor output = load_model(scratch / "run").module().parameter("loop.attn.out.weight");
  CHECK(max(abs(slice(output, 1, 0, 8))).item() == 0);
  CHECK(max(abs(slice(output, 1, 8, 16))).item() > 0);
}

TEST_CASE("a forward function is enough to register a layer") {
  register_feed_forward("nothing", [](const Tensor& x) { return x * 0; });
  register_attention("nothing", [](const Tensor& x, const AttentionInputs& /*inputs*/) { return x * 0; });
  Transformer model({.attention = "nothing", .feed_forward = "nothing"});
  const Tensor tokens = tensor({1, 3}, std::vector<Token>{4, 1, 2});
  CHECK(same_bits(model.residual(tokens), embedding(model.embedding_matrix(), tokens)));
}

TEST_CASE("a part that the user put in evaluation mode stays so through a run") {
  const ScratchFolder scratch;
  Run run(scratch / "run", tiny_config(), {.quiet = true});
  run.model().block(0).eval();
  run.train();
  CHECK_FALSE(run.model().block(0).training());
  CHECK(run.model().block(1).training());
}

TEST_CASE_FIXTURE(OwnRun, "a term that nothing collects is a warning in training, and not in an analysis") {
  Transformer model(config.model);
  const auto pass = [&] {
    const Tape tape;
    model(zeros({1, 3}, DType::i32));
  };
  CHECK(warnings_of([&] { head_importance(model, {induction_task().batch(0, 0, 1)}); }) == "");
  CHECK(contains(warnings_of(pass), "nothing collects the loss term \"opening\""));
  const LossTerms terms;
  CHECK(contains(refusal_of([] { add_loss("wide", ones({2})); }).what(), "take its mean"));
}

TEST_CASE("a parameter's declared kind decides its decay, and Muon takes a stack one matrix at a time") {
  Tensor gain = ones({4, 1}).set_requires_grad();
  CHECK(decay_matrices_only({gain})[0].parameters.size() == 1);
  set_parameter_kind(gain, ParameterKind::gain);
  CHECK(decay_matrices_only({gain})[1].parameters.size() == 1);

  const RandomScope seeded(1);
  Tensor stack = randn({2, 6, 4}).set_requires_grad();
  stack.set_grad(randn({2, 6, 4}));
  CHECK_THROWS_AS(Muon({stack}, {}, {}, {}), InputError);
  set_parameter_kind(stack, ParameterKind::matrix);
  std::vector<Tensor> apart;
  for (const Index i : {0, 1}) {
    apart.push_back(clone(select(detach(stack), 0, i)).set_requires_grad());
    apart.back().set_grad(clone(select(stack.grad(), 0, i)));
  }
  const Tensor before = clone(detach(stack));
  Muon({stack}, {}, {}, {}).step();
  Muon(apart, {}, {}, {}).step();
  CHECK_FALSE(same_bits(stack, before));
  for (const Index i : {0, 1}) CHECK(same_bits(select(stack, 0, i), apart[i]));
}

TEST_CASE("a run's Muon and decay go by the declared kinds") {
  class Kinds : public Layer {
   public:
    explicit Kinds(const TransformerConfig& /*config*/) {}
    Tensor forward(const Tensor& x) override { return x + 0 * (sum(gain_) + sum(experts_) + sum(table_)); }

   private:
    Tensor gain_ = add_parameter("gain", ones({16, 1}), ParameterKind::gain);
    Tensor experts_ = add_parameter("experts", ones({2, 16, 16}), ParameterKind::matrix);
    Tensor table_ = add_parameter("table", ones({3, 16}), ParameterKind::embedding);
  };
  register_feed_forward<Kinds>("kinds");
  RunConfig config = tiny_config();
  config.model.feed_forward = "kinds";
  config.optimizer = OptimizerKind::muon;
  config.warmup = 0;
  config.weight_decay = 1;
  Transformer model(config.model);
  TrainingStep(model, config)(induction_task({20, 12}).batch(0, 0, 2), 0);
  // With no gradient, each shrinks by the rate of the optimizer that has it.
  CHECK(mean(model.parameter("blocks.0.mlp.gain")).item() == 1);
  CHECK(mean(model.parameter("blocks.0.mlp.experts")).item() == doctest::Approx(1 - config.muon_lr));
  CHECK(mean(model.parameter("blocks.0.mlp.table")).item() == doctest::Approx(1 - config.lr));
}
