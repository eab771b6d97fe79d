// Kernels that read and write at i32 indices.
#pragma once

#include <headlight/autograd/kernels/view.h>

#include <optional>

namespace headlight::kernels {

void gather(const View& x, int axis, const View& indices, const View& out);  // the other axes broadcast
// The values have the indices' shape, and so has `out` except along the axis.
void scatter(const View& values, int axis, const View& indices, bool adds, const View& out);

// The rest take contiguous views.

// out[outer, i] = x[outer, indices[i]]
void gather_rows(const View& x, const detail::AroundAxis& parts, const View& indices, const View& out);
// out[outer, indices[i]] += rows[outer, i], where `parts` describes the output.
void scatter_add_rows(const View& rows, const detail::AroundAxis& parts, const View& indices,
                      const View& out);

// The first index outside lowest ... limit - 1, if there is one.
std::optional<Index> find_outside(const View& indices, Index lowest, Index limit);
Index count_not_negative(const View& indices);

Tensor list_nonzero(const View& x);  // i32 [count, rank]

}  // namespace headlight::kernels
