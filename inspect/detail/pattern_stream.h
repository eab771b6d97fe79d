// Attention patterns in pieces of bounded size, since whole ones grow with the square of the context.
#pragma once

#include <headlight/inspect/detail/sites.h>

namespace headlight::detail {

constexpr Index most_pattern_cells = Index{1} << 22;  // 16 MB

// Whole rows of the batch, or some queries of one row. Its keys begin at 0 and include all that are visible.
struct PatternPiece {
  Index first_row = 0;
  Index first_query = 0;
  Tensor values;  // contiguous f32 [row, head, query, key]
  bool ends_rows = true;
  bool square = true;            // the whole pattern has a query and a key for each token
  std::vector<Weights> weights;  // of each head, before they were made shares; empty for a softmax
};

// Runs the batch and visits the pieces of each of `layers`, by its index there, in the order of their rows
// and queries. A row's pattern is made whole only by a user's own attention or model, or for a hook on it.
void stream_patterns(const ModelView& model, const Batch& batch, const std::vector<Index>& layers,
                     const std::function<void(std::size_t index, const PatternPiece& piece)>& visit,
                     Index most_cells = most_pattern_cells);

}  // namespace headlight::detail
