#include <headlight/autograd/detail/checks.h>
#include <headlight/autograd/detail/feed_forward.h>
#include <headlight/autograd/detail/recording.h>
#include <headlight/autograd/kernels/products.h>
#include <headlight/autograd/ops.h>

namespace headlight {
namespace {

using kernels::Matrix;
using kernels::View;

// y = x weight^T + bias: the products of its two passes.
class Affine {
 public:
  Affine(const Op& op, const Tensor& x, const Tensor& weight, const Tensor& bias)
      : x_(contiguous(x)), weight_(contiguous(weight)), bias_(detail::contiguous_if_defined(bias)) {
    op.expect(detail::is_float(x) && weight.dtype() == x.dtype(), "all f32 or all f64 tensors");
    op.expect(x.rank() >= 1 && weight.rank() == 2 && x.size(-1) == weight.size(1),
              "x [..., in] and a weight [out, in]");
    op.expect(detail::is_optional_vector(bias, weight.size(0), x.dtype()),
              "a bias [out] of the weight's dtype");
    detail::expect_blas_sizes(op, x.shape().without(-1).count(), weight.size(0), weight.size(1));
  }

  double flops() const { return 2 * static_cast<double>(x_.count()) * static_cast<double>(weight_.size(0)); }
  Tensor new_output() const { return empty(x_.shape().with(-1, weight_.size(0)), x_.dtype()); }

  Tensor forward(std::optional<kernels::Unary> activation = {}, const Tensor& slopes = {}) const {
    Tensor y = new_output();
    kernels::multiply({x_.dtype(), Matrix::of(x_), Matrix::of(weight_).transposed(), Matrix::of(y),
                       View(bias_).data, false, activation, View(slopes).data});
    return y;
  }

  // The bias is the input after the weight.
  void backward_to_parameters(Gradients& g, int weight_input, const Tensor& dy) const {
    g.add(weight_input + 1, dy);
    if (!g.wants(weight_input)) return;
    const auto [dw, accumulate] = detail::gradient_target(g, weight_input);
    kernels::multiply(
        {x_.dtype(), Matrix::of(dy).transposed(), Matrix::of(x_), Matrix::of(dw), nullptr, accumulate});
  }

  void backward_to_input(const Tensor& dy, const detail::GradientTarget& dx,
                         const Tensor& slopes = {}) const {
    kernels::multiply({x_.dtype(),
                       Matrix::of(dy),
                       Matrix::of(weight_),
                       Matrix::of(dx.view),
                       nullptr,
                       dx.accumulate,
                       {},
                       View(slopes).data});
  }

  // For an op whose inputs start with x, weight and bias. dx comes last, to be in cache for the next op.
  void backward(Gradients& g, const Tensor& dy) const {
    backward_to_parameters(g, 1, dy);
    if (g.wants(0)) backward_to_input(dy, detail::gradient_target(g, 0));
  }

 private:
  Tensor x_;
  Tensor weight_;
  Tensor bias_;
};

void record_linear_gradient(Gradients& g) {
  if (g.wants(0)) g.add(0, linear(g.output(), transpose(g.input(1))));
  if (g.wants(1)) g.add(1, matmul(transpose(detail::as_rows(g.output())), detail::as_rows(g.input(0))));
  g.add(2, g.output());
}

}  // namespace

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  Op op("linear", {x, weight, bias});
  const Affine layer(op, x, weight, bias);
  op.count_flops(layer.flops(), 2 * layer.flops());
  return op.record_differentiable(layer.forward(), [layer](Gradients& g) {
    if (g.recorded()) return record_linear_gradient(g);
    layer.backward(g, contiguous(g.output()));
  });
}

Tensor detail::feed_forward(const Tensor& x, const Tensor& up, const Tensor& up_bias,
                            kernels::Unary activation, const Tensor& down, const Tensor& down_bias) {
  Op op("feed_forward", {x, up, up_bias, down, down_bias});
  const Affine first(op, x, up, up_bias);
  const Tensor slopes = op.needs_gradient() ? first.new_output() : Tensor();
  const Tensor hidden = first.forward(activation, slopes);
  const Affine second(op, hidden, down, down_bias);
  op.count_flops(first.flops() + second.flops(), 2 * (first.flops() + second.flops()));

  return op.record_differentiable(second.forward(), [=](Gradients& g) {
    if (g.recorded()) {
      const Tensor activated = activate(activation, linear(g.input(0), g.input(1), g.input(2)));
      return g.add_through(linear(activated, g.input(3), g.input(4)));
    }
    const Tensor dy = contiguous(g.output());
    second.backward_to_parameters(g, 3, dy);
    if (!g.wants(0) && !g.wants(1) && !g.wants(2)) return;
    // In the last pass the hidden values have now served their purpose, and their memory is in cache.
    const Tensor d_hidden = is_last_pass(g) ? hidden : empty_like(hidden);
    second.backward_to_input(dy, {d_hidden, false}, slopes);
    first.backward(g, d_hidden);
  });
}

}  // namespace headlight
