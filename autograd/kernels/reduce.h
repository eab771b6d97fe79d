// Reductions, in an order that depends on shapes and strides alone.
#pragma once

#include <headlight/autograd/kernels/view.h>

namespace headlight::kernels {

// Sums over the axes along which `out` broadcasts to x. An f32 x is added in f64 if that is the output's
// dtype.
void sum(const View& x, const View& out);
void sum(const View& x, const detail::AroundAxis& parts, const View& out);  // of contiguous views

// The same for a * b, which is never stored. The three have one dtype, f32 or f64, and `b` broadcasts to `a`.
// There must be an axis to sum over.
void sum_products(const View& a, const View& b, const View& out);

// The first maximum or minimum of each line along the axis, and its i32 position. A NaN wins. The results
// have x's shape with 1 along the axis, and are contiguous.
void find_extremes(const View& x, int axis, bool largest, const View& values, const View& positions);

}  // namespace headlight::kernels
