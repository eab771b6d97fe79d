#include <headlight/autograd/detail/checks.h>
#include <headlight/autograd/detail/layout.h>
#include <headlight/autograd/kernels/scan.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/sequences.h>

#include <vector>

namespace headlight {
namespace {

// Each step's place holds what the step before it had, and the first holds `start`. The axis is negative.
Tensor delayed(const Tensor& x, int axis, bool reversed, double start) {
  if (x.size(axis) == 0) return x;
  std::vector<Index> widths(2 * (-axis - 1), 0);
  widths.push_back(reversed ? -1 : 1);
  widths.push_back(reversed ? 1 : -1);
  return pad(x, widths, start);
}

// h[t] = a[t] * h[t - 1] + b[t]. Without a it is a running sum, and without b a running product.
Tensor scan(const char* name, const Tensor& a, const Tensor& b, int axis, bool reversed = false) {
  Op op(name, {a, b});
  const DType dtype = (a.defined() ? a : b).dtype();
  const Tensor factors = a.defined() ? a : ones({}, dtype);
  const Tensor terms = b.defined() ? b : full({}, -0.0, dtype);  // adding -0 changes not even a zero's sign
  const double start = b.defined() ? 0 : 1;
  op.expect(terms.dtype() == dtype, "the same dtype, since nothing is promoted: cast() one");
  const auto shape = detail::broadcast_shapes(factors.shape(), terms.shape());
  if (!shape) op.fail("expected shapes that broadcast");
  axis = detail::checked_axis(op, axis, shape->rank()) - shape->rank();

  const Tensor h = empty(*shape, dtype);
  kernels::scan({.factors = broadcast_to(factors, *shape),
                 .terms = broadcast_to(terms, *shape),
                 .start = start,
                 .axis = axis,
                 .reversed = reversed,
                 .only_adds = !a.defined()},
                h);

  // dh[t] = a[t + 1] * dh[t + 1] + upstream[t] is a scan the other way. Nothing is divided, so zeros are
  // safe.
  return op.record_differentiable(h, [=](Gradients& g) {
    const bool varies = a.defined() && a.rank() >= -axis && a.size(axis) > 1;
    const Tensor dh = scan(name, varies ? delayed(a, axis, !reversed, 0) : a, g.output(), axis, !reversed);
    if (g.wants(0)) g.add(0, dh * delayed(g.result(), axis, reversed, start));
    g.add(1, dh);
  });
}

}  // namespace

Tensor cumsum(const Tensor& x, int axis) { return scan("cumsum", {}, x, axis); }
Tensor cumprod(const Tensor& x, int axis) { return scan("cumprod", x, {}, axis); }

Tensor linear_scan(const Tensor& a, const Tensor& b, int axis) {
  if (!a.defined() || !b.defined()) throw InputError("linear_scan: a or b is an undefined tensor");
  return scan("linear_scan", a, b, axis);
}

}  // namespace headlight
