#include <headlight/autograd/ops.h>
#include <headlight/data/hdf5.h>
#include <headlight/nn/attention.h>
#include <headlight/nn/registry.h>
#include <headlight/train/report.h>
#include <headlight/train/run/detail/run_circuit.h>
#include <headlight/train/task.h>

#include <csignal>
#include <tuple>

#include "runs.h"

namespace headlight::testing {
namespace {

using Names = std::vector<std::string>;

RunOptions interrupting_at(Index step, int signal) {
  const Callback interrupt = [=](const Progress& progress) {
    if (progress.step == step) REQUIRE(std::raise(signal) == 0);
  };
  return {.callbacks = {interrupt}, .quiet = true};
}

RunResult resume_quietly(const fs::path& folder, const std::vector<SettingChange>& changes = {}) {
  return Run::resume(folder, {.quiet = true}, changes).train();
}

TEST_CASE("a run leaves its settings, log, checkpoints, model and report") {
  const ScratchFolder scratch;
  const fs::path folder = scratch / "a räther odd: name";
  const RunResult result = train_quietly(folder, tiny_text_config(scratch / "text.txt"));
  CHECK(result.finished);
  CHECK(file_names(folder) ==
        Names{".lock", "checkpoints", "config.json", "log.jsonl", "model.h5", "patterns.h5", "report.html"});

  const std::vector<LogLine> log = parse_log(read_file(folder / "log.jsonl"));
  REQUIRE(log.size() == 13);
  for (const LogLine& line : log) {
    CHECK(line.val_loss.has_value() == (line.step % 4 == 0));
    CHECK(line.heads.size() == (line.step % 4 == 0 ? 4 : 0));
  }
  CHECK(read_history(folder).patterns.snapshots().size() == 4);

  const LoadedModel model = load_model(folder);
  CHECK(model.step == 12);
  CHECK(model.run == read_config(folder / "config.json"));
  CHECK(model.require_tokenizer().size() == model.transformer->config().vocab);
  CHECK(evaluate(*model.transformer, training_task(model)).loss ==
        doctest::Approx(log.back().val_loss.value_or(0)));

  train_quietly(scratch / "again", read_config(folder / "config.json"));
  CHECK(read_file(scratch / "again/model.h5") == read_file(folder / "model.h5"));
}

TEST_CASE("the preset tiny finds the induction circuit, and reports it alike at any thread count") {
  const RestoreRuntime restore;
  const ScratchFolder scratch;
  set_threads(1);
  const RunResult result = train_quietly(scratch / "one/run", preset("tiny"));
  CHECK_FALSE(heads_with_role(result.analysis.heads, "shift").empty());
  CHECK_FALSE(heads_with_role(result.analysis.heads, "induction").empty());
  CHECK(result.last_probe.val_accuracy.value_or(0) >= 0.97);

  set_threads(2);
  train_quietly(scratch / "two/run", preset("tiny"));
  CHECK(read_file(scratch / "two/run/report.html") == read_file(scratch / "one/run/report.html"));

  // The report's circuit ends as it would if it were measured again at the last step.
  const LoadedModel model = load_model(scratch / "one/run");
  const Task task = training_task(model);
  const EdgeCircuit circuit =
      detail::unasked_circuit(*model.transformer, task, model.run_folder, model.step).value_or(EdgeCircuit());
  REQUIRE(circuit.training.size() == 2);
  const PromptPairs pairs = validation_pairs(task, circuit.chosen_on + circuit.tested_on);
  const auto fields = [](const CircuitStep& at) {
    return std::tuple(at.step, at.full, at.empty, at.value, at.faithfulness, at.accuracy, at.scores);
  };
  CHECK(fields(circuit.training.back()) ==
        fields(circuit_at_step(circuit, model.step, *model.transformer, pairs, pair_metric(pairs))));
}

TEST_CASE("a signal saves the run, and it resumes to the same bits and the same log") {
  for (const OptimizerKind optimizer : {OptimizerKind::adamw, OptimizerKind::sgd, OptimizerKind::muon}) {
    const ScratchFolder scratch;
    RunConfig config = tiny_config();
    config.optimizer = optimizer;
    config.decay = Decay::cosine;
    config.ablate = "0.1";
    train_quietly(scratch / "whole", config);

    const RunResult stopped = Run(scratch / "broken", config, interrupting_at(5, SIGINT)).train();
    CHECK_FALSE(stopped.finished);
    CHECK(load_model(scratch / "broken").step == 5);
    CHECK(Run::resume(scratch / "broken", interrupting_at(8, SIGTERM)).train().step == 8);
    CHECK(resume_quietly(scratch / "broken").finished);
    CHECK(read_file(scratch / "whole/model.h5") == read_file(scratch / "broken/model.h5"));
    CHECK(read_file(scratch / "whole/patterns.h5") == read_file(scratch / "broken/patterns.h5"));
    CHECK(same_log(scratch / "whole", scratch / "broken"));
  }
}

TEST_CASE("more steps extend a finished run, and no other setting may change its course") {
  const ScratchFolder scratch;
  RunConfig config = tiny_config();
  train_quietly(scratch / "whole", config);
  config.steps = 4;
  train_quietly(scratch / "short", config);
  CHECK(refuses([&] { resume_quietly(scratch / "short", {{"lr", "0.1"}}); }, {"lr", "--fork"}));
  CHECK(refuses([&] { resume_quietly(scratch / "short", {{"steps", "3"}}); }, {"already at step 4"}));

  Run::resume(scratch / "short", interrupting_at(7, SIGINT), {{"steps", "12"}}).train();
  CHECK(load_model(scratch / "short").step == 7);  // not the model.h5 of step 4
  resume_quietly(scratch / "short");
  resume_quietly(scratch / "short");  // of a finished run: nothing is doubled
  CHECK(same_weights(scratch / "whole", scratch / "short"));
  CHECK(same_log(scratch / "whole", scratch / "short"));

  config.seed = 5;
  write_file(scratch / "short/config.json", to_json(config));
  CHECK(refuses([&] { resume_quietly(scratch / "short"); }, {"seed"}));
}

TEST_CASE("a resume passes over damaged checkpoints and a torn log, and keeps the damaged files") {
  const ScratchFolder scratch;
  train_quietly(scratch / "whole", tiny_config());
  const fs::path run = scratch / "hurt";
  fs::copy(scratch / "whole", run, fs::copy_options::recursive);
  fs::remove(run / "model.h5");
  fs::resize_file(run / "checkpoints/step-000012.h5", 5000);
  std::string bytes = read_file(run / "checkpoints/step-000008.h5");
  const Tensor weights = Hdf5Reader(run / "checkpoints/step-000008.h5").read("parameters/embed.weight");
  const std::size_t place =
      bytes.find(std::string(reinterpret_cast<const char*>(weights.values().data()), 16));
  REQUIRE(place != std::string::npos);
  bytes[place] ^= 1;
  write_file(run / "checkpoints/step-000008.h5", bytes);
  write_file(run / "log.jsonl", read_file(run / "log.jsonl") + std::string("\0\0\n{\"step\":1", 12));

  CHECK(refuses([&] { load_model(run / "checkpoints/step-000008.h5"); }, {"step-000008.h5"}));
  CHECK(load_model(run).step == 4);
  resume_quietly(run);
  CHECK(same_weights(scratch / "whole", run));
  CHECK(same_log(scratch / "whole", run));
  CHECK(read_file(run / "checkpoints/step-000008.h5.damaged") == bytes);
}

TEST_CASE("a resume rebuilds a lost config.json and a damaged model.h5, but never an earlier model") {
  const ScratchFolder scratch;
  train_quietly(scratch.path(), tiny_config());
  const std::string model = read_file(scratch / "model.h5");
  fs::remove(scratch / "checkpoints/step-000012.h5");
  CHECK(refuses([&] { resume_quietly(scratch.path(), {{"steps", "10"}}); }, {"already at step 12"}));
  fs::remove(scratch / "config.json");
  resume_quietly(scratch.path());
  CHECK(read_config(scratch / "config.json") == tiny_config());

  fs::resize_file(scratch / "model.h5", 5000);
  CHECK(refuses([&] { load_model(scratch.path()); }, {"model.h5", "--resume"}));
  resume_quietly(scratch.path());
  CHECK(read_file(scratch / "model.h5") == model);
}

TEST_CASE("a resume that cannot go on changes nothing") {
  const ScratchFolder scratch;
  const fs::path run = scratch / "run";
  Run(run, tiny_text_config(scratch / "text.txt"), interrupting_at(6, SIGINT)).train();
  const std::string log = read_file(run / "log.jsonl");
  const std::string config = read_file(run / "config.json");
  const std::vector<SettingChange> longer = {{"steps", "20"}};

  SUBCASE("changed data") {
    fs::copy(scratch / "text.txt", scratch / "copy.txt");
    for (const char* addition : {"line\n", "Zebra\n"}) {
      write_file(scratch / "text.txt", read_file(scratch / "copy.txt") + addition);
      CHECK(refuses([&] { resume_quietly(run, longer); }, {"text.txt", "not what it was trained on"}));
    }
    fs::copy(run, scratch / "moved", fs::copy_options::recursive);
    CHECK(resume_quietly(scratch / "moved", {{"data", scratch / "copy.txt"}}).finished);
  }
  SUBCASE("no good checkpoint") {
    for (const std::string& name : file_names(run / "checkpoints"))
      fs::resize_file(run / "checkpoints" / name, 100);
    CHECK(refuses([&] { resume_quietly(run, longer); }, {"no checkpoint", "step-000006.h5"}));
  }
  SUBCASE("checkpoints that were moved away") {
    fs::rename(run / "checkpoints", scratch / "elsewhere");
    CHECK(refuses([&] { resume_quietly(run, longer); }, {"log up to step 6", "no checkpoints"}));
  }
  SUBCASE("no step left to measure the final model in") {
    CHECK(refuses([&] { resume_quietly(run, {{"steps", "6"}}); }, {"--steps 7"}));
  }
  SUBCASE("a checkpoint from a later release") {
    Hdf5Writer later(run / "checkpoints/step-000007.h5");
    later.set_attribute("format_version", format_version + 1);
    later.commit();
    CHECK(refuses([&] { resume_quietly(run, longer); }, {"step-000007.h5", "format_version 2"}));
  }
  SUBCASE("another process has the folder") {
    const Run live = Run::resume(run);
    CHECK(refuses([&] { resume_quietly(run, longer); }, {"in use"}));
    CHECK(refuses([&] { Run(run, tiny_config(), {.overwrite = true}); }, {"in use"}));
    CHECK(write_model_report(scratch / "live.html", load_model(run)).heads.size() == 4);
  }
  CHECK(read_file(run / "log.jsonl") == log);
  CHECK(read_file(run / "config.json") == config);
}

TEST_CASE("a new run replaces nothing unasked, and only a run's own files when asked") {
  const ScratchFolder scratch;
  train_quietly(scratch.path(), tiny_config());
  RunConfig config = tiny_config();
  config.steps = 2;
  CHECK(refuses([&] { train_quietly(scratch.path(), config); }, {"already holds a run", "--overwrite"}));

  RunConfig impossible = config;
  impossible.ablate = "7.0";
  CHECK(refuses([&] { Run(scratch.path(), impossible, {.overwrite = true}); }, {"7.0"}));
  const RunConfig own_fork = fork_config(scratch / "checkpoints/step-000004.h5");
  CHECK(refuses([&] { Run(scratch.path(), own_fork, {.overwrite = true}); }, {"starts from"}));
  const fs::path outer = fs::current_path();
  fs::current_path(scratch.path());
  CHECK(refuses([&] { Run(".", fork_config("checkpoints/step-000004.h5"), {.overwrite = true}); },
                {"starts from"}));
  CHECK(refuses([&] { Run(".", {.from = "model.h5"}, {.overwrite = true}); }, {"starts from"}));
  fs::current_path(outer);
  CHECK(load_model(scratch.path()).step == 12);

  fs::create_directory(scratch / "tensorboard");
  const Names mine = {"notes.txt", "checkpoints/step-000004-best.h5", "checkpoints/step-1000.pt",
                      "tensorboard/events.out.tfevents.1.laptop"};
  for (const std::string& name : mine) write_file(scratch.path() / name, "mine");
  write_file(scratch / "checkpoints/step-000008.h5.damaged", "");
  Run(scratch.path(), config, {.overwrite = true, .quiet = true}).train();
  CHECK(file_names(scratch / "checkpoints") ==
        Names{"step-000000.h5", "step-000002.h5", "step-000004-best.h5", "step-1000.pt"});
  for (const std::string& name : mine) CHECK(read_file(scratch.path() / name) == "mine");

  for (const char* name : {"config.json", "model.h5"}) {  // of another program
    const ScratchFolder other;
    write_file(other / name, "{}");
    CHECK(refuses([&] { Run(other.path(), config, {.overwrite = true}); }, {name, "would be replaced"}));
  }
}

TEST_CASE("pruning keeps the first checkpoint, the powers of two and the newest") {
  const ScratchFolder scratch;
  RunConfig config = tiny_config();
  config.steps = 23;
  config.checkpoint_every = 2;
  config.keep_checkpoints = 2;
  train_quietly(scratch.path(), config);
  CHECK(file_names(scratch / "checkpoints") == Names{"step-000000.h5", "step-000002.h5", "step-000004.h5",
                                                     "step-000008.h5", "step-000016.h5", "step-000022.h5",
                                                     "step-000023.h5"});

  resume_quietly(scratch.path(), {{"steps", "30"}, {"checkpoint_every", "7"}});
  CHECK(file_names(scratch / "checkpoints") == Names{"step-000000.h5", "step-000002.h5", "step-000004.h5",
                                                     "step-000008.h5", "step-000016.h5", "step-000028.h5",
                                                     "step-000030.h5"});
}

TEST_CASE("a diverging run stops, and keeps its last good checkpoint") {
  for (const Index bad_step : {6, 8}) {  // the weights of step 8 are checkpointed before they fail
    const ScratchFolder scratch;
    RunConfig config = tiny_config();
    config.probe_every = 0;
    Hook poison;
    Transformer* model = nullptr;
    const Callback diverge = [&](const Progress& progress) {
      if (progress.step == bad_step)
        poison = model->edit("hook_embed", [](const Tensor& x) { return x / 0.0; });
    };
    Run run(scratch.path(), config, {.callbacks = {diverge}, .quiet = true});
    model = &run.model();
    CHECK(refuses<NonFiniteError>([&] { run.train(); },
                                  {"after step " + std::to_string(bad_step), "step-000004.h5"}));
    CHECK(load_model(scratch.path()).step == 4);
    CHECK(read_history(scratch.path()).loss.back().step == bad_step);
  }
}

TEST_CASE("a fork repeats its parent unless a setting differs") {
  const ScratchFolder scratch;
  train_quietly(scratch / "parent", tiny_config());
  RunConfig fork = fork_config(scratch / "parent/checkpoints/step-000004.h5");
  train_quietly(scratch / "same", fork);
  CHECK(same_weights(scratch / "parent", scratch / "same"));
  CHECK(same_log(scratch / "parent", scratch / "same"));

  fork.ablate = "0.0";
  fork.model.dropout = 0;
  train_quietly(scratch / "ablated", fork);
  const TrainingHistory parent = read_history(scratch / "parent");
  const TrainingHistory ablated = read_history(scratch / "ablated");
  CHECK(ablated.loss.at(4).loss == parent.loss.at(4).loss);
  CHECK(ablated.loss.at(5).loss != parent.loss.at(5).loss);
  CHECK(max(abs(load_model(scratch / "ablated").transformer->attention(0)->w_o(0))).item() == 0);

  for (const Index vocab : {10, 30}) {
    fork.model.vocab = vocab;
    CHECK(refuses([&] { train_quietly(scratch / "wider", fork); }, {"vocab is", "shapes"}));
  }
  fork.model.vocab = 0;
  fork.model.d_model = 32;
  CHECK(refuses([&] { train_quietly(scratch / "wider", fork); }, {"shapes"}));
  CHECK(refuses([&] { train_quietly(scratch / "late", fork_config(scratch / "parent")); }, {"--steps"}));
  CHECK(refuses([&] { fork_config(scratch / "parent/model.h5"); }, {"optimizer", "--from"}));
  CHECK_FALSE(fs::exists(scratch / "wider"));
}

TEST_CASE("fine-tuning takes a model's shape, weights and tokenizer") {
  const ScratchFolder scratch;
  train_quietly(scratch / "base", tiny_text_config(scratch / "text.txt"));
  std::string fewer_characters;
  for (int line = 0; line < 100; ++line) fewer_characters += "the line\n";
  write_file(scratch / "other.txt", fewer_characters);

  RunConfig config = preset("fine-tune");
  config.from = scratch / "base";
  config.data = scratch / "other.txt";
  config.model.context = 8;
  config.steps = 2;
  train_quietly(scratch / "tuned", config);
  CHECK(same_weights(scratch / "base", scratch / "tuned/checkpoints/step-000000.h5"));
  const LoadedModel tuned = load_model(scratch / "tuned");
  CHECK(tuned.require_tokenizer().to_json() == load_model(scratch / "base").require_tokenizer().to_json());
  CHECK(tuned.transformer->config().context == 12);
  CHECK(training_task(tuned).info().context == 8);
}

class ScaledKeys : public MultiHeadAttention {
 public:
  explicit ScaledKeys(const TransformerConfig& config) : MultiHeadAttention(config) {
    change_keys([this](const Tensor& keys) { return keys * scale_; });
  }

 private:
  Tensor scale_ = add_parameter("scale", ones({1}));
};

Task two_back_task(Index vocabulary) {
  return {{.name = "two back", .vocabulary = vocabulary, .context = 9, .validation_rows = 8},
          [=](Random& random, Sequence row) {
            for (Token& token : row.tokens) token = static_cast<Token>(random.below(vocabulary));
            for (std::size_t i = 2; i < row.tokens.size(); ++i) row.targets[i] = row.tokens[i - 2];
          }};
}

TEST_CASE("a program's own task, role and layer get the log, checkpoints and report") {
  const ScratchFolder scratch;
  register_attention<ScaledKeys>("scaled keys");
  RunConfig config = tiny_config();
  config.model.attention = "scaled keys";
  RunOptions options{
      .task = two_back_task(17),
      .roles = {{"two_back", [](auto /*tokens*/, Index query, Index key) { return key == query - 2; }}},
      .quiet = true};
  Run(scratch / "whole", config, options).train();
  config.steps = 4;
  Run(scratch / "resumed", config, options).train();
  const RunResult result = Run::resume(scratch / "resumed", options, {{"steps", "12"}}).train();
  CHECK(same_weights(scratch / "whole", scratch / "resumed"));
  CHECK(result.last_probe.heads.at(0).find("two_back") != nullptr);
  CHECK(contains(read_file(scratch / "whole/report.html"), "two_back"));
  CHECK(load_model(scratch / "whole").transformer->parameter("blocks.0.attn.scale").item() != 1);

  CHECK(refuses([&] { resume_quietly(scratch / "whole"); }, {"two back"}));
  options.task = two_back_task(16);
  CHECK(refuses([&] { Run::resume(scratch / "whole", options); }, {"fingerprint"}));
  options.task = Task({.vocabulary = 17, .context = 9}, [](Random&, Sequence) {});
  CHECK(refuses([&] { Run(scratch / "aimless", config, options); }, {"no target"}));
}

}  // namespace
}  // namespace headlight::testing
