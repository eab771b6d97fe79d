// Small models in f64, and pairs for them.
#pragma once

#include <headlight/autograd/host.h>
#include <headlight/inspect/edges.h>

#include <map>

#include "models.h"

namespace headlight::testing {

inline std::unique_ptr<Transformer> exact_model(const TransformerConfig& config) {
  auto model = std::make_unique<Transformer>(config, 3);
  randomize(*model);
  model->convert(DType::f64);
  return model;
}

// Rows of several lengths, which first differ at their start, in their middle and at their end.
inline PromptPairs ragged_pairs() {
  return {.name = "ragged",
          .rows = {{{1, 2, 3, 4, 5, 6, 7}, {1, 2, 3, 9, 5, 6, 7}, {8}, {10, 11}},
                   {{4, 4, 12}, {13, 4, 12}, {3, 5}, {6}},
                   {{7, 1, 14, 2, 15}, {7, 1, 14, 2, 16}, {17}, {1}},
                   {{2, 18, 19, 3, 3}, {2, 20, 21, 3, 3}, {22}, {2}}}};
}

// Each layout, and what sets each family apart.
inline std::map<std::string, TransformerConfig> model_kinds() {
  std::map<std::string, TransformerConfig> kinds;
  const auto kind = [&](const char* name) -> TransformerConfig& {
    TransformerConfig& config = kinds[name] = small_config();
    config.ffn_output_init = 1;
    return config;
  };
  kind("toy");
  kind("attention only").d_ff = 0;
  kind("no norm").norm = NormKind::none;
  kind("bidirectional").causal = false;

  TransformerConfig& gpt2 = kind("gpt2");
  gpt2.positions = Positions::learned;
  gpt2.attention_bias = gpt2.ffn_bias = gpt2.tied = true;

  TransformerConfig& neox = kind("neox");
  neox.layout = BlockLayout::parallel;
  neox.rotary_dims = 4;
  neox.attention_bias = true;

  TransformerConfig& llama = kind("llama");
  llama.heads = 4;
  llama.kv_heads = 2;
  llama.norm = NormKind::rms;
  llama.activation = Activation::swiglu;

  TransformerConfig& odd = kind("one key head with every option");
  odd.kv_heads = 1;
  odd.d_value = 5;
  odd.sliding_window = 3;
  odd.score_cap = 2;
  odd.qk_norm = odd.learned_sink = odd.attention_bias = true;
  return kinds;
}

inline doctest::Approx exactly(double value) { return near(value, 1e-9); }

using EdgeValues = std::map<std::pair<std::string, std::string>, double>;

inline EdgeCircuit circuit_of(const ModelView& model, const PromptPairs& pairs, EdgeOptions options) {
  options.random_circuits = 0;
  return find_edge_circuit(model, pairs, pair_metric(pairs, "prob-diff"), options);
}

inline EdgeValues scores_of(const EdgeCircuit& circuit) {
  EdgeValues scores;
  for (const CircuitEdge& edge : circuit.ranked) scores[{edge.from, edge.to}] = edge.score;
  return scores;
}

inline void check_alike(const EdgeValues& found, const EdgeValues& expected, double within = 1e-9) {
  REQUIRE(found.size() == expected.size());
  double largest = 0;
  for (const auto& [edge, value] : expected) largest = std::max(largest, std::abs(value));
  REQUIRE(largest > 0);
  for (const auto& entry : expected) {
    INFO(entry.first.first, " -> ", entry.first.second);
    CHECK(found.at(entry.first) / largest == near(entry.second / largest, within));
  }
}

// With every edge the clean metric and with none the corrupted one, as the model itself gives them.
inline void check_both_ends(const ModelView& model, const PromptPairs& pairs) {
  const PairValues values = measure_pairs(model, pairs, pair_metric(pairs, "prob-diff"));
  const EdgeCircuit all = circuit_of(model, pairs, {.edges = 100'000});
  CHECK(all.circuit.edges == all.graph_edges);
  CHECK(all.circuit.value == exactly(values.clean));
  CHECK(all.full == exactly(values.clean));
  CHECK(all.empty == exactly(values.corrupted));
  CHECK(circuit_of(model, pairs, {.edges = 0}).circuit.value == exactly(values.corrupted));
}

// Token 1 lies a tiny step from token 0, so that patching an edge takes the metric's derivative along it.
inline void check_eap_is_the_derivative(const ModelView& model, const Tensor& embedding) {
  constexpr double step = 1e-6;
  const HostScope quiet({.message = [](const Message& /*that the rows barely differ*/) {}});
  select(embedding, 0, 1).assign(select(embedding, 0, 0) + step * select(embedding, 0, 1));
  const PromptPairs pairs{
      .rows = {{{5, 6, 0, 7, 8}, {5, 6, 1, 7, 8}, {9}, {10}}, {{0, 3, 4}, {1, 3, 4}, {2}, {6}}}};
  const PairMetric magnified{"magnified",
                             [usual = pair_metric(pairs, "prob-diff")](auto& logits, auto& asked) {
                               return usual.values(logits, asked) / step;
                             }};
  const auto by = [&](EdgeMethod method) {
    return scores_of(find_edge_circuit(model, pairs, magnified, {.method = method, .edges = 0}));
  };
  check_alike(by(EdgeMethod::eap), by(EdgeMethod::exact), 1e-4);
}

}  // namespace headlight::testing
