// Validation that several ops share.
#pragma once

#include <headlight/autograd/detail/state.h>
#include <headlight/autograd/tape.h>

namespace headlight::detail {

// The axis counted from the front.
inline int checked_axis(const Op& op, int axis, int rank) {
  if (axis < -rank || axis >= rank) op.fail("there is no axis " + std::to_string(axis));
  return axis < 0 ? axis + rank : axis;
}

inline void expect_float(const Op& op, const Tensor& x) { op.expect(is_float(x), "an f32 or f64 tensor"); }

// For a gain or bias, which may be absent.
inline bool is_optional_vector(const Tensor& vector, Index size, DType dtype) {
  return !vector.defined() || (vector.shape() == Shape{size} && vector.dtype() == dtype);
}

// Each index is in lowest ... limit - 1. `what` names an index in the message.
void expect_indices(const Op& op, const Tensor& contiguous_indices, Index lowest, Index limit,
                    const char* what);

void expect_blas_sizes(const Op& op, Index m, Index n, Index k);

inline Tensor empty_like(const Tensor& x) { return empty(x.shape(), x.dtype()); }
inline Tensor reuse(const Tensor& x) {
  return is_exclusive(x) ? x : empty_like(x);
}  // as an output, while it is warm
Tensor like(const Tensor& x, double value);  // a number as a tensor that can meet x
Tensor contiguous_if_defined(const Tensor& x);
Tensor with_unit_last_stride(const Tensor& x);
Tensor as_rows(const Tensor& x);  // [..., width] -> [rows, width]

}  // namespace headlight::detail
