// Kernels that move and choose elements.
#pragma once

#include <headlight/autograd/kernels/view.h>

#include <optional>

namespace headlight::kernels {

double element(const View& x, Index offset);
void fill(const View& out, double value);
void copy(const View& from, const View& to);  // broadcasts and converts
void where(const View& condition, const View& if_true, const View& if_false, const View& out);
void clamp(const View& x, double lowest, double highest, const View& out);

void gather(const View& x, int axis, const View& indices, const View& out);  // the other axes broadcast
// The values have the indices' shape, and so has `out` except along the axis.
void scatter(const View& values, int axis, const View& indices, bool adds, const View& out);

// The rest take contiguous views.

// The first index outside lowest ... limit - 1, if there is one.
std::optional<Index> find_outside(const View& indices, Index lowest, Index limit);
Index count_not_negative(const View& indices);

Index count_nonzero(const View& x);
void list_nonzero(const View& x, const View& out);  // [count, rank]

// out[outer, i] = x[outer, indices[i]]
void gather_rows(const View& x, const detail::AroundAxis& parts, const View& indices, const View& out);

}  // namespace headlight::kernels
