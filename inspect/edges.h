// Finds the edges through which a model answers prompt pairs, and tests them as a circuit:
//
//   const EdgeCircuit circuit = find_edge_circuit(model, pairs, pair_metric(pairs), {.edges = 200});
//
// docs/circuits.md has the definitions.
#pragma once

#include <headlight/inspect/head.h>
#include <headlight/inspect/pair_metric.h>

namespace headlight {

enum class EdgeMethod { eap_ig, eap, exact };
std::string to_string(EdgeMethod method);             // "eap-ig", "eap" or "exact"
EdgeMethod parse_edge_method(std::string_view name);  // or an InputError that lists those

struct EdgeOptions {
  EdgeMethod method = EdgeMethod::eap_ig;
  std::optional<Index> edges;      // test this many of the largest, and draw no curve
  double faithfulness = 0.9;       // or else look for the fewest that reach this
  std::optional<double> held_out;  // the share of the rows to test on; unset for PromptPairs::held_out
  Index steps = 5;                 // of integrated gradients
  Index random_circuits = 3;       // to set beside the circuit; each size on the curve gets one
  std::uint64_t seed = 0;          // for those, and for the rows that are held out
};

// Something that reads the residual stream, writes to it, or both.
struct CircuitNode {
  std::string name;                 // "input", "9.6", "mlp3", "attn2" for a layer in one piece, or "logits"
  std::vector<std::string> inputs;  // its destinations: "9.6.q", "9.6.k" and "9.6.v", or its own name
  Index depth = 0;                  // an edge goes to a greater one; a layer's heads share theirs
  std::optional<Head> head;
};

struct RowInterval {  // 95%, over the rows
  double low = 0;
  double high = 0;
};

struct CircuitEdge {
  std::string from;                     // a node
  std::string to;                       // one of a node's inputs
  double score = 0;                     // positive if the edge helps the task
  std::optional<RowInterval> interval;  // absent with one row
};

// The model with only some edges kept. Every other edge carries its value from the corrupted run.
struct CircuitTest {
  Index largest = 0;  // how many edges were taken, by the size of their scores
  Index edges = 0;    // and how many of those lie on a kept path from the input to the logits
  double value = 0;   // of the metric
  double faithfulness = 0;
  std::optional<RowInterval> interval;
  std::vector<double> random;  // the faithfulness of random circuits with at least as many such edges
};

// The same circuit in the model of an earlier step.
struct CircuitStep {
  Index step = 0;
  double full = 0;
  double empty = 0;
  double value = 0;
  std::optional<double> faithfulness;  // absent unless `full` is clearly better than `empty`
  double accuracy = 0;
  std::vector<double> scores;  // of EdgeCircuit::ranked
};

struct EdgeCircuit {
  std::string pairs;  // their name
  std::string metric;
  bool higher_is_better = true;
  EdgeOptions options;
  Index chosen_on = 0;  // rows
  Index tested_on = 0;
  bool held_out = false;  // whether those are other rows

  std::vector<CircuitNode> nodes;  // of the whole graph, in the order of a pass
  Index graph_edges = 0;

  double full = 0;  // the metric with every edge, and with none, on the rows of the test
  double empty = 0;
  double accuracy = 0;  // of the whole model there
  std::string doubt;    // a sentence, unless `full` is clearly better than `empty`
  CircuitTest circuit;
  std::vector<CircuitEdge> edges;   // the circuit's, largest first
  std::vector<CircuitEdge> ranked;  // the graph's largest: circuit.largest of them, or 2,000 if that is more
  std::vector<CircuitTest> curve;   // at 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50 and 100% of the graph's edges

  std::vector<CircuitStep> training;  // in the order of the steps
  std::vector<std::string> notes;     // a sentence for each layer that is not split in full
};

// It is an InputError if the residual stream is not a sum of sources, or if the metric is the same on the
// clean and the corrupted prompts.
EdgeCircuit find_edge_circuit(const ModelView& model, const PromptPairs& pairs, const PairMetric& metric,
                              const EdgeOptions& options = {});

// Scores and tests a circuit again, on the same pairs, in the model as it was at another step.
CircuitStep circuit_at_step(const EdgeCircuit& circuit, Index step, const ModelView& model,
                            const PromptPairs& pairs, const PairMetric& metric);

}  // namespace headlight
