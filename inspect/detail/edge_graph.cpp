#include <headlight/inspect/detail/edge_graph.h>

#include <algorithm>
#include <numeric>

namespace headlight::detail {

EdgeGraph::EdgeGraph(const StageGraph& stages) : nodes_{{"input", {}, 0, std::nullopt}} {
  const auto add = [&](const std::vector<CircuitNode>& nodes, Index sees) {
    const Index first = std::ssize(nodes_);
    const Index sources = std::ssize(nodes);
    const Index visible = sees < std::ssize(layers_) ? layers_[sees].first_source : first;
    const Layer& layer =
        layers_.emplace_back(Layer{first, count(), visible, sources * std::ssize(nodes.front().inputs)});
    for (Index reader = 0; reader < layer.readers; ++reader) {
      for (Index source = 0; source < visible; ++source)
        edges_.push_back({source, first + reader % sources, reader / sources});
    }
    nodes_.insert(nodes_.end(), nodes.begin(), nodes.end());
  };
  for (const PlacedStage& placed : stages.stages) add(placed.nodes(), placed.sees);
  const Index all = std::ssize(stages.stages);
  add({{"logits", {"logits"}, all + 1, std::nullopt}}, all);
}

EdgeSet EdgeGraph::circuit(std::span<const Index> order, Index taken) const {
  EdgeSet kept(edges_.size());
  for (const Index edge : order.first(taken)) kept[edge] = true;

  // Every edge into a node has a lower number than those out of it.
  std::vector<bool> reached(nodes_.size());
  reached.front() = true;
  for (Index edge = 0; edge < count(); ++edge) {
    kept[edge] = kept[edge] && reached[edges_[edge].from];
    if (kept[edge]) reached[edges_[edge].to] = true;
  }
  std::vector<bool> heard(nodes_.size());
  heard.back() = true;
  for (Index edge = count() - 1; edge >= 0; --edge) {
    kept[edge] = kept[edge] && heard[edges_[edge].to];
    if (kept[edge]) heard[edges_[edge].from] = true;
  }
  return kept;
}

EdgeSet EdgeGraph::random_circuit(Index edges, Random random) const {
  const std::vector<Index> order = shuffled_indices(count(), random);
  Index too_few = -1;
  Index enough = count();
  while (enough - too_few > 1) {
    const Index middle = (too_few + enough) / 2;
    (edges_in(circuit(order, middle)) >= edges ? enough : too_few) = middle;
  }
  return circuit(order, enough);
}

Index edges_in(const EdgeSet& edges) { return std::count(edges.begin(), edges.end(), true); }

std::vector<Index> shuffled_indices(Index count, Random random) {
  std::vector<Index> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (Index i = count - 1; i > 0; --i) std::swap(order[i], order[random.below(i + 1)]);
  return order;
}

}  // namespace headlight::detail
