// pad, flip and roll. The gradient of each is the same op the other way.
#include <headlight/autograd/detail/checks.h>
#include <headlight/autograd/kernels/copy.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/sequences.h>

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <vector>

namespace headlight {
namespace {

Tensor flip_axes(const Tensor& x, const std::vector<int>& axes) {
  Op op("flip", {x});
  kernels::View backwards = x;
  std::vector<int> seen;
  for (const int given : axes) {
    const int axis = detail::checked_axis(op, given, x.rank());
    op.expect(std::find(seen.begin(), seen.end(), axis) == seen.end(), "each axis once");
    seen.push_back(axis);
    if (x.count() == 0) continue;
    const Index last = (x.size(axis) - 1) * x.strides()[axis];
    backwards.data = backwards.as<char>() + last * detail::element_bytes(x.dtype());
    backwards.strides[axis] *= -1;
  }
  const Tensor result = detail::empty_like(x);
  kernels::copy(backwards, result);
  return op.record_differentiable(result, [axes](Gradients& g) { g.add(0, flip_axes(g.output(), axes)); });
}

}  // namespace

Tensor pad(const Tensor& x, const std::vector<Index>& widths, double value) {
  Op op("pad", {x});
  const int padded_axes = static_cast<int>(widths.size() / 2);
  op.expect(widths.size() % 2 == 0 && padded_axes <= x.rank(), "two widths for each of the last axes");
  Tensor kept = x;
  Shape shape = x.shape();
  for (int pair = 0; pair < padded_axes; ++pair) {
    const int axis = -1 - pair;
    const Index before = widths[2 * pair];
    const Index after = widths[2 * pair + 1];
    constexpr Index most = std::numeric_limits<Index>::max() / 4;
    if (std::min(before, after) < -most || std::max(before, after) > most ||
        x.size(axis) + std::min<Index>(before, 0) + std::min<Index>(after, 0) < 0) {
      op.fail(fmt::format("the widths {} and {} do not fit axis {}", before, after, axis));
    }
    kept = slice(kept, axis, -std::min<Index>(before, 0), x.size(axis) + std::min<Index>(after, 0));
    shape[axis] += before + after;
  }

  const Tensor result = empty(shape, x.dtype());
  const Tensor filler = detail::like(x, value);
  Tensor inside = result;
  for (int pair = 0; pair < padded_axes; ++pair) {
    const int axis = -1 - pair;
    const Index begin = std::max<Index>(widths[2 * pair], 0);
    const Index end = begin + kept.size(axis);
    kernels::copy(filler, slice(inside, axis, 0, begin));
    kernels::copy(filler, slice(inside, axis, end, shape[axis]));
    inside = slice(inside, axis, begin, end);
  }
  kernels::copy(kept, inside);

  std::vector<Index> undone = widths;
  for (Index& width : undone) width = -width;
  return op.record_differentiable(result, [undone](Gradients& g) { g.add(0, pad(g.output(), undone)); });
}

Tensor flip(const Tensor& x, int axis) { return flip_axes(x, {axis}); }
Tensor flip(const Tensor& x, std::initializer_list<int> axes) { return flip_axes(x, axes); }

Tensor roll(const Tensor& x, Index shift, int axis) {
  Op op("roll", {x});
  const Index size = x.size(detail::checked_axis(op, axis, x.rank()));
  const Index wrapped = size == 0 ? 0 : (shift % size + size) % size;
  const Tensor result =
      concat({slice(x, axis, size - wrapped, size), slice(x, axis, 0, size - wrapped)}, axis);
  return op.record_differentiable(result, [=](Gradients& g) { g.add(0, roll(g.output(), -wrapped, axis)); });
}

Tensor roll(const Tensor& x, Index shift) {
  return reshape(roll(reshape(x, {x.count()}), shift, 0), x.shape());
}

}  // namespace headlight
