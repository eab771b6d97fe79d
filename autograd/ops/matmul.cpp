#include <headlight/autograd/detail/checks.h>
#include <headlight/autograd/detail/recording.h>
#include <headlight/autograd/kernels/products.h>
#include <headlight/autograd/ops.h>

namespace headlight {
namespace {

using detail::as_rows;

Tensor for_blas(const Tensor& x) { return kernels::fits_blas(x) ? x : clone(x); }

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
  // Against one matrix, a batch is just more rows: one large product, and no sum over the batch in db.
  const bool merged = b.rank() == 2 && a.rank() > 2;
  const Tensor left = merged ? as_rows(a) : a;
  detail::expect_blas_sizes(op, left.size(-2), b.size(-1), b.size(-2));
  kernels::multiply_batches(for_blas(left), for_blas(b), merged ? as_rows(product) : product);

  return op.record_differentiable(product, [left, b, merged](Gradients& g) {
    if (g.wants(0)) g.add(0, matmul(g.output(), transpose(b)));
    if (!g.wants(1)) return;
    const Tensor rows = merged && g.recorded() ? as_rows(g.input(0)) : left;
    g.add(1, matmul(transpose(rows), merged ? as_rows(g.output()) : g.output()));
  });
}

}  // namespace headlight
