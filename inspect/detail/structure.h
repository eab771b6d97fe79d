// Where a model's attention and residual stream are, and what may be assumed of them.
#pragma once

#include <headlight/inspect/view.h>

#include <map>

namespace headlight::detail {

using Point = ModelView::Point;
using AttentionSite = ModelView::AttentionSite;

// Something that adds to the residual stream.
struct StreamWriter {
  std::string component;  // "embed", "0.attn" or "0.mlp"
  Point point;
  Point result;      // the same by head, if it is one site's output
  Index block = -1;  // among block_inputs; -1 for an embedding
};

struct Structure {
  std::vector<AttentionSite> sites;
  std::map<std::string, Index, std::less<>> visits;  // of the hook points that are not reached just once

  std::vector<Point> block_inputs;  // in the order of a pass
  std::vector<Point> block_outputs;
  std::vector<StreamWriter> writers;

  bool additive = false;        // blocks only add to the stream
  bool itemized = false;        // and the writers are all that they add
  bool reads_out = false;       // the logits are the readout of the stream at its end
  bool linear_readout = false;  // and the final norm and the output matrix are all of that readout

  // Each site's block, if it needs only the stream and the padding, and so can be run alone. Else empty.
  std::vector<SequenceLayer*> blocks;
  bool stock_attention = false;  // each site is a plain MultiHeadAttention that gets only the padding
  bool stock_blocks = false;     // and no user's layer could carry a value from one block to another
};

Structure trace_structure(const ModelView& model);

// Traces only what a user's code may have changed. `as_written` promises that its own forward is what runs.
Structure transformer_structure(const ModelView& view, const Transformer& model, bool as_written);

inline bool has_stock_attention(const TransformerConfig& config) {
  return config.attention.empty() && config.block.empty() && config.architecture.empty();
}

bool nearly_equal(const Tensor& a, const Tensor& b);  // for two ways to one value; false if either has a NaN

std::string_view owner_of(std::string_view hook);  // "blocks.0.attn." for "blocks.0.attn.hook_z"

}  // namespace headlight::detail
