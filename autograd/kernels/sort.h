#pragma once

#include <headlight/autograd/kernels/view.h>

namespace headlight::kernels {

// Where the first elements of each row would come from in a stable sort, with NaN above every number: as
// many as a row of `out` has. Both views are contiguous.
void sort_positions(const View& x, bool descending, const View& out);

}  // namespace headlight::kernels
