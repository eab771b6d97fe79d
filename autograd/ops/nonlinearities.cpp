#include <headlight/autograd/detail/checks.h>
#include <headlight/autograd/detail/recording.h>
#include <headlight/autograd/detail/validate.h>
#include <headlight/autograd/kernels/elementwise.h>
#include <headlight/autograd/kernels/selection.h>
#include <headlight/autograd/kernels/softmax.h>
#include <headlight/autograd/nonlinearities.h>
#include <headlight/autograd/ops.h>

#include <cmath>

namespace headlight {
namespace {

// `slope` is the kernel's derivative again, in ops that can be recorded.
template <class F>
Tensor run_with_slope(const char* name, kernels::Unary function, double parameter, const Tensor& x, F slope) {
  Op op(name, {x});
  detail::expect_float(op, x);
  const Tensor y = detail::empty_like(x);
  kernels::unary(function, parameter, x, y);
  return op.record_differentiable(y, [=](Gradients& g) {
    if (g.recorded()) return g.add(0, g.output() * slope(x));
    const Tensor upstream = detail::take_output(g);
    const Tensor dx = detail::reuse(upstream);
    kernels::unary_backward(function, parameter, x, upstream, dx);
    g.add(0, dx);
  });
}

}  // namespace

Tensor sign(const Tensor& x) {
  Op op("sign", {x});
  const Tensor y = detail::empty_like(x);
  kernels::sign(x, y);
  return op.record_differentiable(
      y, [](Gradients& g) { g.add(0, zeros(g.output().shape(), g.output().dtype())); });
}

Tensor clamp(const Tensor& x, double lowest, double highest) {
  Op op("clamp", {x});
  op.expect(!std::isnan(lowest) && !std::isnan(highest), "bounds that are not NaN");
  op.expect(detail::is_float(x) || (lowest == std::trunc(lowest) && highest == std::trunc(highest)),
            "whole bounds for an i32 tensor: cast() it to f32");
  const Tensor y = detail::empty_like(x);
  kernels::clamp(x, lowest, highest, y);
  return op.record_differentiable(y, [=](Gradients& g) {
    if (g.recorded()) return g.add(0, where((x >= lowest) * (x <= highest), g.output(), 0.0));
    const Tensor upstream = detail::take_output(g);
    const Tensor dx = detail::reuse(upstream);
    kernels::clamp_backward(x, lowest, highest, upstream, dx);
    g.add(0, dx);
  });
}

Tensor softplus(const Tensor& x, double beta, double threshold) {
  if (beta != 1) {
    detail::validate("softplus", {x}, [&](const Op& op) {
      detail::expect_float(op, x);
      op.expect(std::isfinite(beta) && beta != 0, "a finite beta other than 0");
    });
    return softplus(x * beta, 1, threshold) / beta;
  }
  return run_with_slope("softplus", kernels::Unary::softplus, threshold, x,
                        [threshold](const Tensor& at) { return where(at > threshold, 1.0, sigmoid(at)); });
}

Tensor log_sigmoid(const Tensor& x) {
  return run_with_slope("log_sigmoid", kernels::Unary::log_sigmoid, 0, x,
                        [](const Tensor& at) { return sigmoid(-at); });
}

Tensor elu(const Tensor& x, double alpha) {
  return run_with_slope("elu", kernels::Unary::elu, alpha, x, [alpha](const Tensor& at) {
    const Tensor decays = at <= 0;
    return where(decays, alpha * exp(where(decays, at, 0.0)), 1.0);  // the inner one keeps exp finite
  });
}

Tensor logsumexp(const Tensor& x, int axis, bool keep_axis) {
  Op op("logsumexp", {x});
  detail::expect_float(op, x);
  axis = detail::checked_axis(op, axis, x.rank());
  const Shape kept = x.shape().with(axis, 1);
  const Tensor result = empty(keep_axis ? kept : kept.without(axis), x.dtype());
  kernels::logsumexp(contiguous(x), axis, result);
  return op.record_differentiable(
      result, [=](Gradients& g) { g.add(0, softmax(x, axis) * reshape(g.output(), kept)); });
}

}  // namespace headlight
