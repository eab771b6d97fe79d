// Runs the clean prompts with only some edges kept. The others carry their values from the corrupted run.
#pragma once

#include <headlight/inspect/detail/edge_graph.h>

#include <map>

namespace headlight::detail {

class CircuitTester {
 public:
  // `known` are the whole model's values on these rows, if they have been measured.
  CircuitTester(const StageGraph& stages, const EdgeGraph& graph, PairRows rows, const PairMetric& metric,
                std::optional<PairValues> known);

  // Goes through the rows once for all the circuits that are new to it.
  void run(const std::vector<EdgeSet>& circuits);

  // These need a run first.
  const PairValues& whole() const { return whole_; }
  CircuitTest result(const EdgeSet& circuit) const;

 private:
  const StageGraph& stages_;
  const EdgeGraph& graph_;
  PairRows rows_;
  const PairMetric& metric_;
  PairValues whole_;
  std::map<EdgeSet, std::vector<double>> values_;  // of each row
};

}  // namespace headlight::detail
