// Comparisons, and the kernels that choose between values. Inputs broadcast to the output.
#pragma once

#include <headlight/autograd/kernels/view.h>

namespace headlight::kernels {

enum class Comparison { less, less_or_equal, equal, not_equal };

void compare(Comparison comparison, const View& a, const View& b, const View& out);
void where(const View& condition, const View& if_true, const View& if_false, const View& out);
void sign(const View& x, const View& out);

// The larger or the smaller, and `a` of equals. A NaN on either side is chosen, so that it is not hidden.
void choose(bool larger, const View& a, const View& b, const View& out);
// The upstream gradient where the given side was chosen, and 0 elsewhere.
void choose_backward(bool larger, bool of_a, const View& a, const View& b, const View& upstream,
                     const View& out);

// A NaN stays, and the upper bound wins if they cross.
void clamp(const View& x, double lowest, double highest, const View& out);
void clamp_backward(const View& x, double lowest, double highest, const View& upstream, const View& out);

}  // namespace headlight::kernels
