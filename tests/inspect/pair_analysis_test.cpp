// analyze() on prompt pairs.
#include <headlight/autograd/host.h>

#include <fmt/format.h>

#include "own_models.h"
#include "pair_models.h"

namespace headlight::testing {
namespace {

Tensor row_of(const std::vector<Token>& tokens) { return tensor({1, std::ssize(tokens)}, tokens); }

std::vector<double> last_logits(Transformer& model, const std::vector<Token>& tokens) {
  return select(model(row_of(tokens)), 1, -1).to_vector<double>();
}

double logit_diff(Transformer& model, const std::vector<Token>& tokens, const PromptPair& pair) {
  const std::vector<double> logits = last_logits(model, tokens);
  double difference = 0;
  for (const Token token : pair.answer) difference += logits[token] / static_cast<double>(pair.answer.size());
  for (const Token token : pair.wrong) difference -= logits[token] / static_cast<double>(pair.wrong.size());
  return difference;
}

// One row at a time, with the public Patcher's hooks.
double plain_recovery(Transformer& model, const PromptPairs& pairs,
                      const std::function<std::vector<Site>(Index length)>& sites) {
  double gain = 0;
  double gap = 0;
  for (const PromptPair& pair : pairs.rows) {
    const double corrupted = logit_diff(model, pair.corrupted, pair);
    gap += logit_diff(model, pair.clean, pair) - corrupted;
    Patcher patcher(model, {row_of(pair.clean), row_of(pair.clean)}, row_of(pair.corrupted));
    const std::vector<Hook> hooks = patcher.patch(sites(std::ssize(pair.clean)));
    gain += logit_diff(model, pair.corrupted, pair) - corrupted;
  }
  return gain / gap;
}

Analysis on_pairs(const ModelView& model, AnalysisOptions options) {
  const HostScope quiet({.message = [](const Message& /*that a random model has no clear gap*/) {}});
  options.pairs = ragged_pairs();
  return analyze(model, options);
}

TEST_CASE("each metric is its formula, on rows of different lengths") {
  const auto model = exact_model(small_config());
  const PromptPairs pairs = ragged_pairs();
  const auto measured = [&](const char* name) {
    return measure_pairs(*model, pairs, pair_metric(pairs, name));
  };
  for (std::size_t row = 0; row < pairs.rows.size(); ++row) {
    const PromptPair& pair = pairs.rows[row];
    const auto probabilities = [&](const std::vector<Token>& tokens) {
      return softmax(tensor({23}, last_logits(*model, tokens))).to_vector<double>();
    };
    const std::vector<double> clean = probabilities(pair.clean);
    const std::vector<double> corrupted = probabilities(pair.corrupted);
    double right = 0, wrong = 0, divergence = 0;
    for (const Token token : pair.answer) right += clean[token];
    for (const Token token : pair.wrong) wrong += clean[token];
    for (std::size_t token = 0; token < clean.size(); ++token)
      divergence += clean[token] * std::log(clean[token] / corrupted[token]);
    CHECK(measured("").each[row] == exactly(logit_diff(*model, pair.clean, pair)));
    CHECK(measured("prob-diff").each[row] == exactly(right - wrong));
    CHECK(measured("loss").each[row] == exactly(-std::log(right)));
    CHECK(measured("kl").each[row] == exactly(0));
    CHECK(measured("kl").each_corrupted[row] == exactly(divergence));
  }
}

TEST_CASE("a metric that does not fit is refused") {
  PromptPairs pairs = ragged_pairs();
  CHECK(contains(input_error([&] { pair_metric(pairs, "accuracy"); }), "logit-diff, prob-diff, loss and kl"));
  const PairMetric one_for_all{
      "mine", [](const Tensor& logits, const PairQuestions& /*asked*/) { return sum(logits); }};
  CHECK(contains(input_error([&] { measure_pairs(Transformer(small_config()), pairs, one_for_all); }),
                 "each question"));
  CHECK(contains(input_error([&] { measure_pairs(Transformer(small_config()), pairs, {"mine"}); }),
                 "no function"));
  pairs.rows[2].wrong.clear();
  CHECK(contains(input_error([&] { pair_metric(pairs); }), "pair 3"));
  for (PromptPair& pair : pairs.rows) pair.wrong.clear();
  CHECK(pair_metric(pairs).name == "loss");
}

TEST_CASE("patching on pairs is that of each row alone") {
  auto kinds = model_kinds();
  (kinds["post-norm"] = small_config()).layout = BlockLayout::post_norm;
  for (const auto& kind : kinds) {
    CAPTURE(kind.first);
    const auto model = exact_model(kind.second);
    const PromptPairs pairs = ragged_pairs();
    const Patching patching =
        on_pairs(*model, {.parts = AnalysisParts{.patching = true}, .focus = Head{0, 1}})
            .patching.value_or(Patching());
    const auto of_head = [&](const char* hook) {
      return plain_recovery(*model, pairs, [&](Index) {
        return std::vector{Site{fmt::format("blocks.0.attn.{}", hook), 1}};
      });
    };
    CHECK(patching.heads.at(1).value == exactly(of_head("hook_z")));
    const HeadInputRecovery& by = patching.head_inputs.at(1);
    CHECK(by.query.value_or(9) == exactly(of_head("hook_q")));
    CHECK(by.pattern.value_or(9) == exactly(of_head("hook_pattern")));
    if (kind.second.kv_heads == 0) {
      CHECK(by.key.value_or(9) == exactly(of_head("hook_k")));
      CHECK(by.value.value_or(9) == exactly(of_head("hook_v")));
    }

    REQUIRE(patching.tokens == pairs.rows[0].clean);
    for (Index column = 0; column < 7; ++column) {
      const auto at_column = [&](Site site) {
        return plain_recovery(*model, pairs, [&](Index length) {
          site.position = column + length - 7;
          return column + length < 7 ? std::vector<Site>() : std::vector{site};
        });
      };
      CHECK(patching.positions.at(1).at(column) == exactly(at_column({"blocks.1.hook_resid_pre"})));
      CHECK(patching.focus_positions.at(column) == exactly(at_column({"blocks.0.attn.hook_z", 1})));
    }
  }
}

TEST_CASE("a path's recovery is the exact score of its edge, with the two prompts swapped") {
  const auto model = exact_model(model_kinds().at("llama"));
  PromptPairs swapped = ragged_pairs();
  for (PromptPair& pair : swapped.rows) std::swap(pair.clean, pair.corrupted);
  const EdgeCircuit circuit =
      find_edge_circuit(*model, swapped, pair_metric(swapped), {.method = EdgeMethod::exact, .edges = 0});
  const Patching patching = on_pairs(*model, {.parts = AnalysisParts{.paths = true}, .focus = Head{1, 3}})
                                .patching.value_or(Patching());
  REQUIRE(patching.paths.size() == 12);
  for (const PathRecovery& path : patching.paths) {
    const double score =
        scores_of(circuit).at({to_string(path.from), "1.3." + to_string(path.input).substr(0, 1)});
    CHECK(path.recovery == exactly(score / (circuit.full - circuit.empty)));
  }
}

TEST_CASE("attribution, the lens, effects and importance are in terms of the metric") {
  const auto model = exact_model(model_kinds().at("gpt2"));
  const PromptPairs pairs = ragged_pairs();
  const Analysis analysis = on_pairs(*model, {.parts = every_part, .zero_ablation = true});
  const double clean = analysis.pairs.value_or(PairValues()).clean;
  double total = 0;
  for (const MeanAttribution& share : analysis.attribution) total += share.logit;
  CHECK(total == exactly(clean));
  CHECK(analysis.lens.back().metric.value_or(9) == exactly(clean));
  CHECK(analysis.lens.front().metric.value_or(clean) != near(clean));
  CHECK(analysis.lens.back().top_tokens.size() == pairs.rows[0].clean.size());

  const Analysis ablated =
      on_pairs(*model, {.parts = AnalysisParts{}, .zero_ablation = true, .ablate = {{1, 0}}});
  CHECK(analysis.effects.at(3).metric.value_or(9) == exactly(ablated.pairs.value_or(PairValues()).clean));
  CHECK(ablated.unablated_pairs.value_or(PairValues()).clean == exactly(clean));

  const auto scaled = [&](double factor) {
    const Hook gate = model->edit("blocks.1.attn.hook_z", [&](const Tensor& z) {
      return z * tensor({3, 1}, {factor, 1, 1}, DType::f64);
    });
    return measure_pairs(*model, pairs, pair_metric(pairs)).each;
  };
  double slope = 0;
  for (std::size_t row = 0; row < 4; ++row)
    slope += std::abs(scaled(1 + 1e-5)[row] - scaled(1 - 1e-5)[row]) / 2e-5 / 4;
  CHECK(analysis.importance.at(3).value == near(slope, 1e-6));
}

TEST_CASE("with heads ablated, kl is still the divergence from the whole model") {
  const auto model = exact_model(small_config());
  const auto without = [&](std::vector<Head> heads) {
    return on_pairs(*model, {.parts = every_part,
                             .zero_ablation = true,
                             .ablate = std::move(heads),
                             .metric = pair_metric({}, "kl")});
  };
  const Analysis one = without({{0, 0}});
  const double divergence = without({}).effects.at(0).metric.value_or(0);
  CHECK(divergence > 1e-3);
  CHECK(one.pairs.value_or(PairValues()).clean == exactly(divergence));
  CHECK(one.lens.back().metric.value_or(0) == exactly(divergence));
  CHECK(one.effects.at(4).metric.value_or(0) ==
        exactly(without({{0, 0}, {1, 1}}).pairs.value_or(PairValues()).clean));
  CHECK(one.patching.value_or(Patching()).heads.at(0).value == exactly(0));
}

TEST_CASE("a gap that is reversed, or may be noise, is doubted by inspect and by a circuit") {
  const auto model = exact_model(small_config());
  const auto doubt_on = [&](const std::vector<PromptPair>& rows) {
    std::string warnings;
    const HostScope host({.message = [&](const Message& message) { warnings += message.text; }});
    const PromptPairs pairs{.rows = rows};
    analyze(*model, {.parts = AnalysisParts{}, .pairs = pairs});
    const EdgeCircuit circuit = find_edge_circuit(*model, pairs, pair_metric(pairs), {.edges = 20});
    CHECK(circuit.doubt == warnings);
    CHECK(circuit_at_step(circuit, 0, *model, pairs, pair_metric(pairs)).faithfulness.has_value() ==
          warnings.empty());
    return warnings;
  };
  PromptPair right = ragged_pairs().rows[0];
  PromptPair swapped = right;
  std::swap(swapped.answer, swapped.wrong);
  if (logit_diff(*model, right.clean, right) < logit_diff(*model, right.corrupted, right))
    std::swap(right, swapped);
  CHECK(doubt_on({right, right}).empty());
  CHECK(contains(doubt_on({swapped, swapped}), "columns are swapped"));
  CHECK(contains(doubt_on({right, right, swapped}), "within its own 95% interval"));
}

TEST_CASE("pairs work on a model with no stream, and say what they cannot do") {
  OddModel odd;
  const Analysis analysis = on_pairs({odd, small_config()}, {.parts = every_part});
  const Patching patching = analysis.patching.value_or(Patching());
  CHECK(patching.heads.size() == 4);
  CHECK(patching.head_inputs.at(0).pattern);
  CHECK_FALSE(patching.head_inputs.at(0).query);
  CHECK(skips(analysis, "No patching by position"));

  const Transformer model(small_config());
  CHECK(
      skips(on_pairs(model, {.parts = every_part, .metric = pair_metric({}, "kl")}), "No logit attribution"));

  std::string warnings;
  const HostScope host({.message = [&](const Message& message) { warnings += message.text; }});
  const PromptPairs same{.name = "same.csv", .rows = {{{4, 5, 6}, {4, 5, 6}, {1}, {2}, 7}}};
  CHECK(skips(analyze(model, {.parts = every_part, .pairs = same}), "No patching"));
  CHECK(contains(warnings, "same.csv line 7"));
}

}  // namespace
}  // namespace headlight::testing
