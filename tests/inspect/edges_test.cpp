#include <headlight/autograd/grad.h>
#include <headlight/autograd/host.h>

#include <fmt/format.h>

#include <set>

#include "pair_models.h"

namespace headlight::testing {
namespace {

// The definitions, one row at a time, through the public hook points that hold each reader's copy of the
// stream.
class PlainEdges {
 public:
  using Outputs = std::map<std::string, Tensor>;
  using Read = std::function<Tensor(const std::string& reader, const Tensor& stream, const Outputs& sources)>;

  PlainEdges(Transformer& model, const PromptPair& pair) : model_(model), pair_(pair) {
    corrupted_ = run(pair.corrupted, unchanged).second;
    clean_ = run(pair.clean, unchanged).second;
  }

  double value(const std::function<bool(const std::string&, const std::string&)>& is_kept) {
    const auto read = [&](const std::string& reader, Tensor stream, const Outputs& sources) {
      for (const auto& [source, output] : sources) {
        if (!is_kept(source, reader)) stream = stream + corrupted_.at(source) - output;
      }
      return stream;
    };
    return run(pair_.clean, read).first.item();
  }

  void add_scores(EdgeValues& scores, double share, double weight) {
    const Tape tape;
    std::vector<Tensor> copies;
    std::vector<std::pair<std::string, Outputs>> readers;
    const Hook between = model_.edit("blocks.0.hook_resid_pre", [&](const Tensor& /*x*/) {
      return corrupted_.at("input") + share * (clean_.at("input") - corrupted_.at("input"));
    });
    const Tensor metric =
        run(pair_.clean, [&](const std::string& reader, const Tensor& x, const Outputs& sources) {
          readers.emplace_back(reader, sources);
          return copies.emplace_back(x + zeros(x.shape(), x.dtype()).set_requires_grad());
        }).first;
    const std::vector<Tensor> gradients = grad(metric, copies);
    for (std::size_t i = 0; i < readers.size(); ++i) {
      for (const auto& [source, output] : readers[i].second)
        scores[{source, readers[i].first}] +=
            weight * sum((clean_.at(source) - corrupted_.at(source)) * gradients[i]).item();
    }
  }

 private:
  static Tensor unchanged(const std::string& /*reader*/, const Tensor& x, const Outputs& /*sources*/) {
    return x;
  }

  std::pair<Tensor, Outputs> run(const std::vector<Token>& tokens, const Read& read) {
    const TransformerConfig& config = model_.config();
    Outputs outputs;
    Outputs before_block;
    std::vector<Hook> hooks;
    hooks.push_back(
        model_.observe("blocks.0.hook_resid_pre", [&](const Tensor& x) { outputs["input"] = x; }));
    for (Index layer = 0; layer < config.layers; ++layer) {
      const std::string block = fmt::format("blocks.{}.", layer);
      hooks.push_back(model_.edit(block + "hook_attn_in", [&](const Tensor& x) {
        before_block = outputs;
        return x;
      }));
      for (const char part : {'q', 'k', 'v'}) {
        // Grouped keys and values come by once for each head of a group.
        const auto each_head = [&, layer, part, turn = Index{0}](const Tensor& x) mutable {
          std::vector<Tensor> copies;
          for (Index i = 0; i < x.size(2); ++i) {
            const Index head = i * config.heads / x.size(2) + turn;
            copies.push_back(read(fmt::format("{}.{}.{}", layer, head, part), select(x, 2, i), outputs));
          }
          ++turn;
          return stack(copies, 2);
        };
        hooks.push_back(model_.edit(fmt::format("{}hook_{}_input", block, part), each_head));
      }
      hooks.push_back(model_.observe(block + "attn.hook_result", [&, layer](const Tensor& x) {
        for (Index head = 0; head < config.heads; ++head)
          outputs[to_string(Head{layer, head})] = select(x, 2, head);
      }));
      if (config.d_ff == 0) continue;
      const std::string mlp = fmt::format("mlp{}", layer);
      hooks.push_back(model_.edit(block + "hook_mlp_in", [&, mlp](const Tensor& x) {
        return read(mlp, x, config.layout == BlockLayout::parallel ? before_block : outputs);
      }));
      hooks.push_back(
          model_.observe(block + "hook_mlp_out", [&, mlp](const Tensor& x) { outputs[mlp] = x; }));
    }
    const Tensor last = model_.residual(tensor({1, std::ssize(tokens)}, tokens));
    const Tensor probabilities =
        softmax(select(select(model_.logits(read("logits", last, outputs)), 0, 0), 0, -1));
    const auto total = [&](const std::vector<Token>& some) {
      return sum(gather(probabilities, 0, tensor({std::ssize(some)}, some)));
    };
    return {total(pair_.answer) - total(pair_.wrong), outputs};
  }

  Transformer& model_;
  const PromptPair& pair_;
  Outputs clean_;
  Outputs corrupted_;
};

EdgeValues plain_scores(Transformer& model, const PromptPairs& pairs, const std::vector<double>& shares) {
  EdgeValues scores;
  for (const PromptPair& pair : pairs.rows) {
    PlainEdges plain(model, pair);
    for (const double share : shares)
      plain.add_scores(scores, share, 1.0 / static_cast<double>(shares.size() * pairs.rows.size()));
  }
  return scores;
}

double plain_value(Transformer& model, const PromptPairs& pairs,
                   const std::function<bool(const std::string&, const std::string&)>& is_kept) {
  double total = 0;
  for (const PromptPair& pair : pairs.rows) total += PlainEdges(model, pair).value(is_kept);
  return total / static_cast<double>(pairs.rows.size());
}

// The second copy of a sequence, whose first copy the corrupted prompt has shuffled.
PromptPairs induction_pairs() {
  PromptPairs pairs{.name = "repeats"};
  for (Token first = 0; first < 12; ++first) {
    const auto token = [&](Token offset) { return (first + offset) % 12; };
    pairs.rows.push_back({{token(7), token(0), token(1), token(2), token(3), token(0)},
                          {token(7), token(5), token(1), token(0), token(3), token(0)},
                          {token(1)},
                          {token(3)}});
  }
  return pairs;
}

TEST_CASE(
    "every kind of model: all edges give the clean metric, none the corrupted, and EAP is a derivative") {
  for (const auto& kind : model_kinds()) {
    CAPTURE(kind.first);
    const auto model = exact_model(kind.second);
    check_both_ends(*model, ragged_pairs());
    check_eap_is_the_derivative(*model, model->embedding_matrix());
  }
}

TEST_CASE("every kind of model: scores and circuits are those of the definitions") {
  const PromptPairs pairs = ragged_pairs();
  for (const auto& kind : model_kinds()) {
    CAPTURE(kind.first);
    const auto model = exact_model(kind.second);
    check_alike(scores_of(circuit_of(*model, pairs, {.method = EdgeMethod::eap, .edges = 0})),
                plain_scores(*model, pairs, {1}));

    const EdgeCircuit circuit = circuit_of(*model, pairs, {.edges = 25});
    check_alike(scores_of(circuit), plain_scores(*model, pairs, {0, 0.2, 0.4, 0.6, 0.8}));
    // Unpruned, since an edge that is on no path changes nothing.
    std::set<std::pair<std::string, std::string>> largest;
    for (const CircuitEdge& edge : std::span(circuit.ranked).first(25)) largest.insert({edge.from, edge.to});
    CHECK(circuit.circuit.value == exactly(plain_value(*model, pairs, [&](auto& from, auto& to) {
            return largest.contains({from, to});
          })));
    CHECK(circuit.circuit.value != near(circuit.full, 1e-7));
    CHECK(circuit.circuit.value != near(circuit.empty, 1e-7));

    const EdgeCircuit exact = circuit_of(*model, pairs, {.method = EdgeMethod::exact, .edges = 0});
    for (std::size_t i = 0; i < exact.ranked.size(); i += 13) {
      const CircuitEdge& cut = exact.ranked[i];
      const double without =
          plain_value(*model, pairs, [&](auto& from, auto& to) { return from != cut.from || to != cut.to; });
      CHECK(cut.score == exactly(exact.full - without));
    }
  }
}

TEST_CASE("the circuit of a handmade model is the one that it was built with") {
  const auto model = handmade_model();
  const PromptPairs pairs = induction_pairs();
  for (const char* const name : {"logit-diff", "loss", "kl"}) {
    CAPTURE(name);
    const EdgeCircuit circuit =
        find_edge_circuit(*model, pairs, pair_metric(pairs, name), {.method = EdgeMethod::exact});
    std::set<std::string> edges;
    for (const CircuitEdge& edge : circuit.edges) {
      edges.insert(edge.from + ">" + edge.to);
      CHECK(edge.score > 0);
    }
    CHECK(edges == std::set<std::string>{"input>0.1.v", "0.1>1.2.k", "1.2>logits"});
    CHECK(circuit.circuit.faithfulness >= 0.9);
    CHECK(circuit.accuracy == 1);
    REQUIRE(circuit.circuit.random.size() == 3);
    CHECK(std::ranges::max(circuit.circuit.random) < 0.5);
    REQUIRE(circuit.curve.size() == 10);
    CHECK(circuit.curve[8].largest == circuit.graph_edges / 2);
    CHECK(circuit.curve.front().faithfulness == near(0));
    CHECK(circuit.curve.back().faithfulness == near(1));
    CHECK(circuit.curve.back().random.front() == near(1));
  }
}

TEST_CASE("intervals are those of the rows' own scores") {
  const auto model = exact_model(small_config());
  const PromptPairs pairs = ragged_pairs();
  const CircuitEdge edge = circuit_of(*model, pairs, {.edges = 0}).ranked.front();
  double squares = 0;
  for (const PromptPair& pair : pairs.rows) {
    const EdgeCircuit alone = circuit_of(*model, {.rows = {pair}}, {.edges = 0});
    CHECK_FALSE(alone.ranked.front().interval);
    squares += std::pow(scores_of(alone).at({edge.from, edge.to}) - edge.score, 2);
  }
  const double margin = 3.182 * std::sqrt(squares / 3 / 4);  // Student's t at three degrees of freedom
  const RowInterval interval = edge.interval.value_or(RowInterval());
  CHECK((interval.high - edge.score) / margin == near(1, 0.02));
  CHECK((edge.score - interval.low) / margin == near(1, 0.02));
}

TEST_CASE("held-out rows play no part in the choice, and are all that is tested") {
  const auto model = exact_model(small_config());
  PromptPairs pairs = ragged_pairs();
  pairs.held_out = 0.25;
  const EdgeCircuit split = circuit_of(*model, pairs, {});
  CHECK(split.held_out);
  CHECK(split.chosen_on == 3);
  CHECK(split.tested_on == 1);

  const std::vector<double> each = measure_pairs(*model, pairs, pair_metric(pairs, "prob-diff")).each;
  const auto tested = std::ranges::find_if(each, [&](double value) { return value == exactly(split.full); });
  REQUIRE(tested != each.end());
  pairs.rows.erase(pairs.rows.begin() + (tested - each.begin()));
  const EdgeCircuit rest = circuit_of(*model, pairs, {.held_out = 0});
  CHECK_FALSE(rest.held_out);
  CHECK(rest.circuit.largest == split.circuit.largest);
  check_alike(scores_of(split), scores_of(rest));
}

TEST_CASE("many batches give the means of one, and a task's rows are judged at each target") {
  const auto model = exact_model(small_config());
  const PromptPair row{.clean = {1, 2, 3, 4, 5, 0},
                       .corrupted = {1, 2, 9, 4, 5, 0},
                       .targets = {-1, -1, 7, -1, 8, -1},
                       .padding = {1, 1, 1, 1, 1, 0}};
  const PromptPairs apart{.rows = {{{1, 2, 3}, {1, 2, 9}, {7}}, {{1, 2, 3, 4, 5}, {1, 2, 9, 4, 5}, {8}}}};
  const EdgeCircuit many = circuit_of(*model, {.rows = std::vector(400, row)}, {.edges = 30});
  const EdgeCircuit two = circuit_of(*model, apart, {.edges = 30});
  check_alike(scores_of(many), scores_of(two));
  CHECK(many.circuit.value == exactly(two.circuit.value));
}

TEST_CASE("a circuit is followed into another model's weights") {
  const PromptPairs pairs = ragged_pairs();
  const PairMetric metric = pair_metric(pairs, "prob-diff");
  const auto model = exact_model(small_config());
  const EdgeCircuit circuit = circuit_of(*model, pairs, {.edges = 40});
  const CircuitStep same = circuit_at_step(circuit, 7, *model, pairs, metric);
  CHECK(same.step == 7);
  CHECK(same.value == exactly(circuit.circuit.value));

  Transformer earlier(small_config(), 9);
  earlier.convert(DType::f64);
  const CircuitStep other = circuit_at_step(circuit, 0, earlier, pairs, metric);
  const EdgeValues own = scores_of(circuit_of(earlier, pairs, {.edges = 0}));
  for (std::size_t i = 0; i < circuit.ranked.size(); ++i)
    CHECK(other.scores.at(i) == exactly(own.at({circuit.ranked[i].from, circuit.ranked[i].to})));
  CHECK_FALSE(other.faithfulness);  // four rows of an untrained model show no clear gap
}

TEST_CASE("finding a circuit leaves the model as it was, and can be stopped") {
  TransformerConfig config = small_config();
  config.dropout = 0.5;
  const auto model = exact_model(config);
  check_both_ends(*model, ragged_pairs());
  CHECK(model->training());
  for (const Tensor& parameter : model->parameters()) CHECK_FALSE(parameter.grad().defined());

  Index asked = 0;
  const HostScope host({.stop = [&] { return ++asked > 4; }});
  CHECK_THROWS_AS(circuit_of(*model, ragged_pairs(), {}), Stopped);
  for (const std::string& name : model->all_hook_names()) CHECK_FALSE(model->hook_point(name).watched());
}

TEST_CASE("an ablated head has no edges that matter") {
  const auto model = exact_model(small_config());
  const Ablation without(*model, {{0, 1}});
  check_both_ends(*model, ragged_pairs());
  for (const CircuitEdge& edge : circuit_of(*model, ragged_pairs(), {.edges = 0}).ranked) {
    if (edge.from == "0.1" || edge.to.starts_with("0.1")) CHECK(edge.score == 0);
    if (edge.from == "0.2" && edge.to == "logits") CHECK(edge.score != 0);
  }
}

TEST_CASE("what cannot be traced is refused with its cause") {
  const auto refusal = [](const ModelView& model, const PromptPairs& pairs, const EdgeOptions& options,
                          const char* metric = "") {
    return input_error([&] { find_edge_circuit(model, pairs, pair_metric(pairs, metric), options); });
  };
  TransformerConfig post_norm = small_config();
  post_norm.layout = BlockLayout::post_norm;
  CHECK(contains(refusal(Transformer(post_norm), ragged_pairs(), {}), "post-norm"));

  const auto model = exact_model(small_config());
  CHECK(contains(refusal(*model, ragged_pairs(), {.method = EdgeMethod::eap}, "kl"), "eap-ig"));
  CHECK(contains(refusal(*model, ragged_pairs(), {.edges = -1}), "--edges"));
  CHECK(contains(refusal(*model, ragged_pairs(), {.faithfulness = 90}), "--faithfulness"));
  CHECK(contains(refusal(*model, ragged_pairs(), {.held_out = 1}), "--held-out"));

  const PairMetric flat{"flat", [](const Tensor& logits, const PairQuestions& asked) {
                          return detach(sum(logits * asked.answer, -1));
                        }};
  CHECK(contains(input_error([&] { find_edge_circuit(*model, ragged_pairs(), flat); }), "scores 0"));

  PromptPairs same{.name = "same.csv", .rows = {{{4, 5, 6}, {4, 5, 6}, {1}, {2}, 7}}};
  CHECK(contains(refusal(*model, same, {.held_out = 0.5}), "one pair"));
  const std::string no_gap = refusal(*model, same, {});
  CHECK(contains(no_gap, "same.csv line 7"));
  CHECK(contains(no_gap, same.shown(same.rows[0].clean)));

  std::string warnings;
  const HostScope host({.message = [&](const Message& message) { warnings += message.text; }});
  same.rows.push_back(ragged_pairs().rows[0]);
  circuit_of(*model, same, {.edges = 0});
  CHECK(contains(warnings, "same.csv line 7: prob-diff is"));

  model->embedding_matrix().fill(NAN);
  CHECK(contains(refusal(*model, ragged_pairs(), {}), "not finite"));
}

}  // namespace
}  // namespace headlight::testing
