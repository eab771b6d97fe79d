#include <headlight/autograd/positions.h>
#include <headlight/autograd/sequences.h>
#include <headlight/autograd/tape.h>

namespace headlight {

Tensor positions_from_padding(const Tensor& padding) {
  const Op op("positions_from_padding", {detach(padding)});
  op.expect(padding.dtype() == DType::i32 && padding.rank() == 2, "an i32 padding mask [batch, token]");
  const Tensor real_so_far = cumsum(cast(not_equal(padding, 0), DType::f64), 1);
  return cast(relu(real_so_far - 1), DType::i32);
}

}  // namespace headlight
