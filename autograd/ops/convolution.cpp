#include <headlight/autograd/detail/checks.h>
#include <headlight/autograd/detail/recording.h>
#include <headlight/autograd/detail/validate.h>
#include <headlight/autograd/indexing.h>
#include <headlight/autograd/kernels/blas.h>
#include <headlight/autograd/kernels/convolution.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/sequences.h>

#include <fmt/format.h>

#include <algorithm>
#include <limits>

namespace headlight {
namespace {

using kernels::Windows;

Windows place_windows(const Op& op, Index length, Index taps, const Conv1dOptions& options) {
  constexpr Index most = std::numeric_limits<std::int32_t>::max();
  op.expect(options.stride >= 1 && options.dilation >= 1 && options.padding >= 0,
            "a stride and a dilation of at least 1, and padding of at least 0");
  op.expect(!options.causal || options.padding == 0, "no padding with causal, which adds its own");
  op.expect(std::max({length, taps, options.stride, options.dilation, options.padding}) <= most,
            "sizes that fit i32");
  const Index span = (taps - 1) * options.dilation + 1;
  const Index before = options.causal ? span - 1 : options.padding;
  const Index padded = before + length + options.padding;
  op.expect(padded <= most, "a padded length that fits i32");
  if (padded < span) {
    op.fail(fmt::format("the kernel spans {} positions, but the padded input has {}", span, padded));
  }
  return {.count = (padded - span) / options.stride + 1,
          .taps = taps,
          .stride = options.stride,
          .dilation = options.dilation,
          .zeros_before = before,
          .length = length};
}

// From here on, x is [batch, position, in] and the result [batch, window, out].

// Composed: it copies out each window, then runs one product for each group.
Tensor convolve_copies(const Tensor& x, const Tensor& weight, const Tensor& bias, const Windows& windows,
                       Index groups) {
  const Index rows = x.size(0) * windows.count;
  const Index outputs = weight.size(0) / groups;
  const Index inputs = weight.size(1);
  const Index taps = windows.taps;

  const Index zeros_after = std::max<Index>(windows.position(windows.count - 1, taps - 1) + 1 - x.size(1), 0);
  const Tensor padded = pad(x, {0, 0, windows.zeros_before, zeros_after});
  const Tensor places = unsqueeze(arange(windows.count) * static_cast<double>(windows.stride), 1) +
                        arange(taps) * static_cast<double>(windows.dilation);
  const Tensor copied = reshape(index_select(padded, 1, reshape(places, {-1})), {rows, taps, groups, inputs});

  const Tensor left = permute(copied, {2, 0, 1, 3});
  const Tensor right = permute(reshape(weight, {groups, outputs, inputs, taps}), {0, 3, 2, 1});
  const Tensor products =
      matmul(reshape(left, {groups, rows, taps * inputs}), reshape(right, {groups, taps * inputs, outputs}));
  const Tensor y = reshape(transpose(products, 0, 1), {x.size(0), windows.count, groups * outputs});
  return bias.defined() ? y + bias : y;
}

Tensor with_plain_rows(const Tensor& x) { return kernels::has_plain_rows(x) ? x : clone(x); }

Tensor convolve_views(const kernels::Convolution& kernel, const Tensor& x, const Tensor& weight,
                      const Tensor& bias, const Windows& windows, Index groups) {
  Op op("conv1d", {x, weight, bias});
  const Tensor source = with_plain_rows(x);
  const Tensor filters = contiguous(transpose(weight, 0, 2));
  const Index between_windows = windows.count > 1 ? windows.stride * source.strides()[1] : 0;
  detail::expect_blas_sizes(op, weight.size(0), x.size(2), between_windows);
  const Tensor y = empty({x.size(0), windows.count, weight.size(0)}, x.dtype());
  kernel.forward(windows, source, filters, detail::contiguous_if_defined(bias), y);
  const double flops =
      2 * static_cast<double>(x.size(0) * windows.count) * static_cast<double>(weight.count());
  op.count_flops(flops, 2 * flops);

  return op.record_differentiable(y, [kernel, windows, groups, source, filters](Gradients& g) {
    if (g.recorded())
      return g.add_through(convolve_copies(g.input(0), g.input(1), g.input(2), windows, groups));
    const Tensor dy = with_plain_rows(g.output());
    g.add(2, dy);
    if (g.wants(1)) {
      const Tensor d_filters = detail::empty_like(filters);
      kernel.filter_gradient(windows, source, dy, d_filters);
      g.add(1, transpose(d_filters, 0, 2));
    }
    if (g.wants(0)) {
      const auto [dx, accumulate] = detail::gradient_target(g, 0);
      kernel.input_gradient(windows, dy, filters, dx, accumulate);
    }
  });
}

Tensor convolve(const Tensor& x, const Tensor& weight, const Tensor& bias, const Windows& windows,
                Index groups) {
  const Index inputs = weight.size(1);
  if (inputs == 1 && weight.size(0) == groups)
    return convolve_views(kernels::depthwise_convolution(), x, weight, bias, windows, groups);
  // Copies turn many shallow or short products into one that is deep and long.
  constexpr Index least_side = 16;
  if (std::min(inputs, windows.count) < least_side) return convolve_copies(x, weight, bias, windows, groups);
  return convolve_views(kernels::convolution_by_taps(), x, weight, bias, windows, groups);
}

}  // namespace

Tensor conv1d(const Tensor& x, const Tensor& weight, const Tensor& bias, const Conv1dOptions& options) {
  const Windows windows = detail::validate("conv1d", {x, weight, bias}, [&](const Op& op) {
    op.expect((x.rank() == 2 || x.rank() == 3) && weight.rank() == 3 && weight.size(2) > 0,
              "x [batch, in, position] or [in, position], and a weight [out, in / groups, taps]");
    op.expect(detail::is_float(x) && weight.dtype() == x.dtype(), "all f32 or all f64 tensors");
    op.expect(options.groups >= 1 && x.size(-2) % options.groups == 0 && weight.size(0) % options.groups == 0,
              "groups that divide the input's and the output's channels");
    op.expect(weight.size(1) == x.size(-2) / options.groups,
              "a weight [out, in / groups, taps], with x's channels before its positions");
    op.expect(detail::is_optional_vector(bias, weight.size(0), x.dtype()),
              "a bias [out] of the weight's dtype");
    return place_windows(op, x.size(-1), weight.size(2), options);
  });
  const Tensor channels_last = transpose(x.rank() == 3 ? x : unsqueeze(x, 0));
  const Tensor y = convolve(channels_last, weight, bias, windows, options.groups);
  return transpose(x.rank() == 3 ? y : reshape(y, y.shape().without(0)));
}

}  // namespace headlight
