// A range of positions from each row of a batch, side by side, so that no work goes into the others.
#pragma once

#include <headlight/autograd/tensor.h>
#include <headlight/data/tokenizer.h>

namespace headlight::detail {

class Packing {
 public:
  // With `chained`, a row is the same as the row above it before its range begins.
  Packing(std::vector<Range> positions, Index length, bool chained = false);

  Index count() const { return starts_.back(); }
  Range tokens_of(Index row) const { return {starts_[row], starts_[row + 1]}; }
  Index token_at(Index row, Index position) const { return starts_[row] + position - positions_[row].begin; }

  Tensor pack(const Tensor& grid) const;  // [row, position, n] -> [token, n]

  // The other positions come from `background`. Without one they copy a token, since a layer may divide by
  // the length of a vector.
  Tensor unpack(const Tensor& tokens, const Tensor& background = {}) const;

 private:
  std::vector<Range> positions_;
  Index length_;
  bool chained_;
  std::vector<Index> starts_;
  Tensor places_;  // i32 [token], in the flattened [row * position]
};

}  // namespace headlight::detail
