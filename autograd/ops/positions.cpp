#include <headlight/autograd/positions.h>
#include <headlight/autograd/tape.h>

#include <algorithm>

namespace headlight {

Tensor positions_from_padding(const Tensor& padding) {
  const Op op("positions_from_padding", {detach(padding)});
  op.expect(padding.dtype() == DType::i32 && padding.rank() == 2, "an i32 padding mask [batch, token]");
  Tensor positions = clone(padding);
  const std::span<std::int32_t> values = positions.mutable_values<std::int32_t>();
  const auto tokens = static_cast<std::size_t>(padding.size(1));
  for (std::size_t first = 0; first < values.size(); first += tokens) {
    std::int32_t latest = -1;
    for (std::int32_t& value : values.subspan(first, tokens)) {
      if (value != 0) ++latest;
      value = std::max(latest, 0);
    }
  }
  return positions;
}

}  // namespace headlight
