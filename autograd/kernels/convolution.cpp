#include <headlight/autograd/kernels/batched_product.h>
#include <headlight/autograd/kernels/convolution.h>
#include <headlight/autograd/kernels/copy.h>

#include <algorithm>

namespace headlight::kernels {
namespace {

// The operands of one tap's products. The signals are [batch, group, window, channel], without the windows in
// which the tap meets only padding.
class TapOperands {
 public:
  TapOperands(const Windows& windows, Index tap, const View& x, const View& filters, const View& y) {
    const Index inputs = filters.shape[1];
    const Index groups = x.shape[2] / inputs;
    const Index outputs = filters.shape[2] / groups;
    const auto [begin, end] = windows.inside(tap);
    const Index first_position = begin < end ? windows.position(begin, tap) : 0;
    input = part_of(x, first_position * x.strides[1], {x.shape[0], groups, end - begin, inputs},
                    {x.strides[0], inputs, windows.stride * x.strides[1], 1});
    output = part_of(y, begin * y.strides[1], {y.shape[0], groups, end - begin, outputs},
                     {y.strides[0], outputs, y.strides[1], 1});
    weights = part_of(filters, tap * filters.strides[0], {groups, inputs, outputs},
                      {outputs, filters.strides[1], 1});
  }

  View input;
  View output;
  View weights;  // [group, in, out]

 private:
  static View part_of(const View& whole, Index offset, const Shape& shape, const Shape& strides) {
    return {whole.as<char>() + offset * detail::element_bytes(whole.dtype), whole.dtype, shape, strides};
  }
};

void forward_by_taps(const Windows& windows, const View& x, const View& filters, const View& bias,
                     const View& y) {
  bias.data != nullptr ? copy(bias, y) : fill(y, 0);
  for (Index tap = 0; tap < windows.taps; ++tap) {
    const TapOperands at(windows, tap, x, filters, y);
    multiply_batches(at.input, at.weights, at.output, true);
  }
}

void input_gradient_by_taps(const Windows& windows, const View& dy, const View& filters, const View& dx,
                            bool accumulate) {
  if (!accumulate) fill(dx, 0);
  for (Index tap = 0; tap < windows.taps; ++tap) {
    const TapOperands at(windows, tap, dx, filters, dy);
    multiply_batches(at.output, with_matrices_transposed(at.weights), at.input, true);
  }
}

void filter_gradient_by_taps(const Windows& windows, const View& x, const View& dy, const View& d_filters) {
  for (Index tap = 0; tap < windows.taps; ++tap) {
    const TapOperands at(windows, tap, x, d_filters, dy);
    multiply_batches(with_matrices_transposed(at.input), at.output, at.weights, false);
  }
}

}  // namespace

Windows::Range Windows::inside(Index tap) const {
  const auto windows_before = [&](Index limit) {
    return std::min(divide_up(std::max<Index>(limit - position(0, tap), 0), stride), count);
  };
  return {.begin = windows_before(0), .end = windows_before(length)};
}

Convolution convolution_by_taps() {
  return {forward_by_taps, input_gradient_by_taps, filter_gradient_by_taps};
}

}  // namespace headlight::kernels
