#pragma once

#include <headlight/autograd/kernels/view.h>

namespace headlight::kernels {

// out [..., m, n] becomes, or gains, a [..., m, k] times b [..., k, n], never in bf16. The leading axes of a
// and b broadcast, and the products are summed along those that `out` lacks. All three views must fit BLAS.
void multiply_batches(const View& a, const View& b, const View& out, bool accumulate);

View with_matrices_transposed(View x);

}  // namespace headlight::kernels
