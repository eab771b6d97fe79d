// An EdgeCircuit as JSON. Nothing is rounded, since an edge's score can be very small.
#include <headlight/report/detail/edge_index.h>
#include <headlight/report/edge_report.h>

#include <nlohmann/json.hpp>

#include <optional>
#include <utility>

namespace headlight {
namespace {

nlohmann::ordered_json row_interval_json(const std::optional<RowInterval>& interval) {
  if (!interval) return nullptr;
  return {interval->low, interval->high};
}

nlohmann::ordered_json kept_edges_json(const EdgeCircuit& circuit) {
  const detail::EdgeIndex index(circuit);
  auto edges = nlohmann::ordered_json::array();
  for (const CircuitEdge& edge : circuit.edges) {
    nlohmann::ordered_json entry{{"from", edge.from},
                                 {"to", edge.to},
                                 {"score", edge.score},
                                 {"interval", row_interval_json(edge.interval)}};
    for (const CircuitStep& step : circuit.training)
      entry["scores"].push_back(step.scores.at(index.rank(edge)));
    edges.push_back(std::move(entry));
  }
  return edges;
}

nlohmann::ordered_json curve_point_json(const CircuitTest& test, Index graph_edges) {
  return {{"largest", test.largest},
          {"edges", test.edges},
          {"share", static_cast<double>(test.largest) / static_cast<double>(graph_edges)},
          {"circuit", test.value},
          {"faithfulness", test.faithfulness},
          {"interval", row_interval_json(test.interval)},
          {"random", test.random}};
}

nlohmann::ordered_json circuit_step_json(const CircuitStep& step) {
  return {{"step", step.step},
          {"full", step.full},
          {"empty", step.empty},
          {"circuit", step.value},
          {"faithfulness", step.faithfulness ? nlohmann::ordered_json(*step.faithfulness) : nullptr},
          {"accuracy", step.accuracy}};
}

}  // namespace

std::string to_json(const EdgeCircuit& circuit) {
  nlohmann::ordered_json json{{"pairs", circuit.pairs},
                              {"metric", circuit.metric},
                              {"method", to_string(circuit.options.method)},
                              {"ablation", "corrupted"},
                              {"chosen_on", circuit.chosen_on},
                              {"tested_on", circuit.tested_on},
                              {"held_out", circuit.held_out},
                              {"graph_edges", circuit.graph_edges},
                              {"largest", circuit.circuit.largest},
                              {"accuracy", circuit.accuracy},
                              {"full", circuit.full},
                              {"empty", circuit.empty},
                              {"circuit", circuit.circuit.value},
                              {"faithfulness", circuit.circuit.faithfulness},
                              {"faithfulness_interval", row_interval_json(circuit.circuit.interval)},
                              {"random", circuit.circuit.random},
                              {"edges", kept_edges_json(circuit)}};
  for (const CircuitTest& test : circuit.curve)
    json["curve"].push_back(curve_point_json(test, circuit.graph_edges));
  for (const CircuitStep& step : circuit.training) json["training"].push_back(circuit_step_json(step));
  json["doubt"] = circuit.doubt.empty() ? nlohmann::ordered_json() : nlohmann::ordered_json(circuit.doubt);
  json["notes"] = circuit.notes;
  return json.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

}  // namespace headlight
