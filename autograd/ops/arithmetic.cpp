#include <headlight/autograd/detail/checks.h>
#include <headlight/autograd/detail/recording.h>
#include <headlight/autograd/kernels/elementwise.h>
#include <headlight/autograd/kernels/reduce.h>
#include <headlight/autograd/kernels/selection.h>
#include <headlight/autograd/ops.h>

namespace headlight {
namespace {

using detail::like;
using kernels::Binary;
using kernels::Comparison;

Shape common_shape(const Op& op, const Tensor& a, const Tensor& b) {
  op.expect(a.dtype() == b.dtype(), "the same dtype, since nothing is promoted: cast() one");
  const auto shape = detail::broadcast_shapes(a.shape(), b.shape());
  if (!shape) op.fail("expected shapes that broadcast");
  return *shape;
}

Tensor compute(const Op& op, Binary operation, const Tensor& a, const Tensor& b) {
  Tensor result = empty(common_shape(op, a, b), a.dtype());
  kernels::binary(operation, a, b, result);
  return result;
}

Tensor compare(const char* name, Comparison comparison, const Tensor& a, const Tensor& b,
               bool swapped = false) {
  const Op op(name, {detach(a), detach(b)});
  Tensor result = empty(common_shape(op, a, b), DType::i32);
  kernels::compare(comparison, swapped ? b : a, swapped ? a : b, result);
  return result;
}

Tensor choose(const char* name, const Tensor& a, const Tensor& b, bool larger) {
  Op op(name, {a, b});
  const Tensor result = empty(common_shape(op, a, b), a.dtype());
  kernels::choose(larger, a, b, result);
  return op.record_differentiable(result, [a, b, larger](Gradients& g) {
    if (g.recorded()) {
      const Tensor a_won = (larger ? a >= b : a <= b) + not_equal(a, a);
      g.add(0, where(a_won, g.output(), 0.0));
      return g.add(1, where(a_won, 0.0, g.output()));
    }
    for (const int input : {0, 1}) {
      if (!g.wants(input)) continue;
      const Tensor share = detail::empty_like(g.output());
      kernels::choose_backward(larger, input == 0, a, b, g.output(), share);
      g.add(input, share);
    }
  });
}

// Gives an input the gradient a * b, or its negative, without storing the product. `a` has the output's
// shape.
void add_product(Gradients& g, int input, const Tensor& a, const Tensor& b, bool negated = false) {
  if (!g.wants(input)) return;
  if (g.recorded()) return g.add(input, negated ? -(a * b) : a * b);
  if (g.input(input).count() == a.count()) {
    const auto [target, accumulate] = detail::gradient_target(g, input);
    const kernels::View same_elements(target.data, target.dtype, a.shape(),
                                      detail::contiguous_strides(a.shape()));
    return kernels::add_product(a, b, negated, accumulate, same_elements);
  }
  // The sum reads both in one order, so a transposed one is better copied first.
  const auto in_rows = [](const Tensor& x) {
    return x.rank() > 0 && x.strides()[-1] > 1 ? contiguous(x) : x;
  };
  const Tensor total = detail::empty_like(g.input(input));
  kernels::sum_products(in_rows(a), in_rows(b), total);
  g.add(input, negated ? -total : total);
}

}  // namespace

Tensor operator+(const Tensor& a, const Tensor& b) {
  Op op("add", {a, b});
  return op.record_differentiable(compute(op, Binary::add, a, b), [](Gradients& g) {
    g.add(0, g.output());
    g.add(1, g.output());
  });
}

Tensor operator-(const Tensor& a, const Tensor& b) {
  Op op("subtract", {a, b});
  return op.record_differentiable(compute(op, Binary::subtract, a, b), [](Gradients& g) {
    g.add(0, g.output());
    if (g.wants(1)) add_product(g, 1, g.output(), like(g.output(), -1));
  });
}

Tensor operator*(const Tensor& a, const Tensor& b) {
  Op op("multiply", {a, b});
  return op.record_differentiable(compute(op, Binary::multiply, a, b), [a, b](Gradients& g) {
    add_product(g, 0, g.output(), b);
    add_product(g, 1, g.output(), a);
  });
}

Tensor operator/(const Tensor& a, const Tensor& b) {
  Op op("divide", {a, b});
  detail::expect_float(op, a);
  return op.record_differentiable(compute(op, Binary::divide, a, b), [b](Gradients& g) {
    const Tensor scaled = g.output() / b;
    g.add(0, scaled);
    add_product(g, 1, scaled, g.result(), true);
  });
}

Tensor operator+(const Tensor& a, double b) { return a + like(a, b); }
Tensor operator-(const Tensor& a, double b) { return a - like(a, b); }
Tensor operator*(const Tensor& a, double b) { return a * like(a, b); }
Tensor operator/(const Tensor& a, double b) { return a / like(a, b); }
Tensor operator+(double a, const Tensor& b) { return like(b, a) + b; }
Tensor operator-(double a, const Tensor& b) { return like(b, a) - b; }
Tensor operator*(double a, const Tensor& b) { return like(b, a) * b; }
Tensor operator/(double a, const Tensor& b) { return like(b, a) / b; }
Tensor operator-(const Tensor& x) { return x * -1; }

Tensor maximum(const Tensor& a, const Tensor& b) { return choose("maximum", a, b, true); }
Tensor minimum(const Tensor& a, const Tensor& b) { return choose("minimum", a, b, false); }

Tensor operator<(const Tensor& a, const Tensor& b) { return compare("less", Comparison::less, a, b); }
Tensor operator<=(const Tensor& a, const Tensor& b) {
  return compare("less_equal", Comparison::less_or_equal, a, b);
}
Tensor operator>(const Tensor& a, const Tensor& b) {
  return compare("greater", Comparison::less, a, b, true);
}
Tensor operator>=(const Tensor& a, const Tensor& b) {
  return compare("greater_equal", Comparison::less_or_equal, a, b, true);
}
Tensor equal(const Tensor& a, const Tensor& b) { return compare("equal", Comparison::equal, a, b); }
Tensor not_equal(const Tensor& a, const Tensor& b) {
  return compare("not_equal", Comparison::not_equal, a, b);
}
Tensor operator<(const Tensor& a, double b) { return a < like(a, b); }
Tensor operator<=(const Tensor& a, double b) { return a <= like(a, b); }
Tensor operator>(const Tensor& a, double b) { return a > like(a, b); }
Tensor operator>=(const Tensor& a, double b) { return a >= like(a, b); }
Tensor equal(const Tensor& a, double b) { return equal(a, like(a, b)); }
Tensor not_equal(const Tensor& a, double b) { return not_equal(a, like(a, b)); }

Tensor where(const Tensor& condition, const Tensor& if_true, const Tensor& if_false) {
  Op op("where", {condition, if_true, if_false});
  op.expect(condition.dtype() == DType::i32, "an i32 condition, as comparisons give");
  const auto shape = detail::broadcast_shapes(condition.shape(), common_shape(op, if_true, if_false));
  if (!shape) op.fail("expected shapes that broadcast");
  const Tensor result = empty(*shape, if_true.dtype());
  kernels::where(condition, if_true, if_false, result);
  return op.record_differentiable(result, [condition](Gradients& g) {
    const Tensor zero = like(g.output(), 0);
    if (g.wants(1)) g.add(1, where(condition, g.output(), zero));
    if (g.wants(2)) g.add(2, where(condition, zero, g.output()));
  });
}

Tensor where(const Tensor& condition, const Tensor& if_true, double if_false) {
  return where(condition, if_true, like(if_true, if_false));
}

}  // namespace headlight
