#pragma once

#include <headlight/autograd/kernels/elementwise.h>

namespace headlight::detail {

Tensor activate(kernels::Unary function, const Tensor& x);

// linear(activation(linear(x, up, up_bias)), down, down_bias), to the same bits. The activation runs inside
// the first product, and its derivative inside the second one's gradient.
Tensor feed_forward(const Tensor& x, const Tensor& up, const Tensor& up_bias, kernels::Unary activation,
                    const Tensor& down, const Tensor& down_bias);

}  // namespace headlight::detail
