// A convolution that gives each channel a filter of its own, a vector of channels at a time.
#include <headlight/autograd/kernels/convolution.h>
#include <headlight/autograd/kernels/parallel.h>
#include <headlight/autograd/kernels/reduce.h>
#include <headlight/autograd/kernels/targets.h>

#include <numeric>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "headlight/autograd/kernels/depthwise.cpp"
#include <hwy/foreach_target.h>

#include <headlight/autograd/kernels/lanes-inl.h>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {
namespace {

// The terms of the sum at each position of a result: evenly spaced taps, and positions of the source.
// A convolution and its input's gradient differ in nothing else.
struct Stencil {
  struct Terms {
    Index first_tap = 0;
    Index first_source = 0;
    Index count = 0;
  };

  static Stencil forward(const Windows& windows) {
    Stencil stencil{.at = std::vector<Terms>(windows.count), .tap_step = 1, .source_step = windows.dilation};
    each_link(windows, [&](Index window, Index tap, Index position) { stencil.add(window, tap, position); });
    return stencil;
  }

  static Stencil backward(const Windows& windows) {
    const Index common = std::gcd(windows.stride, windows.dilation);
    Stencil stencil{.at = std::vector<Terms>(windows.length),
                    .tap_step = windows.stride / common,
                    .source_step = -windows.dilation / common};
    each_link(windows, [&](Index window, Index tap, Index position) { stencil.add(position, tap, window); });
    return stencil;
  }

  template <class F>
  static void each_link(const Windows& windows, const F& visit) {
    for (Index tap = 0; tap < windows.taps; ++tap) {
      const auto [begin, end] = windows.inside(tap);
      for (Index window = begin; window < end; ++window) visit(window, tap, windows.position(window, tap));
    }
  }

  void add(Index result, Index tap, Index source) {
    if (at[result].count++ == 0) at[result] = {.first_tap = tap, .first_source = source, .count = 1};
  }

  std::vector<Terms> at;
  Index tap_step;
  Index source_step;
};

template <class T>
T* channels_at(const View& signal, Index batch, Index position) {
  return signal.as<T>() + batch * signal.strides[0] + position * signal.strides[1];
}

// Each sum starts from the bias, from the result's old value or from 0.
template <class T>
void apply_to_rows(const Stencil& stencil, const View& source, const T* filters, const T* bias,
                   bool accumulate, const View& result, Index begin, Index end) {
  const Index channels = result.shape[2];
  const Index source_step = stencil.source_step * source.strides[1];
  const Index filter_step = stencil.tap_step * channels;
  for (Index row = begin; row < end; ++row) {
    const Stencil::Terms terms = stencil.at[row % result.shape[1]];
    const T* const values = channels_at<T>(source, row / result.shape[1], terms.first_source);
    const T* const weights = filters + terms.first_tap * channels;
    T* const sums = result.as<T>() + row * channels;
    const T* const start = accumulate ? sums : bias;
    each_part<T>(channels, [=](auto part) HEADLIGHT_INLINE_LAMBDA {
      auto sum = start != nullptr ? part.load(start) : splat<T>(0);
      for (Index i = 0; i < terms.count; ++i)
        sum = hn::MulAdd(part.load(values + i * source_step), part.load(weights + i * filter_step), sum);
      part.store(sum, sums);
    });
  }
}

void apply(const Stencil& stencil, const View& source, const View& filters, const View& bias, bool accumulate,
           const View& result) {
  with_float(result.dtype, [&]<class T>(T) {
    parallel_ranges(result.rows(), filters.count() / 2, [&](Index begin, Index end) {
      apply_to_rows(stencil, source, filters.as<T>(), bias.as<T>(), accumulate, result, begin, end);
    });
  });
}

// Adds these rows' share of the filters' gradient to sums [tap, channel].
template <class T>
void correlate_rows(const Stencil& stencil, const View& x, const View& dy, Index begin, Index end, T* sums) {
  const Index channels = dy.shape[2];
  for (Index row = begin; row < end; ++row) {
    const Index batch = row / dy.shape[1];
    const Index window = row % dy.shape[1];
    const Stencil::Terms terms = stencil.at[window];
    const T* const upstream = channels_at<T>(dy, batch, window);
    for (Index i = 0; i < terms.count; ++i) {
      const T* const values = channels_at<T>(x, batch, terms.first_source + i * stencil.source_step);
      T* const sum = sums + (terms.first_tap + i) * channels;
      each_part<T>(channels, [=](auto part) HEADLIGHT_INLINE_LAMBDA {
        part.store(hn::MulAdd(part.load(values), part.load(upstream), part.load(sum)), sum);
      });
    }
  }
}

void forward(const Windows& windows, const View& x, const View& filters, const View& bias, const View& y) {
  apply(Stencil::forward(windows), x, filters, bias, false, y);
}

void input_gradient(const Windows& windows, const View& dy, const View& filters, const View& dx,
                    bool accumulate) {
  apply(Stencil::backward(windows), dy, filters, {}, accumulate, dx);
}

// Chunks of the rows, cut by shape alone, are summed apart and then together.
void filter_gradient(const Windows& windows, const View& x, const View& dy, const View& d_filters) {
  const Stencil stencil = Stencil::forward(windows);
  const Index size = d_filters.count();
  const Index rows = dy.rows();
  const Index chunk = std::max(items_per_piece(size), 16 * windows.taps);
  const Index chunks = divide_up(rows, chunk);
  const Tensor shares = zeros({chunks, size}, dy.dtype);
  with_float(dy.dtype, [&]<class T>(T) {
    T* const sums = View(shares).as<T>();
    parallel_for(chunks, [&](Index i) {
      correlate_rows(stencil, x, dy, i * chunk, std::min(rows, (i + 1) * chunk), sums + i * size);
    });
  });
  kernels::sum(shares, {.size = chunks, .inner = size}, d_filters);
}

}  // namespace

Convolution depthwise_convolution() { return {forward, input_gradient, filter_gradient}; }

}  // namespace headlight::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headlight::kernels {

HWY_EXPORT(depthwise_convolution);

Convolution depthwise_convolution() { return HEADLIGHT_DISPATCH(depthwise_convolution)(); }

}  // namespace headlight::kernels
#endif
