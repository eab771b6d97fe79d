#include <headlight/autograd/detail/checks.h>
#include <headlight/autograd/detail/feed_forward.h>
#include <headlight/autograd/detail/recording.h>
#include <headlight/autograd/detail/stream.h>
#include <headlight/autograd/kernels/elementwise.h>
#include <headlight/autograd/kernels/random.h>
#include <headlight/autograd/ops.h>

#include <numbers>

namespace headlight {
namespace {

using kernels::Unary;

constexpr const char* names[] = {
    "exp",  "log",     "sqrt", "pow",  "abs",       "sin", "cos",
    "tanh", "sigmoid", "relu", "gelu", "gelu_tanh", "silu"};  // in the order of Unary

// An op of its own, since no other op gives the normal distribution function.
Tensor gelu_slope(const Tensor& x) {
  Op op("gelu_slope", {x});
  const Tensor slope = detail::empty_like(x);
  kernels::unary_backward(Unary::gelu, 0, x, ones({}, x.dtype()), slope);
  return op.record_differentiable(slope, [x](Gradients& g) {
    const Tensor square = x * x;
    const Tensor density = exp(square * -0.5) * (std::numbers::inv_sqrtpi / std::numbers::sqrt2);
    g.add(0, g.output() * density * (2 - square));
  });
}

// The slopes of kernels/unary-inl.h at x, where the function is y, from ops that can be recorded.
Tensor composed_slope(Unary function, double exponent, const Tensor& x, const Tensor& y) {
  switch (function) {
    case Unary::exp:
      return y;
    case Unary::log:
      return 1 / x;
    case Unary::sqrt:
      return 0.5 / y;
    case Unary::pow:
      return exponent == 0 ? zeros({}, x.dtype()) : exponent * pow(x, exponent - 1);
    case Unary::abs:
      return cast((x > 0) - (x < 0), x.dtype());
    case Unary::sin:
      return cos(x);
    case Unary::cos:
      return -sin(x);
    case Unary::tanh:
      return 1 - y * y;
    case Unary::sigmoid:
      return y * (1 - y);
    case Unary::relu:
      return cast(x > 0, x.dtype());
    case Unary::gelu:
      return gelu_slope(x);
    case Unary::gelu_tanh: {
      constexpr double c = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
      const Tensor cubic = x * x * (c * 0.044715);
      const Tensor gate = sigmoid(x * (c + cubic));
      return gate + y * (1 - gate) * (c + 3 * cubic);
    }
    case Unary::silu: {
      const Tensor gate = sigmoid(x);
      return gate + y * (1 - gate);
    }
    default:
      throw Error("this function has no composed slope");
  }
}

// The mask is drawn again in the backward pass instead of being stored.
Tensor drop(const Tensor& x, double probability, const Random& stream, Index first_row) {
  Op op("dropout", {x});
  detail::expect_float(op, x);
  op.expect(probability >= 0 && probability < 1, "a probability of at least 0 and below 1");
  const Tensor kept = detail::empty_like(x);
  kernels::dropout(contiguous(x), probability, stream, first_row, kept);
  return op.record_differentiable(
      kept, [=](Gradients& g) { g.add(0, drop(g.output(), probability, stream, first_row)); });
}

Tensor apply(Unary function, const Tensor& x, double exponent = 0) {
  Op op(names[static_cast<int>(function)], {x});
  detail::expect_float(op, x);
  const Tensor y = detail::empty_like(x);
  kernels::unary(function, exponent, x, y);
  return op.record_differentiable(y, [=](Gradients& g) {
    if (g.recorded()) return g.add(0, g.output() * composed_slope(function, exponent, x, g.result()));
    const Tensor upstream = detail::take_output(g);
    const Tensor dx = detail::reuse(upstream);
    kernels::unary_backward(function, exponent, slope_follows_from_value(function) ? g.result() : x, upstream,
                            dx);
    g.add(0, dx);
  });
}

}  // namespace

Tensor detail::activate(Unary function, const Tensor& x) { return apply(function, x); }

Tensor exp(const Tensor& x) { return apply(Unary::exp, x); }
Tensor log(const Tensor& x) { return apply(Unary::log, x); }
Tensor sqrt(const Tensor& x) { return apply(Unary::sqrt, x); }
Tensor pow(const Tensor& x, double exponent) { return apply(Unary::pow, x, exponent); }
Tensor abs(const Tensor& x) { return apply(Unary::abs, x); }
Tensor sin(const Tensor& x) { return apply(Unary::sin, x); }
Tensor cos(const Tensor& x) { return apply(Unary::cos, x); }
Tensor tanh(const Tensor& x) { return apply(Unary::tanh, x); }
Tensor sigmoid(const Tensor& x) { return apply(Unary::sigmoid, x); }
Tensor relu(const Tensor& x) { return apply(Unary::relu, x); }
Tensor gelu(const Tensor& x) { return apply(Unary::gelu, x); }
Tensor gelu_tanh(const Tensor& x) { return apply(Unary::gelu_tanh, x); }
Tensor silu(const Tensor& x) { return apply(Unary::silu, x); }

Tensor dropout(const Tensor& x, double probability) {
  return drop(x, probability, detail::next_stream(), detail::first_random_row());
}

}  // namespace headlight
