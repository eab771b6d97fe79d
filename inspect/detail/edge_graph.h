// The edges between a model's stages, by number, and sets of them.
#pragma once

#include <headlight/inspect/detail/stage_graph.h>

namespace headlight::detail {

using EdgeSet = std::vector<bool>;

// Sources and nodes have the same numbers: 0 is the input, and the logits are the last node. Each reader's
// edges are numbered together, by their source.
class EdgeGraph {
 public:
  explicit EdgeGraph(const StageGraph& stages);

  // A stage's place in those numbers. After the last stage comes one for the logits.
  struct Layer {
    Index first_source = 0;
    Index first_edge = 0;
    Index visible = 0;  // sources
    Index readers = 0;

    Index edge(Index reader, Index source) const { return first_edge + reader * visible + source; }
  };

  const std::vector<Layer>& layers() const { return layers_; }
  const std::vector<CircuitNode>& nodes() const { return nodes_; }
  Index sources() const { return std::ssize(nodes_) - 1; }
  Index count() const { return std::ssize(edges_); }

  const std::string& from(Index edge) const { return nodes_[edges_[edge].from].name; }
  const std::string& to(Index edge) const { return nodes_[edges_[edge].to].inputs[edges_[edge].part]; }

  // The first `taken` of these edges, less those on no kept path from the input to the logits.
  EdgeSet circuit(std::span<const Index> order, Index taken) const;

  // Takes edges in a random order until the circuit has this many.
  EdgeSet random_circuit(Index edges, Random random) const;

 private:
  struct Edge {
    Index from;
    Index to;
    Index part;
  };

  std::vector<Layer> layers_;
  std::vector<CircuitNode> nodes_;
  std::vector<Edge> edges_;
};

Index edges_in(const EdgeSet& edges);
std::vector<Index> shuffled_indices(Index count, Random random);

}  // namespace headlight::detail
