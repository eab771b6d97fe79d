#pragma once

#include <headlight/autograd/kernels/view.h>
#include <headlight/autograd/random.h>

namespace headlight::kernels {

enum class Distribution { uniform, normal };

// f32 and f64 tensors get the same values, to rounding. `first` elements of the sequence are left out.
void fill_random(const View& out, Distribution distribution, const Random& stream, Index first);

// out = x / (1 - probability), or 0. Row r of the first axis draws from stream.fork(first_row + r).
void dropout(const View& x, double probability, const Random& stream, Index first_row, const View& out);

}  // namespace headlight::kernels
