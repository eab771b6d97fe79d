// Arithmetic on each element. Inputs broadcast to the output, which may be one of them.
#pragma once

#include <headlight/autograd/kernels/view.h>

#include <type_traits>

namespace headlight::kernels {

enum class Unary {
  exp,
  log,
  sqrt,
  pow,
  abs,
  sin,
  cos,
  tanh,
  sigmoid,
  relu,
  gelu,
  gelu_tanh,
  silu,
  softplus,
  log_sigmoid,
  elu
};
enum class Binary { add, subtract, multiply, divide };

constexpr bool slope_follows_from_value(Unary f) {
  return f == Unary::exp || f == Unary::sqrt || f == Unary::tanh || f == Unary::sigmoid || f == Unary::relu;
}

// The parameter is pow's exponent, softplus's threshold or elu's alpha.
void unary(Unary function, double parameter, const View& x, const View& out);
// `saved` is the function's value if the slope follows from that, and otherwise its argument.
void unary_backward(Unary function, double parameter, const View& saved, const View& upstream,
                    const View& out);

// Replaces values by the function of them, on the calling thread, and writes its slopes unless that is null.
using ActivateRun = void (*)(void* values, void* slopes, Index count);
ActivateRun activation_kernel(Unary function, DType dtype);  // from relu to silu

void binary(Binary operation, const View& a, const View& b, const View& out);

// out = a * b, or its negative. If it accumulates, it adds that to `out`, with the bits of a separate
// addition.
void add_product(const View& a, const View& b, bool negated, bool accumulate, const View& out);

// Turns an enumerator from First to Last into a compile-time constant for a generic function.
template <auto First, auto Last, class F>
void with_constant(decltype(First) value, const F& function) {
  if (value == First) return function(std::integral_constant<decltype(First), First>{});
  if constexpr (First != Last) {
    with_constant<static_cast<decltype(First)>(static_cast<int>(First) + 1), Last>(value, function);
  }
}

}  // namespace headlight::kernels
