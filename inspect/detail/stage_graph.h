// A model as stages around a residual stream, and the edges between their sources and readers.
#pragma once

#include <headlight/inspect/detail/pair_batch.h>
#include <headlight/inspect/detail/stage.h>
#include <headlight/inspect/edges.h>

namespace headlight::detail {

struct PlacedStage {
  std::unique_ptr<Stage> stage;
  std::string name;           // of its node, if it is in one piece
  std::optional<Index> site;  // or of its heads
  Index block = 0;
  Index sees = 0;       // its readers see the input and the sources of so many stages
  bool direct = false;  // it calls its layers, and not the whole model

  // For each source, the node with its readers.
  std::vector<CircuitNode> nodes() const;
};

struct StageGraph {
  ModelView model;
  std::vector<PlacedStage> stages;
  bool causal = true;          // no position depends on a later one
  bool direct_readout = true;  // the view's readout gives the logits of single tokens
};

std::string_view stream_obstacle(const ModelView& model);  // to finding the stages; empty if none is known

// Each stage is the finest and fastest that reproduces the model on one of these rows, or if `like` has
// nodes, that has those too. It is an InputError if a layer reads more than the stream.
StageGraph find_stages(const ModelView& model, PairRows rows, const std::vector<CircuitNode>& like = {});

}  // namespace headlight::detail
