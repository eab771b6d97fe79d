#include <headlight/autograd/detail/layout.h>

#include <algorithm>

namespace headlight::detail {

Shape contiguous_strides(const Shape& shape) {
  Shape strides = shape;
  Index step = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[axis] = step;
    step *= shape[axis];
  }
  return strides;
}

std::optional<Shape> broadcast_shapes(const Shape& a, const Shape& b) {
  Shape result = a.rank() >= b.rank() ? a : b;
  for (int axis = -1; axis >= -std::min(a.rank(), b.rank()); --axis) {
    if (a[axis] != b[axis] && a[axis] != 1 && b[axis] != 1) return std::nullopt;
    result[axis] = a[axis] == 1 ? b[axis] : a[axis];
  }
  return result;
}

bool broadcasts_to(const Shape& shape, const Shape& target) {
  return broadcast_shapes(shape, target) == target;
}

Shape broadcast_strides(const Shape& shape, const Shape& strides, const Shape& target) {
  Shape result = target;
  for (int axis = -1; axis >= -target.rank(); --axis) {
    result[axis] = axis >= -shape.rank() && shape[axis] == target[axis] ? strides[axis] : 0;
  }
  return result;
}

std::optional<Shape> reshaped_strides(const Shape& shape, const Shape& strides, const Shape& target) {
  Shape result = contiguous_strides(target);
  if (shape.count() <= 1) return result;

  // From the last axis on, each new axis is cut from a run of evenly spaced elements.
  int next = shape.rank() - 1;
  Index run = 1;
  Index step = 1;
  for (int axis = target.rank() - 1; axis >= 0; --axis) {
    for (; run % target[axis] != 0; --next) {
      if (shape[next] == 1) continue;
      if (run == 1) step = strides[next];
      if (strides[next] != step * run) return std::nullopt;
      run *= shape[next];
    }
    result[axis] = step;
    step *= target[axis];
    run /= target[axis];
  }
  return result;
}

AroundAxis around_axis(const Shape& shape, int axis) {
  AroundAxis parts{.size = shape[axis]};
  for (int i = 0; i < axis; ++i) parts.outer *= shape[i];
  for (int i = axis + 1; i < shape.rank(); ++i) parts.inner *= shape[i];
  return parts;
}

}  // namespace headlight::detail
