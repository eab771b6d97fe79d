#include <doctest/doctest.h>
#include <headlight/autograd/ops.h>
#include <headlight/data/files.h>
#include <headlight/data/hdf5.h>
#include <headlight/data/tasks.h>
#include <headlight/inspect/activations.h>
#include <headlight/report/patterns.h>

#include <algorithm>

#include "support/checks.h"

using namespace headlight;
using testing::ScratchFolder;

namespace {

const TransformerConfig tiny_shape{
    .vocab = 11, .context = 16, .layers = 2, .d_model = 12, .heads = 3, .d_ff = 0};

std::vector<Index> steps_of(const PatternHistory& history) {
  std::vector<Index> steps;
  for (const auto& snapshot : history.snapshots()) steps.push_back(snapshot.step);
  return steps;
}

}  // namespace

TEST_CASE("a snapshot holds every head's pattern to within 0.004") {
  TransformerConfig config = tiny_shape;
  config.init_std = 0.5;  // far from uniform
  Transformer model(config);
  PatternHistory history("five", {3, 1, 4, 1, 5});
  history.record(7, model);

  REQUIRE(history.heads() == all_heads(model));
  const auto& levels = history.snapshots().at(0).levels;
  REQUIRE(levels.size() == 6 * 5 * 5);
  std::size_t cell = 0;
  for (const HeadPattern& head : attention_patterns(model, history.tokens())) {
    for (const float weight : head.pattern.to_vector()) {
      CHECK(std::abs(std::pow(levels[cell++] / 255.0, 2) - weight) < 0.004);
    }
  }
  CHECK(model.training());
}

TEST_CASE("a long run keeps few snapshots, and those of a brief change among them") {
  Transformer model(tiny_shape);
  Tensor weights = model.parameter("blocks.0.attn.qkv.weight");
  PatternHistory history("eight", {3, 1, 4, 1, 5, 9, 2, 6});
  for (Index step = 0; step <= 400; ++step) {
    if (step >= 100 && step < 104) weights.assign(weights * 1.7);
    history.record(step, model);
  }
  const auto steps = steps_of(history);
  CHECK(steps.size() == 48);
  for (const Index kept : {0, 100, 101, 102, 400}) CHECK(std::count(steps.begin(), steps.end(), kept) == 1);
  for (std::size_t i = 1; i < steps.size(); ++i) CHECK(steps[i] - steps[i - 1] < 40);
}

TEST_CASE("a resumed run replaces the snapshots from its step on") {
  Transformer model(tiny_shape);
  PatternHistory history("two", {1, 2});
  for (const Index step : {0, 10, 20, 30, 20}) history.record(step, model);
  CHECK(steps_of(history) == std::vector<Index>{0, 10, 20});
}

TEST_CASE("a task gives the sequence to record on") {
  const PatternHistory repeats(TransformerConfig{}, induction_task());
  const auto& tokens = repeats.tokens();
  REQUIRE(tokens.size() == 21);
  CHECK(tokens[0] == 0);
  CHECK(std::equal(tokens.begin() + 1, tokens.begin() + 11, tokens.begin() + 11));

  const Task markov = markov_task({.context = 16});
  CHECK(PatternHistory(tiny_shape, markov).tokens() == markov.validation(1).tokens.to_vector<Token>());
}

TEST_CASE("a pattern history is saved and loaded whole") {
  const ScratchFolder folder;
  Transformer model(tiny_shape);
  PatternHistory history("three", {1, 2, 3});  // 54 bytes, which do not fill whole words
  history.save(folder / "empty.h5");
  CHECK(PatternHistory::load(folder / "empty.h5").tokens() == history.tokens());
  PatternHistory().save(folder / "none.h5");
  CHECK(PatternHistory::load(folder / "none.h5").tokens().empty());

  history.record(0, model);
  Transformer other(tiny_shape, 1);
  history.record(5'000'000'000, other);
  history.save(folder / "patterns.h5");
  const PatternHistory loaded = PatternHistory::load(folder / "patterns.h5");
  CHECK(loaded.name() == "three");
  CHECK(loaded.heads() == history.heads());
  REQUIRE(steps_of(loaded) == steps_of(history));
  for (const int i : {0, 1}) CHECK(loaded.snapshots()[i].levels == history.snapshots()[i].levels);
}

TEST_CASE("a damaged pattern history is refused") {
  const ScratchFolder folder;
  const auto load_with = [&](std::int64_t version, const Tensor& steps, const Shape& levels) {
    Hdf5Writer out(folder / "patterns.h5");
    out.set_attribute("format_version", version);
    out.set_attribute("name", "two");
    out.write("tokens", zeros({2}, DType::i32));
    out.write("heads", zeros({1, 2}, DType::i32));
    out.write("steps", steps);
    out.write("levels", zeros(levels, DType::i32));
    out.commit();
    return PatternHistory::load(folder / "patterns.h5");
  };
  const Tensor steps = tensor({2}, {0, 50});
  CHECK(load_with(1, steps, {2, 1}).snapshots().size() == 2);
  CHECK_THROWS_AS(load_with(2, steps, {2, 1}), InputError);
  CHECK_THROWS_AS(load_with(1, steps, {1, 1}), InputError);
  CHECK_THROWS_AS(load_with(1, steps, {2, 3}), InputError);
  CHECK_THROWS_AS(load_with(1, tensor({2}, {50, 0}), {2, 1}), InputError);
  write_file(folder / "cut.h5", read_file(folder / "patterns.h5").substr(0, 300));
  CHECK_THROWS_AS(PatternHistory::load(folder / "cut.h5"), InputError);
}
