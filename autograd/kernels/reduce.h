// Reductions of contiguous views, in an order that depends on the shape alone.
#pragma once

#include <headlight/autograd/kernels/view.h>

namespace headlight::kernels {

// An f32 x is added in f64 if that is the output's dtype.
void sum(const View& x, const detail::AroundAxis& parts, const View& out);

// Where the first maximum or minimum is. A NaN wins.
void find_extreme(const View& x, const detail::AroundAxis& parts, bool largest, const View& out);

// out[outer, indices[i]] += rows[outer, i], where `parts` describes the output.
void scatter_add_rows(const View& rows, const detail::AroundAxis& parts, const View& indices,
                      const View& out);

}  // namespace headlight::kernels
