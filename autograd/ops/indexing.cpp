#include <headlight/autograd/detail/checks.h>
#include <headlight/autograd/detail/recording.h>
#include <headlight/autograd/detail/scatter_gradient.h>
#include <headlight/autograd/detail/validate.h>
#include <headlight/autograd/indexing.h>
#include <headlight/autograd/kernels/copy.h>
#include <headlight/autograd/kernels/gather.h>
#include <headlight/autograd/kernels/row_sums.h>
#include <headlight/autograd/ops.h>

#include <algorithm>

namespace headlight {
namespace {

// The indices, contiguous, once each is known to be below the limit.
Tensor checked_indices(const Op& op, const Tensor& indices, Index limit, const char* what = "the index") {
  Tensor picks = contiguous(indices);
  detail::expect_indices(op, picks, 0, limit, what);
  return picks;
}

Tensor zeros_without_memory(const Shape& shape, DType dtype) { return broadcast_to(zeros({}, dtype), shape); }

// The view of this shape that starts at x's first element.
Tensor corner(Tensor x, const Shape& shape) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] != x.size(axis)) x = slice(x, axis, 0, shape[axis]);
  }
  return x;
}

// 1 for each write of a scatter that no later one replaces.
Tensor lasting_writes(const Tensor& picks, int axis, Index size) {
  Shape along_axis = {picks.size(axis)};
  for (int later = axis + 1; later < picks.rank(); ++later) along_axis.push_back(1);
  const Tensor turns = broadcast_to(reshape(arange(picks.size(axis)), along_axis), picks.shape());
  const Tensor last_turns = empty(picks.shape().with(axis, size), DType::i32);  // read only where written
  kernels::scatter(turns, axis, picks, false, last_turns);
  const Tensor winners = detail::empty_like(picks);
  kernels::gather(last_turns, axis, picks, winners);
  return equal(winners, turns);
}

Tensor scatter_elements(const char* name, const Tensor& x, int axis, const Tensor& indices,
                        const Tensor& source, bool adds) {
  const Tensor picks = detail::validate(name, {x, indices, source}, [&](const Op& op) {
    axis = detail::checked_axis(op, axis, x.rank());
    op.expect(source.dtype() == x.dtype(), "a source of x's dtype");
    op.expect(indices.rank() == x.rank() && source.rank() == x.rank(), "x, indices and a source of one rank");
    for (int each = 0; each < x.rank(); ++each) {
      op.expect(
          indices.size(each) <= source.size(each) && (each == axis || indices.size(each) <= x.size(each)),
          "indices no larger than the source, nor than x except along the axis");
    }
    return checked_indices(op, indices, x.size(axis));
  });
  const Tensor values = corner(source, picks.shape());
  const Shape reached = picks.shape().with(axis, x.size(axis));

  Op op(name, {x, picks, values});
  const Tensor result = clone(x);
  kernels::scatter(values, axis, picks, adds, corner(result, reached));
  return op.record_differentiable(result, [=](Gradients& g) {
    if (g.wants(2)) {
      const Tensor picked = gather(corner(g.output(), reached), axis, picks);
      g.add(2, adds ? picked : where(lasting_writes(picks, axis, reached[axis]), picked, 0.0));
    }
    if (g.wants(0)) g.add(0, adds ? g.output() : scatter(g.output(), axis, picks, 0.0));
  });
}

// The slices of input 0 at these indices, in the shape of the result.
Tensor select_slices(Op& op, const Tensor& x, int axis, const Tensor& picks, const Shape& shape) {
  const detail::AroundAxis parts = detail::around_axis(x.shape(), axis);
  const Tensor result = empty(shape, x.dtype());
  kernels::gather_rows(contiguous(x), parts, picks, result);

  return op.record_differentiable(result, [axis, parts, picks](Gradients& g) {
    if (g.recorded()) {
      const Shape whole = g.input(0).shape();
      return g.add(
          0, index_add(zeros_without_memory(whole, g.output().dtype()), axis, reshape(picks, {picks.count()}),
                       reshape(g.output(), whole.with(axis, picks.count()))));
    }
    const auto [dx, accumulate] = detail::gradient_target(g, 0);
    if (!accumulate) kernels::fill(dx, 0);
    kernels::scatter_add_rows(contiguous(g.output()), parts, picks, dx);
  });
}

Tensor keep_triangle(const char* name, const Tensor& x, Index diagonal, bool lower) {
  const Tensor kept = detail::validate(name, {x}, [&](const Op& op) {
    op.expect(x.rank() >= 2, "at least two axes");
    const Tensor diagonals = arange(x.size(-1)) - unsqueeze(arange(x.size(-2)), 1);
    const auto edge = static_cast<double>(std::clamp(diagonal, -x.size(-2), x.size(-1)));
    return lower ? diagonals <= edge : diagonals >= edge;
  });
  return where(kept, x, 0.0);
}

}  // namespace

void detail::scatter_gradient(Gradients& g, int axis, const Tensor& picks) {
  const Shape whole = picks.shape().with(axis, g.input(0).size(axis));
  if (g.recorded() || whole != g.input(0).shape()) {
    return g.add(0, scatter_add(zeros_without_memory(whole, g.output().dtype()), axis, picks, g.output()));
  }
  const auto [dx, accumulate] = gradient_target(g, 0);
  if (!accumulate) kernels::fill(dx, 0);
  kernels::scatter(g.output(), axis, picks, true, dx);
}

Tensor gather(const Tensor& x, int axis, const Tensor& indices) {
  Op op("gather", {x, indices});
  axis = detail::checked_axis(op, axis, x.rank());
  op.expect(indices.rank() == x.rank(), "x and indices of one rank");
  const auto shape = detail::broadcast_shapes(x.shape().with(axis, 1), indices.shape());
  if (!shape) op.fail("expected shapes that broadcast, except along the axis");
  const Tensor picks = broadcast_to(checked_indices(op, indices, x.size(axis)), *shape);
  const Tensor result = empty(*shape, x.dtype());
  kernels::gather(x, axis, picks, result);
  return op.record_differentiable(result,
                                  [axis, picks](Gradients& g) { detail::scatter_gradient(g, axis, picks); });
}

Tensor scatter(const Tensor& x, int axis, const Tensor& indices, const Tensor& source) {
  return scatter_elements("scatter", x, axis, indices, source, false);
}

Tensor scatter(const Tensor& x, int axis, const Tensor& indices, double value) {
  return scatter(x, axis, indices, broadcast_to(detail::like(x, value), indices.shape()));
}

Tensor scatter_add(const Tensor& x, int axis, const Tensor& indices, const Tensor& source) {
  return scatter_elements("scatter_add", x, axis, indices, source, true);
}

Tensor embedding(const Tensor& table, const Tensor& indices) {
  Op op("embedding", {table, indices});
  op.expect(table.rank() == 2, "a table of [rows, width]");
  Shape shape = indices.shape();
  shape.push_back(table.size(1));
  return select_slices(op, table, 0, checked_indices(op, indices, table.size(0), "the token"), shape);
}

Tensor embedding_sum(const Tensor& table, const Tensor& indices, const Tensor& weights) {
  Op op("embedding_sum", {table, indices, weights});
  op.expect(table.rank() == 2 && detail::is_float(table), "an f32 or f64 table of [rows, width]");
  op.expect(indices.rank() >= 1 && weights.shape() == indices.shape() && weights.dtype() == table.dtype(),
            "indices [..., count], and weights of their shape and the table's dtype");
  const Tensor picks = checked_indices(op, indices, table.size(0));
  const Tensor rows = contiguous(table);
  const Tensor factors = contiguous(weights);
  const Tensor result = empty(indices.shape().with(-1, table.size(1)), table.dtype());
  kernels::sum_bags({rows, picks, factors}, result);

  return op.record_differentiable(result, [rows, picks, factors](Gradients& g) {
    if (g.recorded()) return g.add_through(sum(embedding(g.input(0), picks) * unsqueeze(g.input(2), -1), -2));
    const Tensor upstream = contiguous(g.output());
    if (g.wants(2)) {
      const Tensor gradient = detail::empty_like(factors);
      kernels::bag_weight_gradient({rows, picks, factors}, upstream, gradient);
      g.add(2, gradient);
    }
    if (!g.wants(0)) return;
    const auto [total, accumulate] = detail::gradient_target(g, 0);
    if (!accumulate) kernels::fill(total, 0);
    kernels::add_bag_table_gradient({rows, picks, factors}, upstream, total);
  });
}

Tensor index_select(const Tensor& x, int axis, const Tensor& indices) {
  Op op("index_select", {x, indices});
  axis = detail::checked_axis(op, axis, x.rank());
  op.expect(indices.rank() == 1, "a vector of indices");
  return select_slices(op, x, axis, checked_indices(op, indices, x.size(axis)),
                       x.shape().with(axis, indices.count()));
}

Tensor index_add(const Tensor& x, int axis, const Tensor& indices, const Tensor& source) {
  Op op("index_add", {x, indices, source});
  axis = detail::checked_axis(op, axis, x.rank());
  op.expect(indices.rank() == 1, "a vector of indices");
  op.expect(source.dtype() == x.dtype() && source.shape() == x.shape().with(axis, indices.count()),
            "a source of x's dtype and shape, but with one slice along the axis for each index");
  const Tensor picks = checked_indices(op, indices, x.size(axis));
  const Tensor result = clone(x);
  kernels::scatter_add_rows(contiguous(source), detail::around_axis(x.shape(), axis), picks, result);

  return op.record_differentiable(result, [axis, picks](Gradients& g) {
    if (g.wants(2)) g.add(2, index_select(g.output(), axis, picks));
    g.add(0, g.output());
  });
}

Tensor nonzero(const Tensor& x) {
  const Op op("nonzero", {detach(x)});
  return kernels::list_nonzero(contiguous(x));
}

Tensor one_hot(const Tensor& indices, Index classes, DType dtype) {
  const Op op("one_hot", {detach(indices)});
  op.expect(indices.dtype() == DType::i32, "i32 indices");
  if (classes == -1 && indices.count() > 0) classes = std::max<Index>(max(indices).item(), 0) + 1;
  op.expect(classes > 0, "a number of classes above 0");
  Shape shape = indices.shape();
  shape.push_back(classes);
  return scatter(zeros_without_memory(shape, dtype), -1, unsqueeze(checked_indices(op, indices, classes), -1),
                 1.0);
}

Tensor tril(const Tensor& x, Index diagonal) { return keep_triangle("tril", x, diagonal, true); }
Tensor triu(const Tensor& x, Index diagonal) { return keep_triangle("triu", x, diagonal, false); }

Tensor where(const Tensor& condition, double if_true, const Tensor& if_false) {
  return where(condition, detail::like(if_false, if_true), if_false);
}

Tensor where(const Tensor& condition, double if_true, double if_false, DType dtype) {
  return where(condition, detail::like(empty({}, dtype), if_true), if_false);
}

}  // namespace headlight
