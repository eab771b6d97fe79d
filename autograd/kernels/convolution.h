// Convolutions that read their windows in place. Signals are [batch, position, channel], with plain rows.
// Filters are [tap, in / groups, out], and they and all results are contiguous.
#pragma once

#include <headlight/autograd/kernels/view.h>

namespace headlight::kernels {

// Where a convolution's windows lie on its input.
struct Windows {
  Index count;
  Index taps;
  Index stride;
  Index dilation;
  Index zeros_before;
  Index length;  // of the input

  // Outside 0 ... length - 1 it is in the padding.
  Index position(Index window, Index tap) const { return window * stride + tap * dilation - zeros_before; }

  // The windows in which this tap is not in the padding.
  struct Range {
    Index begin;
    Index end;
  };
  Range inside(Index tap) const;
};

struct Convolution {
  void (*forward)(const Windows&, const View& x, const View& filters, const View& bias, const View& y);
  void (*input_gradient)(const Windows&, const View& dy, const View& filters, const View& dx,
                         bool accumulate);
  void (*filter_gradient)(const Windows&, const View& x, const View& dy, const View& d_filters);
};

Convolution convolution_by_taps();    // a batch of products for each tap
Convolution depthwise_convolution();  // for one input and one output in each group

}  // namespace headlight::kernels
