#include <headlight/autograd/detail/checks.h>
#include <headlight/autograd/detail/recording.h>
#include <headlight/autograd/kernels/norm.h>
#include <headlight/autograd/ops.h>

namespace headlight {
namespace {

Tensor composed_norm(Tensor x, const Tensor& gain, const Tensor& bias, double epsilon, bool centers) {
  if (centers) {
    x = x - mean(x, -1, true);
    x = x - mean(x, -1, true);  // takes out the rounding error of a large mean
  }
  x = x / sqrt(mean(x * x, -1, true) + epsilon);
  if (gain.defined()) x = x * gain;
  return bias.defined() ? x + bias : x;
}

Tensor normalize(const char* name, const Tensor& x, const Tensor& gain, const Tensor& bias, double epsilon,
                 bool centers) {
  Op op(name, {x, gain, bias});
  detail::expect_float(op, x);
  op.expect(x.rank() >= 1 && x.size(-1) > 0, "a last axis to normalize");
  op.expect(detail::is_optional_vector(gain, x.size(-1), x.dtype()) &&
                detail::is_optional_vector(bias, x.size(-1), x.dtype()),
            "a gain and bias as long as the last axis, of the same dtype");
  op.expect(epsilon >= 0, "an epsilon of at least 0");

  const Tensor input = contiguous(x);
  const Tensor scale = detail::contiguous_if_defined(gain);
  const Tensor statistics = empty(x.shape().with(-1, 2), x.dtype());
  const Tensor y = detail::empty_like(x);
  kernels::normalize({input, scale, statistics, centers}, detail::contiguous_if_defined(bias), epsilon, y);

  return op.record_differentiable(y, [=](Gradients& g) {
    if (g.recorded())
      return g.add_through(composed_norm(g.input(0), g.input(1), g.input(2), epsilon, centers));
    const Tensor unwanted = g.wants(0) ? Tensor() : detail::empty_like(input);
    const auto [dx, accumulate] =
        g.wants(0) ? detail::gradient_target(g, 0) : detail::GradientTarget{unwanted, false};
    const Tensor gain_and_bias = empty({2, input.size(-1)}, input.dtype());
    kernels::normalize_backward({input, scale, statistics, centers}, contiguous(g.output()), dx, accumulate,
                                gain_and_bias);
    g.add(1, select(gain_and_bias, 0, 0));
    g.add(2, select(gain_and_bias, 0, 1));
  });
}

}  // namespace

Tensor layer_norm(const Tensor& x, const Tensor& gain, const Tensor& bias, double epsilon) {
  return normalize("layer_norm", x, gain, bias, epsilon, true);
}

Tensor rms_norm(const Tensor& x, const Tensor& gain, double epsilon) {
  return normalize("rms_norm", x, gain, {}, epsilon, false);
}

}  // namespace headlight
