#include <headlight/autograd/detail/checks.h>
#include <headlight/autograd/detail/recording.h>
#include <headlight/autograd/kernels/copy.h>
#include <headlight/autograd/kernels/elementwise.h>
#include <headlight/autograd/ops.h>

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace headlight {
namespace {

using detail::alias;
using detail::checked_axis;

// Replaces a -1 by the size that makes the count right.
Shape resolve(const Op& op, Shape shape, Index count) {
  const Shape asked = shape;
  if (const auto* const unknown = std::find(shape.begin(), shape.end(), -1); unknown != shape.end()) {
    const int axis = static_cast<int>(unknown - shape.begin());
    const Index known = shape.with(axis, 1).count();
    if (known > 0) shape[axis] = count / known;
  }
  if (std::any_of(shape.begin(), shape.end(), [](Index size) { return size < 0; }) ||
      shape.count() != count) {
    op.fail(fmt::format("cannot arrange {} elements as {}", count, to_string(asked)));
  }
  return shape;
}

// Gives the input a view of the upstream gradient. That is let go first, so that a leaf need not copy it.
template <class F>
void add_view(Gradients& g, const F& view_of) {
  const Tensor gradient = view_of(g.recorded() ? g.output() : detail::take_output(g));
  g.add(0, gradient);
}

// Adds the upstream gradient to the part of the input's gradient that a view showed.
void add_to_window(Gradients& g, int axis, Index begin, Index length) {
  if (g.recorded()) {
    const Shape shape = g.input(0).shape();
    const auto margin = [&](Index size) { return zeros(shape.with(axis, size), g.output().dtype()); };
    const Tensor shown = reshape(g.output(), shape.with(axis, length));
    return g.add(0, concat({margin(begin), shown, margin(shape[axis] - begin - length)}, axis));
  }
  const auto [whole, accumulate] = detail::gradient_target(g, 0);
  if (!accumulate) kernels::fill(whole, 0);
  const kernels::View window(
      whole.as<char>() + begin * whole.strides[axis] * detail::element_bytes(whole.dtype), whole.dtype,
      whole.shape.with(axis, length), whole.strides);
  const Tensor upstream = reshape(g.output(), window.shape);
  accumulate ? kernels::binary(kernels::Binary::add, window, upstream, window)
             : kernels::copy(upstream, window);
}

}  // namespace

Tensor reshape(const Tensor& x, const Shape& shape) {
  Op op("reshape", {x});
  const Shape target = resolve(op, shape, x.count());
  const auto strides = x.is_contiguous() ? detail::contiguous_strides(target)
                                         : detail::reshaped_strides(x.shape(), x.strides(), target);
  return op.record_differentiable(strides ? alias(x, target, *strides) : reshape(clone(x), target),
                                  [original = x.shape()](Gradients& g) {
                                    add_view(g, [&](const Tensor& dy) { return reshape(dy, original); });
                                  });
}

Tensor transpose(const Tensor& x, int first, int second) {
  Op op("transpose", {x});
  Shape shape = x.shape();
  Shape strides = x.strides();
  std::swap(shape[checked_axis(op, first, x.rank())], shape[checked_axis(op, second, x.rank())]);
  std::swap(strides[first], strides[second]);
  return op.record_differentiable(alias(x, shape, strides), [=](Gradients& g) {
    add_view(g, [&](const Tensor& dy) { return transpose(dy, first, second); });
  });
}

Tensor permute(const Tensor& x, const Shape& axes) {
  Op op("permute", {x});
  op.expect(axes.rank() == x.rank(), "each axis once");
  Shape shape = x.shape();
  Shape strides = x.strides();
  Shape inverse = axes;
  std::array<bool, Shape::max_rank> seen{};
  for (int to = 0; to < x.rank(); ++to) {
    const int from = checked_axis(op, static_cast<int>(axes[to]), x.rank());
    op.expect(!std::exchange(seen[from], true), "each axis once");
    shape[to] = x.shape()[from];
    strides[to] = x.strides()[from];
    inverse[from] = to;
  }
  return op.record_differentiable(alias(x, shape, strides), [inverse](Gradients& g) {
    add_view(g, [&](const Tensor& dy) { return permute(dy, inverse); });
  });
}

Tensor slice(const Tensor& x, int axis, Index begin, Index end) {
  Op op("slice", {x});
  const Index size = x.shape()[checked_axis(op, axis, x.rank())];
  const Index first = begin < 0 ? begin + size : begin;
  const Index last = end < 0 ? end + size : end;
  if (first < 0 || last < first || last > size) {
    op.fail(fmt::format("the range {} to {} does not fit axis {}", begin, end, axis));
  }
  return op.record_differentiable(
      alias(x, x.shape().with(axis, last - first), x.strides(), last > first ? first * x.strides()[axis] : 0),
      [=](Gradients& g) { add_to_window(g, axis, first, last - first); });
}

Tensor select(const Tensor& x, int axis, Index index) {
  Op op("select", {x});
  const Index size = x.shape()[checked_axis(op, axis, x.rank())];
  if (index < -size || index >= size) op.fail(fmt::format("the index {} does not fit axis {}", index, axis));
  const Index position = index < 0 ? index + size : index;
  return op.record_differentiable(
      alias(x, x.shape().without(axis), x.strides().without(axis), position * x.strides()[axis]),
      [=](Gradients& g) { add_to_window(g, axis, position, 1); });
}

Tensor unsqueeze(const Tensor& x, int axis) {
  Op op("unsqueeze", {x});
  const int place = checked_axis(op, axis, x.rank() + 1);
  Shape shape;
  for (int i = 0; i <= x.rank(); ++i) shape.push_back(i == place ? 1 : x.shape()[i < place ? i : i - 1]);
  return op.record_differentiable(reshape(x, shape), [place](Gradients& g) {
    add_view(g, [&](const Tensor& dy) { return select(dy, place, 0); });
  });
}

Tensor broadcast_to(const Tensor& x, const Shape& shape) {
  Op op("broadcast_to", {x});
  if (!detail::broadcasts_to(x.shape(), shape) ||
      std::any_of(shape.begin(), shape.end(), [](Index size) { return size < 0; })) {
    op.fail("expected a shape that broadcasts to " + to_string(shape));
  }
  return op.record_differentiable(alias(x, shape, detail::broadcast_strides(x.shape(), x.strides(), shape)),
                                  [](Gradients& g) { g.add(0, g.output()); });
}

Tensor detach(const Tensor& x) { return alias(x); }

void detail::split(const Tensor& x, int axis, std::span<const Index> sizes, std::span<Tensor> parts) {
  TapeState* const tape = current_tape();
  Op op("split", {x});
  Index total = 0;
  for (const Index size : sizes) total += size;
  op.expect(total == x.shape()[checked_axis(op, axis, x.rank())] &&
                *std::min_element(sizes.begin(), sizes.end()) >= 0,
            "sizes that add up to the axis");
  Index begin = 0;
  for (std::size_t i = 0; i < parts.size(); begin += sizes[i++])
    parts[i] = slice(x, axis, begin, begin + sizes[i]);

  if (!op.needs_gradient()) return;

  const auto joined =
      std::allocate_shared<JoinedGradient>(PoolAllocator<JoinedGradient>(), JoinedGradient{x.shape(), axis});
  op.record_differentiable(parts, [joined, count = static_cast<int>(parts.size())](Gradients& g) {
    if (!is_last_pass(g)) {
      std::vector<Tensor> upstream(count);
      for (int i = 0; i < count; ++i) upstream[i] = g.output(i);
      return g.add(0, concat(upstream, joined->axis));
    }
    Index done = 0;
    for (int i = 0; i < count; done += g.output(i++).size(joined->axis)) {
      const Tensor window = joined->part(done, g.output(i).size(joined->axis), g.output(i).dtype());
      if (state(window).data != state(g.output(i)).data) kernels::copy(g.output(i), window);
    }
    g.add(0, joined->whole);
  });
  if (state(parts[0]).tape != tape->id) return;
  begin = 0;
  for (std::size_t i = 0; i < parts.size(); begin += sizes[i++]) {
    TapeSlot& slot = tape->slots[state(parts[i]).slot];
    slot.joined = joined;
    slot.begin = begin;
  }
}

}  // namespace headlight
