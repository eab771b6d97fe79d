#include <headlight/autograd/detail/checks.h>
#include <headlight/autograd/kernels/gather.h>
#include <headlight/autograd/ops.h>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace headlight::detail {

void expect_indices(const Op& op, const Tensor& contiguous_indices, Index lowest, Index limit,
                    const char* what) {
  op.expect(contiguous_indices.dtype() == DType::i32, "i32 indices");
  if (const auto outside = kernels::find_outside(contiguous_indices, lowest, limit)) {
    op.fail(fmt::format("{} {} is out of range; it must be from 0 to {}", what, *outside, limit - 1));
  }
}

void expect_blas_sizes(const Op& op, Index m, Index n, Index k) {
  op.expect(std::max({m, n, k}) <= std::numeric_limits<std::int32_t>::max(),
            "sizes that fit OpenBLAS's 32 bits");
}

Tensor like(const Tensor& x, double value) {
  if (x.dtype() == DType::i32 && (value != std::trunc(value) || std::abs(value) > 0x1p31 - 1)) {
    throw InputError("an i32 tensor cannot be combined with " + std::to_string(value) + ": cast() it to f32");
  }
  return full({}, value, x.dtype());
}

Tensor contiguous_if_defined(const Tensor& x) { return x.defined() ? contiguous(x) : x; }

Tensor with_unit_last_stride(const Tensor& x) { return x.strides()[-1] == 1 ? x : clone(x); }

Tensor as_rows(const Tensor& x) { return reshape(x, {x.shape().without(-1).count(), x.size(-1)}); }

}  // namespace headlight::detail
