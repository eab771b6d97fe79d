#include <headlight/autograd/detail/checks.h>
#include <headlight/autograd/kernels/copy.h>
#include <headlight/autograd/ops.h>

namespace headlight {

Tensor clone(const Tensor& x) {
  Op op("clone", {x});
  const Tensor copy = detail::empty_like(x);
  kernels::copy(x, copy);
  return op.record_differentiable(copy, [](Gradients& g) { g.add(0, g.output()); });
}

Tensor contiguous(const Tensor& x) { return x.is_contiguous() ? x : clone(x); }

Tensor cast(const Tensor& x, DType dtype) {
  if (x.dtype() == dtype) return x;
  Op op("cast", {dtype == DType::i32 ? detach(x) : x});
  Tensor converted = empty(x.shape(), dtype);
  kernels::copy(x, converted);
  if (dtype == DType::i32) return converted;
  return op.record_differentiable(
      converted, [original = x.dtype()](Gradients& g) { g.add(0, cast(g.output(), original)); });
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

  return op.record_differentiable(whole, [axis, bounds = std::move(bounds)](Gradients& g) {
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
  return op.record_differentiable(concat(widened, axis), [axis](Gradients& g) {
    for (int i = 0; i < g.output().size(axis); ++i) g.add(i, select(g.output(), axis, i));
  });
}

}  // namespace headlight
