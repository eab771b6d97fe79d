#include <headlight/autograd/ops.h>
#include <headlight/data/hdf5.h>
#include <headlight/train/task.h>

#include "runs.h"

namespace headlight::testing {
namespace {

fs::path fixtures() { return fs::path(HEADLIGHT_TESTS_DIR) / "train/format-1"; }

TEST_CASE("a saved model loads with the same bits, still tied, with its tokenizer") {
  const ScratchFolder scratch;
  Transformer model(
      {.vocab = 3, .d_model = 8, .heads = 2, .d_ff = 0, .tied = true, .positions = Positions::learned}, 7);
  save_model(scratch / "model.h5", model, Tokenizer::characters("añb"), 1);
  const LoadedModel loaded = load_model(scratch / "model.h5");
  CHECK(loaded.transformer->config() == model.config());
  CHECK(same_weights(*loaded.transformer, model));
  CHECK(loaded.transformer->output_matrix().is(loaded.transformer->embedding_matrix()));
  CHECK_FALSE(loaded.transformer->training());
  CHECK(loaded.require_tokenizer().encode("ña") == std::vector<Token>{2, 0});
  CHECK(loaded.bos == 1);
  CHECK_FALSE(loaded.run);
  CHECK(load_model_settings(scratch.path()).model == model.config());
  CHECK(refuses([&] { training_task(loaded); }, {"--data"}));
}

TEST_CASE("a model that cannot be loaded is refused with the cause") {
  const ScratchFolder scratch;
  const auto refused = [&](const std::string& config, std::initializer_list<std::string> words) {
    Hdf5Writer out(scratch / "bad.h5");
    out.set_attribute("format_version", 1);
    out.write_text("config", config);
    out.write("parameters/embed.weight", zeros({2, 2}));
    out.commit();
    return refuses([&] { load_model(scratch / "bad.h5"); }, words);
  };
  CHECK(refused(R"({"attention": "nobody's"})", {"bad.h5", "nobody's"}));
  CHECK(refused(R"({"layers": 16384, "d_model": 1048576})", {"memory"}));
  CHECK(refused(R"({"vocab": 0})", {"vocab"}));
  CHECK(refused("{}", {"holds 1 parameters"}));

  Transformer diverged(tiny_config().model);
  Tensor weights = diverged.embedding_matrix();
  weights.assign(weights * 0 / 0.0);
  save_model(scratch / "nan.h5", diverged);
  CHECK(refuses([&] { load_model(scratch / "nan.h5"); }, {"nan.h5", "embed.weight is not finite"}));

  write_file(scratch / "text.h5", "not HDF5");
  CHECK(refuses([&] { load_model(scratch / "text.h5"); }, {"text.h5"}));
  CHECK(refuses([&] { load_model(scratch / "missing"); }, {"missing"}));
}

TEST_CASE("no flipped bit in a checkpoint loads as other weights or settings") {
  const ScratchFolder scratch;
  const fs::path original = fixtures() / "run/checkpoints/step-000002.h5";
  const LoadedModel good = load_model(original);
  const std::string bytes = read_file(original);
  Random random(1);
  int refusals = 0;
  for (int trial = 0; trial < 150; ++trial) {
    std::string damaged = bytes;
    damaged[random.below(std::ssize(bytes))] ^= static_cast<char>(1 << random.below(8));
    write_file(scratch / "flipped.h5", damaged);
    try {
      const LoadedModel loaded = load_model(scratch / "flipped.h5");
      CHECK(same_weights(*loaded.transformer, *good.transformer));
      CHECK(loaded.run == good.run);
      CHECK(loaded.step == good.step);
    } catch (const InputError&) {
      ++refusals;
    }
  }
  CHECK(refusals > 0);
}

// The files in format-1/ were written by release 0.1.0. Every later release must pass this with them
// unchanged.
TEST_CASE("a run folder of format version 1 opens, evaluates as it logged, and resumes") {
  const ScratchFolder scratch;
  const fs::path run = scratch / "run";
  fs::copy(fixtures() / "run", run, fs::copy_options::recursive);
  const TrainingHistory history = read_history(run);
  REQUIRE(history.val_loss.size() == 3);
  CHECK(history.probes.back().heads.size() == 2);
  CHECK(history.patterns.snapshots().size() == 3);

  LoadedModel model = load_model(run);
  CHECK(model.step == 4);
  const std::string data = fixtures() / "text.txt";
  const std::vector<SettingChange> moved_data = {{"data", data}};
  Run finished = Run::resume(run, {.quiet = true}, moved_data);
  CHECK(evaluate(*model.transformer, finished.task()).loss ==
        doctest::Approx(history.val_loss.back().loss).epsilon(1e-5));

  const fs::path earlier = scratch / "earlier";
  fs::copy(fixtures() / "run", earlier, fs::copy_options::recursive);
  fs::remove(earlier / "checkpoints/step-000004.h5");
  Run::resume(earlier, {.quiet = true}, moved_data).train();
  const LoadedModel repeated = load_model(earlier);
  for (const NamedTensor& parameter : model.transformer->named_parameters()) {
    CHECK(relative_error(repeated.transformer->parameter(parameter.name), parameter.tensor) < 1e-4);
  }
}

}  // namespace
}  // namespace headlight::testing
