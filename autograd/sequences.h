// Ops that run along an axis: scans, convolution, padding and reordering.
#pragma once

#include <headlight/autograd/tensor.h>

#include <initializer_list>
#include <vector>

namespace headlight {

// ---- Scans. f32 is carried from step to step in f64.

Tensor cumsum(const Tensor& x, int axis);
Tensor cumprod(const Tensor& x, int axis);

// h[t] = a[t] * h[t - 1] + b[t], starting from 0. a and b broadcast, and the axis is one of the result's.
Tensor linear_scan(const Tensor& a, const Tensor& b, int axis);

// ---- Convolution

struct Conv1dOptions {
  Index stride = 1;
  Index padding = 0;  // zeros at each end
  Index dilation = 1;
  Index groups = 1;     // as many as there are channels, for a depthwise convolution
  bool causal = false;  // zeros at the start alone, so that output t ends at input t * stride
};

// x is [batch, in, position] or [in, position], the weight [out, in / groups, taps] and the bias [out].
// The result's channels are adjacent in memory, so neither transpose in
// transpose(conv1d(transpose(stream), weight)) copies a [batch, position, d_model] stream.
Tensor conv1d(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
              const Conv1dOptions& options = {});

// ---- Padding and reordering. These copy.

// The widths are {before, after} for the last axis, then for the one before it, and so on. Negative ones
// crop.
Tensor pad(const Tensor& x, const std::vector<Index>& widths, double value = 0);

Tensor flip(const Tensor& x, int axis);
Tensor flip(const Tensor& x, std::initializer_list<int> axes);

Tensor roll(const Tensor& x, Index shift, int axis);  // element i goes to i + shift, around the end
Tensor roll(const Tensor& x, Index shift);            // as if x were flat

}  // namespace headlight
