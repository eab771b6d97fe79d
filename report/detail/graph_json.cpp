#include <headlight/report/detail/graph_json.h>

#include <headlight/data/text.h>
#include <headlight/report/detail/curves.h>
#include <headlight/report/detail/edge_finding.h>
#include <headlight/report/detail/edge_index.h>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace headlight::detail {
namespace {

using nlohmann::json;

constexpr std::size_t max_drawn_edges = 4000;
constexpr std::size_t max_step_scores = 200'000;  // steps times edges

double drawn_score(double score) { return std::isfinite(score) ? to_five_digits(score) : 0; }

json drawn_interval(const std::optional<RowInterval>& interval) {
  if (!interval) return nullptr;
  return {drawn_score(interval->low), drawn_score(interval->high)};
}

json drawn_nodes(const EdgeCircuit& circuit) {
  json nodes = json::array();
  for (const CircuitNode& node : circuit.nodes) {
    nodes.push_back({{"name", printable(node.name)},
                     {"depth", node.depth},
                     {"head", node.head ? json(to_string(*node.head)) : json()}});
  }
  return nodes;
}

json drawn_edges(const EdgeCircuit& circuit, const EdgeIndex& index, std::size_t count) {
  json edges = json::array();
  for (const CircuitEdge& edge : std::span(circuit.ranked).first(count)) {
    const std::size_t to = index.destination(edge);
    const bool is_whole = edge.to == circuit.nodes[to].name;
    edges.push_back({{"from", index.source(edge)},
                     {"to", to},
                     {"input", is_whole ? "" : printable(edge.to.substr(edge.to.rfind('.') + 1))},
                     {"score", drawn_score(edge.score)},
                     {"interval", drawn_interval(edge.interval)}});
  }
  return edges;
}

// The curve and the circuit itself, from the smallest up.
json tested_sizes(const EdgeCircuit& circuit) {
  std::map<Index, const CircuitTest*> by_size{{circuit.circuit.largest, &circuit.circuit}};
  for (const CircuitTest& test : circuit.curve) {
    if (test.largest > 0) by_size.emplace(test.largest, &test);
  }
  json tests = json::array();
  for (const auto& [largest, test] : by_size) {
    tests.push_back({{"largest", largest},
                     {"edges", test->edges},
                     {"faithfulness", test->faithfulness},
                     {"interval", drawn_interval(test->interval)},
                     {"random", test->random}});
  }
  return tests;
}

json drawn_steps(const EdgeCircuit& circuit, std::size_t edges) {
  json steps = json::array();
  const std::size_t room = max_step_scores / std::max<std::size_t>(edges, 1);
  for (const std::size_t i : thinned_indices(circuit.training.size(), room)) {
    const CircuitStep& step = circuit.training[i];
    std::vector<double> scores(edges);
    for (std::size_t rank = 0; rank < edges; ++rank) scores[rank] = drawn_score(step.scores.at(rank));
    steps.push_back({{"step", step.step},
                     {"accuracy", step.accuracy},
                     {"faithfulness", step.faithfulness ? json(*step.faithfulness) : json()},
                     {"scores", scores}});
  }
  return steps;
}

}  // namespace

json graph_json(const EdgeCircuit& circuit) {
  const EdgeIndex index(circuit);
  const std::size_t count = std::min(circuit.ranked.size(), max_drawn_edges);
  std::vector<std::size_t> followed = index.followed();
  std::erase_if(followed, [&](std::size_t rank) { return rank >= count; });
  json notes = json::array();
  for (const std::string& note : circuit.notes) notes.push_back(printable(note));
  const Finding finding = describe_circuit(circuit);
  return {{"finding", printable(finding.headline + ". " + finding.summary)},
          {"largest", circuit.circuit.largest},
          {"nodes", drawn_nodes(circuit)},
          {"edges", drawn_edges(circuit, index, count)},
          {"tests", tested_sizes(circuit)},
          {"steps", drawn_steps(circuit, count)},
          {"followed", followed},
          {"notes", notes}};
}

}  // namespace headlight::detail
