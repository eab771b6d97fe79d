#include <headlight/autograd/host.h>
#include <headlight/inspect/detail/budget.h>
#include <headlight/inspect/detail/inspecting.h>
#include <headlight/inspect/detail/passes.h>
#include <headlight/inspect/detail/pattern_stream.h>

#include <set>

#include "models.h"
#include "support/checks.h"

namespace headlight::testing {
namespace {

void check_pieces_make_up_patterns(Transformer& model, Index most_cells, bool padded = false) {
  Batch batch = random_batch(model.config());
  if (padded) batch.padding = unsqueeze(arange(5), 1) <= arange(11);
  const detail::Inspecting inspecting(model);
  const Tensor whole = detail::record_hook(model, batch, {"blocks.1.attn.hook_pattern"});
  const Tensor joined = zeros(whole.shape());
  const auto add = [&](std::size_t /*index*/, const detail::PatternPiece& piece) {
    const Tensor& values = piece.values;
    CHECK(values.count() <= most_cells);
    const Tensor rows = slice(joined, 0, piece.first_row, piece.first_row + values.size(0));
    Tensor place =
        slice(slice(rows, 2, piece.first_query, piece.first_query + values.size(2)), 3, 0, values.size(3));
    place.assign(place + values);
  };
  detail::stream_patterns(model, batch, {1}, add, most_cells);
  CHECK(relative_error(joined, whole) < 1e-5);
}

TEST_CASE("the pieces of a pattern make up the whole, even an edited one") {
  for (const bool causal : {true, false}) {
    for (const Positions positions : {Positions::rotary, Positions::learned}) {
      TransformerConfig config = small_config();
      config.causal = causal;
      config.positions = positions;
      config.kv_heads = 1;
      Transformer model(config);
      for (const Index most_cells : {33, 140, 800}) check_pieces_make_up_patterns(model, most_cells);
      const Hook edit = model.edit("blocks.1.attn.hook_attn_scores", [](const Tensor& x) { return 2 * x; });
      check_pieces_make_up_patterns(model, 140);
    }
  }
}

TEST_CASE("the pieces of a pattern follow the padding and the attention's settings") {
  for (const Positions positions : {Positions::rotary, Positions::learned}) {
    for (const bool qk_norm : {false, true}) {
      TransformerConfig config = small_config();
      config.positions = positions;
      config.qk_norm = qk_norm;
      config.sliding_window = 4;
      config.learned_sink = true;
      config.score_cap = 2;
      Transformer model(config);
      randomize(model);
      for (const bool padded : {false, true}) check_pieces_make_up_patterns(model, 70, padded);
    }
  }
}

TEST_CASE("a row that is scored in pieces gets the scores of its whole pattern") {
  Transformer model(
      {.vocab = 3, .context = 600, .layers = 1, .d_model = 24, .heads = 12, .d_ff = 0, .init_std = 0.3});
  REQUIRE(12 * 600 * 600 > detail::most_pattern_cells);
  const RandomScope seed(1);
  const Tensor tokens = randint({2, 600}, 3);
  const Tensor patterns = detail::record_hook(model, {tokens}, {"blocks.0.attn.hook_pattern"});
  const std::vector<Score> whole = score_patterns(patterns, tokens).back().scores;
  const HeadScores streamed = HeadScorer(model.config(), {"rows", {{tokens}}})(model).back();
  for (std::size_t i = 0; i < whole.size(); ++i) {
    CHECK(streamed.score(whole[i].role) == near(whole[i].value.value_or(-1), 1e-6));
    CHECK(streamed.scores[i].high == near(whole[i].high, 1e-6));
  }
  // A role that counts every key, over many words of bits, finds all of the attention.
  const Role anywhere{"anywhere", [](auto /*tokens*/, Index /*query*/, Index /*key*/) { return true; }};
  CHECK(HeadScorer(model.config(), {"rows", {{tokens}}}, {anywhere})(model).back().score("anywhere") ==
        near(1));
}

TEST_CASE("costly effects are left out unless they are asked for") {
  Transformer model(
      {.vocab = 20, .context = 16, .layers = 1, .d_model = 8, .heads = 640, .d_head = 2, .d_ff = 0});
  const Tensor tokens = zeros({48, 16}, DType::i32);
  AnalysisOptions options{.probes = {.sequences = 1}, .validation = {{tokens, tokens}}};
  const Analysis unasked = analyze(model, options);
  CHECK(unasked.effects.empty());
  CHECK(unasked.evaluation.has_value());
  REQUIRE(unasked.skipped.size() == 1);
  CHECK(contains(unasked.skipped[0], "--effects"));

  // Asked for, they begin, and a watcher stops them after two heads.
  options.parts = AnalysisParts{.effects = true};
  Index ablated = 0;
  const HostScope host({.progress =
                            [&](const Work* work) {
                              if (work != nullptr && work->name() == "ablating each head")
                                ablated = work->done();
                            },
                        .stop = [&] { return ablated == 2; }});
  CHECK_THROWS_AS(analyze(model, options), Stopped);
  CHECK_FALSE(model.hook_point("blocks.0.attn.hook_z").watched());
}

TEST_CASE("the circuit's cost grows with its feeders and receivers") {
  const auto model = handmade_model();
  const std::vector<HeadScores> few = score_heads(*model);
  TransformerConfig deep = model->config();
  const Probe probe = repeat_probe(deep);
  CHECK(detail::circuit_cost(*model, few, probe) < detail::unasked_budget);
  deep.layers = 400;
  std::vector<HeadScores> many;
  for (Index layer = 0; layer < deep.layers; layer += 2) {
    for (const HeadScores& head : few) many.emplace_back(head).head.layer += layer;
  }
  CHECK(detail::circuit_cost(Transformer(deep), many, probe) > detail::unasked_budget);
}

TEST_CASE("every analysis reports its progress, up to the end") {
  const auto model = handmade_model();
  std::set<std::string> completed;
  const HostScope host({.progress = [&](const Work* work) {
    if (work != nullptr && work->done() == work->total()) completed.insert(work->name());
  }});
  analyze(*model, {.parts = AnalysisParts{true, true, true, true, true, true, true, true, true, true}});
  for (const char* name :
       {"preparing the probe", "scoring the heads", "copying scores", "tracing the circuit", "evaluating",
        "ablating each head", "ranking the heads", "composition scores", "attributing the logits",
        "the logit lens", "patching each head", "patching each layer's positions", "patching each path"}) {
    CAPTURE(name);
    CHECK(completed.contains(name));
  }
}

}  // namespace
}  // namespace headlight::testing
