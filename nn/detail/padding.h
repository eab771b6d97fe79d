#pragma once

#include <headlight/autograd/positions.h>

#include <fmt/format.h>

namespace headlight::detail {

inline void check_padding(const Tensor& padding, Index batch, Index keys) {
  if (!padding.defined() || (padding.dtype() == DType::i32 && padding.shape() == Shape{batch, keys})) return;
  throw InputError(
      fmt::format("expected i32 padding [{}, {}], with an entry for every key, cached ones too; got {} {}",
                  batch, keys, to_string(padding.dtype()), to_string(padding.shape())));
}

// [batch, count]: where the tokens stand that follow `past` cached ones. Undefined without padding.
inline Tensor new_positions(const Tensor& padding, Index past) {
  return padding.defined() ? slice(positions_from_padding(padding), 1, past, padding.size(1)) : Tensor();
}

}  // namespace headlight::detail
