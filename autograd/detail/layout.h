// Arithmetic on shapes and strides.
#pragma once

#include <headlight/autograd/shape.h>

#include <optional>

namespace headlight::detail {

constexpr Index divide_up(Index count, Index unit) { return (count + unit - 1) / unit; }
constexpr Index round_up(Index count, Index unit) { return divide_up(count, unit) * unit; }

Shape contiguous_strides(const Shape& shape);

// NumPy's rule. Empty if the shapes do not fit.
std::optional<Shape> broadcast_shapes(const Shape& a, const Shape& b);
bool broadcasts_to(const Shape& shape, const Shape& target);
Shape broadcast_strides(const Shape& shape, const Shape& strides, const Shape& target);

// The strides that show the same elements in another shape. Empty if that takes a copy.
std::optional<Shape> reshaped_strides(const Shape& shape, const Shape& strides, const Shape& target);

// A contiguous tensor seen from one of its axes.
struct AroundAxis {
  Index outer = 1;
  Index size = 1;
  Index inner = 1;
};
AroundAxis around_axis(const Shape& shape, int axis);

}  // namespace headlight::detail
