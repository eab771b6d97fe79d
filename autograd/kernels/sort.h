#pragma once

#include <headlight/autograd/kernels/view.h>

namespace headlight::kernels {

// Where the first elements of each line would come from in a stable sort, with NaN above every number: as
// many as `out` has along the axis. Both views are contiguous.
void sort_positions(const View& x, int axis, bool descending, const View& out);

}  // namespace headlight::kernels
