// Nonlinear functions beyond those in ops.h.
#pragma once

#include <headlight/autograd/tensor.h>

namespace headlight {

Tensor sign(const Tensor& x);  // -1, 0 or 1, and 0 for NaN. Its gradient is 0.

// A bound may be infinite. An element that equals a bound gets its gradient.
Tensor clamp(const Tensor& x, double lowest, double highest);

// log(1 + exp(beta * x)) / beta, or x itself where beta * x is above the threshold.
Tensor softplus(const Tensor& x, double beta = 1, double threshold = 20);
Tensor log_sigmoid(const Tensor& x);
Tensor elu(const Tensor& x, double alpha = 1);  // x above 0, and alpha * (exp(x) - 1) elsewhere

// A row that is empty or all -inf gives -inf, and a zero gradient.
Tensor logsumexp(const Tensor& x, int axis, bool keep_axis = false);

}  // namespace headlight
