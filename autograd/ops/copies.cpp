#include <headlight/autograd/detail/checks.h>
#include <headlight/autograd/detail/recording.h>
#include <headlight/autograd/kernels/copy.h>
#include <headlight/autograd/kernels/reduce.h>
#include <headlight/autograd/ops.h>

namespace headlight {

Tensor clone(const Tensor& x) {
  Op op("clone", {x});
  const Tensor copy = detail::empty_like(x);
  kernels::copy(x, copy);
  return op.record(copy, [](Gradients& g) { g.add(0, g.output()); });
}

Tensor contiguous(const Tensor& x) { return x.is_contiguous() ? x : clone(x); }

Tensor cast(const Tensor& x, DType dtype) {
  if (x.dtype() == dtype) return x;
  Op op("cast", {dtype == DType::i32 ? detach(x) : x});
  Tensor converted = empty(x.shape(), dtype);
  kernels::copy(x, converted);
  if (dtype == DType::i32) return converted;
  return op.record(converted, [original = x.dtype()](Gradients& g) { g.add(0, cast(g.output(), original)); });
}

Tensor concat(const std::vector<Tensor>& parts, int axis) {
  Op op("concat", parts);
  op.expect(!parts.empty(), "at least one tensor");
  const Tensor& first = parts.front();
  detail::checked_axis(op, axis, first.rank());
  detail::PoolVector<Index> bounds = {0};
  for (const Tensor& part : parts) {
    op.expect(part.dtype() == first.dtype() && part.rank() == first.rank() &&
                  part.shape().without(axis) == first.shape().without(axis),
              "one dtype, and shapes that differ only along the axis");
    bounds.push_back(bounds.back() + part.size(axis));
  }
  const Tensor whole = empty(first.shape().with(axis, bounds.back()), first.dtype());
  for (std::size_t i = 0; i < parts.size(); ++i)
    kernels::copy(parts[i], slice(whole, axis, bounds[i], bounds[i + 1]));

  return op.record(whole, [axis, bounds = std::move(bounds)](Gradients& g) {
    for (std::size_t i = 0; i + 1 < bounds.size(); ++i)
      g.add(static_cast<int>(i), slice(g.output(), axis, bounds[i], bounds[i + 1]));
  });
}

Tensor stack(const std::vector<Tensor>& parts, int axis) {
  Op op("stack", parts);
  op.expect(!parts.empty(), "at least one tensor");
  detail::checked_axis(op, axis, parts.front().rank() + 1);
  std::vector<Tensor> widened;
  for (const Tensor& part : parts) {
    op.expect(part.dtype() == parts.front().dtype() && part.shape() == parts.front().shape(),
              "one dtype and one shape");
    widened.push_back(unsqueeze(part, axis));
  }
  return op.record(concat(widened, axis), [axis](Gradients& g) {
    for (int i = 0; i < g.output().size(axis); ++i) g.add(i, select(g.output(), axis, i));
  });
}

Tensor gather(const Tensor& x, int axis, const Tensor& indices) {
  Op op("gather", {x, indices});
  axis = detail::checked_axis(op, axis, x.rank());
  op.expect(indices.rank() == x.rank() && indices.shape().without(axis) == x.shape().without(axis),
            "shapes that differ only along the axis");
  const Tensor picks = contiguous(indices);
  detail::expect_indices(op, picks, 0, x.size(axis), "the index");
  const Tensor result = empty(indices.shape(), x.dtype());
  kernels::gather(contiguous(x), axis, picks, result);

  return op.record(result, [axis, picks](Gradients& g) {
    const auto [dx, accumulate] = detail::gradient_target(g, 0);
    if (!accumulate) kernels::fill(dx, 0);
    kernels::scatter_add(contiguous(g.output()), axis, picks, dx);
  });
}

Tensor embedding(const Tensor& table, const Tensor& indices) {
  Op op("embedding", {table, indices});
  op.expect(table.rank() == 2, "a table of [rows, width]");
  const Tensor rows = contiguous(indices);
  detail::expect_indices(op, rows, 0, table.size(0), "the token");
  Shape shape = indices.shape();
  shape.push_back(table.size(1));
  const Tensor result = empty(shape, table.dtype());
  kernels::gather_rows(contiguous(table), rows, result);

  return op.record(result, [rows](Gradients& g) {
    const auto [d_table, accumulate] = detail::gradient_target(g, 0);
    if (!accumulate) kernels::fill(d_table, 0);
    kernels::scatter_add_rows(contiguous(g.output()), rows, d_table);
  });
}

}  // namespace headlight
