#include <headlight/autograd/host.h>
#include <headlight/autograd/runtime.h>
#include <headlight/data/text.h>
#include <headlight/inspect/detail/edge_scores.h>
#include <headlight/inspect/detail/edge_tests.h>
#include <headlight/inspect/detail/inspecting.h>
#include <headlight/inspect/detail/pair_gaps.h>
#include <headlight/inspect/detail/wording.h>
#include <headlight/inspect/edges.h>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace headlight {
namespace {

using detail::CircuitTester;
using detail::EdgeSet;

constexpr std::array<std::string_view, 3> method_names = {"eap-ig", "eap", "exact"};
constexpr std::array<Index, 10> curve_thousandths = {1,  2,   5,   10,  20,
                                                     50, 100, 200, 500, 1000};  // MIB's sizes
constexpr Index least_ranked = 2000;

void check_options(const EdgeOptions& options, const PairMetric& metric) {
  const auto expect = [](bool holds, const std::string& key, std::string_view rule) {
    if (!holds) throw InputError(fmt::format("{} {}", spelled(key), rule), key);
  };
  const double held_out = options.held_out.value_or(0);
  expect(options.edges.value_or(0) >= 0, "edges", "cannot be negative");
  expect(options.faithfulness > 0 && options.faithfulness <= 1, "faithfulness",
         "must be above 0 and at most 1");
  expect(held_out >= 0 && held_out < 1, "held_out", "is a share of the rows: at least 0 and below 1");
  expect(options.steps >= 1 && options.steps <= 1000, "ig_steps", "must be from 1 to 1000");
  expect(options.random_circuits >= 0 && options.random_circuits <= 1000, "random_circuits",
         "must be from 0 to 1000");
  expect(options.method != EdgeMethod::eap || metric.name != "kl", "method",
         "eap takes the gradient on the clean run, where that of kl is 0; choose eap-ig or exact");
}

// The rows that choose the edges and those that test them. Both keep the order of `all`.
struct RowSplit {
  RowSplit(const std::vector<const PromptPair*>& all, double share, std::uint64_t seed)
      : choosing(all), testing(all) {
    const Index count = std::ssize(all);
    if (share == 0) return;
    if (count < 2)
      throw InputError(
          fmt::format("one pair cannot be split; add more, or give {}", spelled("held_out", "0")),
          "held_out");
    const Index held = std::clamp<Index>(std::llround(share * static_cast<double>(count)), 1, count - 1);
    const std::vector<Index> ranks = detail::shuffled_indices(count, Random(seed).fork(0));
    choosing.clear();
    testing.clear();
    for (Index row = 0; row < count; ++row) (ranks[row] < held ? testing : choosing).push_back(all[row]);
  }

  bool holds_out() const { return choosing != testing; }

  std::vector<const PromptPair*> choosing;
  std::vector<const PromptPair*> testing;
};

// One model's graph, with its edges scored and ready to be tested.
class ScoredGraph {
 public:
  ScoredGraph(const ModelView& model, const PromptPairs& pairs, const PairMetric& metric,
              const EdgeOptions& options, const std::vector<CircuitNode>& like = {})
      : rows(detail::rows_of(model, pairs), options.held_out.value_or(pairs.held_out), options.seed),
        stages(detail::find_stages(model, rows.choosing, like)),
        graph(stages),
        scores(detail::score_edges(stages, graph, rows.choosing, metric, options)),
        choosing(stages, graph, rows.choosing, metric, scores.values),
        held_out_(stages, graph, rows.testing, metric, std::nullopt) {}

  CircuitTester& testing() { return rows.holds_out() ? held_out_ : choosing; }

  const RowSplit rows;
  const detail::StageGraph stages;
  const detail::EdgeGraph graph;
  const detail::EdgeScores scores;
  CircuitTester choosing;

 private:
  CircuitTester held_out_;
};

class CircuitSearch {
 public:
  CircuitSearch(ScoredGraph& scored, const EdgeOptions& options)
      : scored_(scored), graph_(scored.graph), options_(options), order_(graph_.count()) {
    const auto size_of = [&](Index edge) { return std::abs(scored.scores.edges[edge].mean()); };
    std::iota(order_.begin(), order_.end(), 0);
    if (std::ranges::any_of(order_, [&](Index edge) { return !std::isfinite(size_of(edge)); }))
      throw InputError(detail::why::no_circuit(detail::why::no_finite_scores));
    std::stable_sort(order_.begin(), order_.end(), [&](Index a, Index b) { return size_of(a) > size_of(b); });
    if (size_of(order_.front()) == 0)
      throw InputError(detail::why::no_circuit(detail::why::zero_scores), "metric");
  }

  void fill(EdgeCircuit& result) {
    const std::vector<Index> sizes = options_.edges ? std::vector<Index>() : curve_sizes();
    const Index largest =
        options_.edges ? std::min(*options_.edges, graph_.count()) : fewest_that_suffice(sizes);

    // Each circuit, followed by its random ones.
    std::vector<std::vector<EdgeSet>> groups = {with_random(largest, options_.random_circuits)};
    for (const Index size : sizes)
      groups.push_back(with_random(size, std::min<Index>(options_.random_circuits, 1)));
    std::vector<EdgeSet> all;
    for (const std::vector<EdgeSet>& group : groups) all.insert(all.end(), group.begin(), group.end());
    scored_.testing().run(all);

    result.circuit = test_of(largest, groups.front());
    for (std::size_t i = 0; i < sizes.size(); ++i) result.curve.push_back(test_of(sizes[i], groups[i + 1]));
    for (const Index edge :
         std::span(order_).first(std::min(std::max(largest, least_ranked), graph_.count()))) {
      result.ranked.push_back(described(edge));
      if (groups.front().front()[edge]) result.edges.push_back(result.ranked.back());
    }
  }

 private:
  std::vector<Index> curve_sizes() const {
    std::vector<Index> sizes;
    sizes.reserve(curve_thousandths.size());
    for (const Index share : curve_thousandths) sizes.push_back(graph_.count() * share / 1000);
    return sizes;
  }

  // Narrows down the curve's first crossing to a twentieth. The size is part of the choice, so the held-out
  // rows have no say in it.
  Index fewest_that_suffice(std::vector<Index> sizes) {
    Index too_few = 0;
    Index enough = graph_.count();
    while (enough - too_few > std::max<Index>(enough / 20, 1)) {
      std::vector<EdgeSet> circuits;
      circuits.reserve(sizes.size());
      for (const Index size : sizes) circuits.push_back(graph_.circuit(order_, size));
      scored_.choosing.run(circuits);
      for (std::size_t i = 0; i < sizes.size() && sizes[i] < enough; ++i) {
        const bool suffices = scored_.choosing.result(circuits[i]).faithfulness >= options_.faithfulness;
        (suffices ? enough : too_few) = sizes[i];
      }
      const Index span = enough - too_few;
      sizes = {too_few + span / 4, too_few + span / 2, too_few + 3 * span / 4};
    }
    return enough;
  }

  std::vector<EdgeSet> with_random(Index largest, Index count) const {
    std::vector<EdgeSet> circuits = {graph_.circuit(order_, largest)};
    const Index edges = detail::edges_in(circuits.front());
    for (Index i = 0; i < count; ++i)
      circuits.push_back(graph_.random_circuit(edges, Random(options_.seed).fork(i + 1)));
    return circuits;
  }

  CircuitTest test_of(Index largest, const std::vector<EdgeSet>& group) const {
    CircuitTest test = scored_.testing().result(group.front());
    test.largest = largest;
    for (const EdgeSet& random : std::span(group).subspan(1))
      test.random.push_back(scored_.testing().result(random).faithfulness);
    return test;
  }

  CircuitEdge described(Index edge) const {
    const detail::RowMean& score = scored_.scores.edges[edge];
    CircuitEdge result{graph_.from(edge), graph_.to(edge), score.mean(), std::nullopt};
    if (const std::optional<double> margin = score.margin())
      result.interval = {score.mean() - *margin, score.mean() + *margin};
    return result;
  }

  ScoredGraph& scored_;
  const detail::EdgeGraph& graph_;
  const EdgeOptions& options_;
  std::vector<Index> order_;  // of the edges, largest first
};

std::vector<std::string> notes_on(const detail::StageGraph& stages) {
  std::vector<std::string> notes;
  for (const detail::PlacedStage& placed : stages.stages) {
    if (placed.site && placed.stage->parts == 1) notes.push_back(detail::single_input_note(*placed.site));
    if (!placed.site && placed.name.starts_with("attn"))
      notes.push_back(detail::whole_attention_note(placed.name));
  }
  return notes;
}

}  // namespace

std::string to_string(EdgeMethod method) { return std::string(method_names.at(static_cast<int>(method))); }

EdgeMethod parse_edge_method(std::string_view name) {
  const auto* const found = std::ranges::find(method_names, name);
  if (found == method_names.end())
    throw InputError(
        fmt::format("there is no method {}; the methods are eap-ig, eap and exact", excerpt(name)), "method");
  return static_cast<EdgeMethod>(found - method_names.begin());
}

EdgeCircuit find_edge_circuit(const ModelView& model, const PromptPairs& pairs, const PairMetric& metric,
                              const EdgeOptions& options) {
  check_options(options, metric);
  const detail::Inspecting inspecting(model);
  const PrecisionScope exact_products(Precision::f32);
  ScoredGraph scored(model, pairs, metric, options);
  detail::require_gap(pairs, scored.rows.choosing, scored.scores.values);

  EdgeCircuit result{.pairs = pairs.name,
                     .metric = metric.name,
                     .higher_is_better = metric.higher_is_better,
                     .options = options,
                     .chosen_on = std::ssize(scored.rows.choosing),
                     .tested_on = std::ssize(scored.rows.testing),
                     .held_out = scored.rows.holds_out(),
                     .nodes = scored.graph.nodes(),
                     .graph_edges = scored.graph.count()};
  CircuitSearch(scored, options).fill(result);
  const PairValues& whole = scored.testing().whole();
  if (result.held_out) detail::require_gap(pairs, scored.rows.testing, whole);
  result.full = whole.clean;
  result.empty = whole.corrupted;
  result.accuracy = whole.accuracy;
  result.doubt = detail::doubt_on_gap(whole);
  result.notes = notes_on(scored.stages);
  return result;
}

CircuitStep circuit_at_step(const EdgeCircuit& circuit, Index step, const ModelView& model,
                            const PromptPairs& pairs, const PairMetric& metric) {
  const detail::Inspecting inspecting(model);
  const PrecisionScope exact_products(Precision::f32);
  ScoredGraph scored(model, pairs, metric, circuit.options, circuit.nodes);
  const detail::EdgeGraph& graph = scored.graph;
  std::map<std::pair<std::string_view, std::string_view>, Index> numbers;
  for (Index edge = 0; edge < graph.count(); ++edge) numbers[{graph.from(edge), graph.to(edge)}] = edge;

  CircuitStep result{.step = step};
  std::vector<Index> order;
  for (const CircuitEdge& edge : circuit.ranked) {
    const auto found = numbers.find({edge.from, edge.to});
    if (found == numbers.end())
      throw InputError(
          fmt::format("the model of step {} has no edge from {} to {}", step, edge.from, edge.to));
    order.push_back(found->second);
    result.scores.push_back(scored.scores.edges[found->second].mean());
  }
  const EdgeSet kept = graph.circuit(order, circuit.circuit.largest);
  scored.testing().run({kept});
  const PairValues& whole = scored.testing().whole();
  const CircuitTest test = scored.testing().result(kept);
  result.full = whole.clean;
  result.empty = whole.corrupted;
  result.value = test.value;
  result.accuracy = whole.accuracy;
  if (detail::doubt_on_gap(whole).empty()) result.faithfulness = test.faithfulness;
  return result;
}

}  // namespace headlight
