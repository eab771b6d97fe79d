#include <headlight/autograd/detail/checks.h>
#include <headlight/autograd/detail/recording.h>
#include <headlight/autograd/kernels/batched_product.h>
#include <headlight/autograd/kernels/blas.h>
#include <headlight/autograd/ops.h>

#include <algorithm>
#include <array>
#include <numeric>

namespace headlight {
namespace {

Tensor for_blas(const Tensor& x) { return kernels::fits_blas(x) ? x : clone(x); }

// New memory whose axes nest as x's do, if a product can be written that way.
Tensor empty_in_order_of(const Tensor& x) {
  Tensor memory = detail::empty_like(x);
  if (detail::is_broadcast(x)) return memory;
  std::array<int, Shape::max_rank> innermost_first{};
  std::iota(innermost_first.begin(), innermost_first.end(), 0);
  const std::span axes(innermost_first.data(), x.rank());
  std::ranges::stable_sort(axes, {}, [&](int axis) { return x.strides()[axis]; });

  Shape strides = x.shape();
  Index step = 1;
  for (const int axis : axes) {
    strides[axis] = step;
    step *= x.size(axis);
  }
  Tensor reordered = detail::alias(memory, x.shape(), strides);
  return kernels::fits_blas(reordered) ? reordered : memory;
}

// Adds a b to an input's gradient. That of a view, such as a head's keys, is laid out as the view is, so that
// it passes back through the transposes and reshapes without a copy.
void add_matmul(Gradients& g, int input, const Tensor& a, const Tensor& b) {
  if (g.input(input).is_contiguous()) {
    const auto [gradient, accumulate] = detail::gradient_target(g, input);
    return kernels::multiply_batches(for_blas(a), for_blas(b), gradient, accumulate);
  }
  const Tensor gradient = empty_in_order_of(g.input(input));
  kernels::multiply_batches(for_blas(a), for_blas(b), gradient, false);
  g.add(input, gradient);
}

void record_matmul_gradient(Gradients& g) {
  const Tensor a = g.input(0);
  const Tensor b = g.input(1);
  if (g.wants(0)) g.add(0, matmul(g.output(), transpose(b)));
  if (!g.wants(1)) return;
  // Against one matrix, a batch is just more rows, which spares a product for each to be summed.
  const auto rows = [&](const Tensor& x) { return b.rank() == 2 ? detail::as_rows(x) : x; };
  g.add(1, matmul(transpose(rows(a)), rows(g.output())));
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b) {
  Op op("matmul", {a, b});
  op.expect(detail::is_float(a) && a.dtype() == b.dtype(), "two f32 or two f64 tensors");
  op.expect(a.rank() >= 2 && b.rank() >= 2 && a.size(-1) == b.size(-2), "[..., m, k] and [..., k, n]");
  const auto shape = detail::broadcast_shapes(a.shape().with(-1, 1), b.shape().with(-2, 1));
  if (!shape) op.fail("expected leading axes that broadcast");

  const Tensor product = empty(*shape, a.dtype());
  const double flops = 2 * static_cast<double>(product.count()) * static_cast<double>(a.size(-1));
  op.count_flops(flops, 2 * flops);
  detail::expect_blas_sizes(op, a.size(-2), b.size(-1), b.size(-2));
  kernels::multiply_batches(for_blas(a), for_blas(b), product, false);

  return op.record_differentiable(product, [](Gradients& g) {
    if (g.recorded()) return record_matmul_gradient(g);
    const Tensor upstream = for_blas(g.output());
    if (g.wants(1)) add_matmul(g, 1, transpose(g.input(0)), upstream);
    if (g.wants(0)) add_matmul(g, 0, upstream, transpose(g.input(1)));
  });
}

}  // namespace headlight
