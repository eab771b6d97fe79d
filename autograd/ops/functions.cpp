#include <headlight/autograd/detail/checks.h>
#include <headlight/autograd/detail/feed_forward.h>
#include <headlight/autograd/detail/recording.h>
#include <headlight/autograd/detail/stream.h>
#include <headlight/autograd/kernels/elementwise.h>
#include <headlight/autograd/kernels/random.h>
#include <headlight/autograd/ops.h>

namespace headlight {
namespace {

using kernels::Unary;

constexpr const char* names[] = {
    "exp",  "log",     "sqrt", "pow",  "abs",       "sin", "cos",
    "tanh", "sigmoid", "relu", "gelu", "gelu_tanh", "silu"};  // in the order of Unary

Tensor apply(Unary function, const Tensor& x, double exponent = 0) {
  Op op(names[static_cast<int>(function)], {x});
  detail::expect_float(op, x);
  const Tensor y = detail::empty_like(x);
  kernels::unary(function, exponent, x, y);
  return op.record(y, [=](Gradients& g) {
    const Tensor upstream = detail::take_output(g);
    const Tensor dx = detail::reuse(upstream);
    kernels::unary_backward(function, exponent, x, upstream, dx);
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
  Op op("dropout", {x});
  detail::expect_float(op, x);
  op.expect(probability >= 0 && probability < 1, "a probability of at least 0 and below 1");
  // The mask is drawn again in the backward pass instead of being stored.
  const auto drop = [probability, stream = detail::next_stream(),
                     first_row = detail::first_random_row()](const Tensor& values) {
    Tensor kept = detail::empty_like(values);
    kernels::dropout(contiguous(values), probability, stream, first_row, kept);
    return kept;
  };
  return op.record(drop(x), [drop](Gradients& g) { g.add(0, drop(g.output())); });
}

}  // namespace headlight
