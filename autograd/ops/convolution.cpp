#include <headlight/autograd/detail/checks.h>
#include <headlight/autograd/detail/validate.h>
#include <headlight/autograd/indexing.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/sequences.h>

#include <fmt/format.h>

#include <algorithm>
#include <limits>

namespace headlight {
namespace {

// Where the kernel lies on the padded input.
struct KernelPlaces {
  Index zeros_before;
  Index zeros_after;
  Tensor taps;  // i32 [output position, tap]
};

KernelPlaces place_kernel(const Op& op, Index length, Index taps, const Conv1dOptions& options) {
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
  const Tensor starts = arange((padded - span) / options.stride + 1) * static_cast<double>(options.stride);
  return {.zeros_before = before,
          .zeros_after = options.padding,
          .taps = unsqueeze(starts, 1) + arange(taps) * static_cast<double>(options.dilation)};
}

// windows [row, tap, in] -> [row, out], by one matrix product for each group.
Tensor weigh_windows(const Tensor& windows, const Tensor& weight, Index groups) {
  const Index rows = windows.size(0);
  const Index outputs = weight.size(0) / groups;
  const Index inputs = weight.size(1);
  const Index taps = weight.size(2);
  if (inputs == 1 && outputs == 1) {  // depthwise, where the products would be too small to repay a call
    return sum(windows * contiguous(transpose(select(weight, 1, 0))), 1);
  }
  const Tensor left = permute(reshape(windows, {rows, taps, groups, inputs}), {2, 0, 1, 3});
  const Tensor right = permute(reshape(weight, {groups, outputs, inputs, taps}), {0, 3, 2, 1});
  const Tensor products =
      matmul(reshape(left, {groups, rows, taps * inputs}), reshape(right, {groups, taps * inputs, outputs}));
  return reshape(transpose(products, 0, 1), {rows, groups * outputs});
}

}  // namespace

Tensor conv1d(const Tensor& x, const Tensor& weight, const Tensor& bias, const Conv1dOptions& options) {
  const KernelPlaces places = detail::validate("conv1d", {x, weight, bias}, [&](const Op& op) {
    op.expect((x.rank() == 2 || x.rank() == 3) && weight.rank() == 3 && weight.size(2) > 0,
              "x [batch, in, position] or [in, position], and a weight [out, in / groups, taps]");
    op.expect(detail::is_float(x) && weight.dtype() == x.dtype(), "all f32 or all f64 tensors");
    op.expect(options.groups >= 1 && x.size(-2) % options.groups == 0 && weight.size(0) % options.groups == 0,
              "groups that divide the input's and the output's channels");
    op.expect(weight.size(1) == x.size(-2) / options.groups,
              "a weight [out, in / groups, taps], with x's channels before its positions");
    op.expect(detail::is_optional_vector(bias, weight.size(0), x.dtype()),
              "a bias [out] of the weight's dtype");
    return place_kernel(op, x.size(-1), weight.size(2), options);
  });
  const Index positions = places.taps.size(0);
  const Index rows = (x.rank() == 3 ? x.size(0) : 1) * positions;

  const Tensor padded = pad(transpose(x), {0, 0, places.zeros_before, places.zeros_after});
  const Tensor windows = index_select(padded, -2, reshape(places.taps, {-1}));
  const Tensor y =
      weigh_windows(reshape(windows, {rows, weight.size(2), x.size(-2)}), weight, options.groups);
  const Shape channels_last = x.shape().with(-2, positions).with(-1, weight.size(0));
  return transpose(reshape(bias.defined() ? y + bias : y, channels_last));
}

}  // namespace headlight
