// Each edge's score, by attribution or by patching.
#pragma once

#include <headlight/inspect/detail/edge_graph.h>
#include <headlight/inspect/detail/row_mean.h>

namespace headlight::detail {

struct EdgeScores {
  std::vector<RowMean> edges;
  PairValues values;  // of the rows, in the order given
};

EdgeScores score_edges(const StageGraph& stages, const EdgeGraph& graph, PairRows rows,
                       const PairMetric& metric, const EdgeOptions& options);

}  // namespace headlight::detail
