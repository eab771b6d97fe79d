#include <headlight/autograd/kernels/norm.h>
#include <headlight/autograd/kernels/parallel.h>
#include <headlight/autograd/kernels/reduce.h>
#include <headlight/autograd/kernels/targets.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "headlight/autograd/kernels/norm.cpp"
#include <hwy/foreach_target.h>

#include <headlight/autograd/kernels/lanes-inl.h>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {
namespace {

// Rows go in groups, pass by pass. A row's passes wait on each other's sums, and narrow rows are too short
// for the CPU to overlap that wait with the next row by itself.
constexpr Index group_size = 8;

// A mean this many deviations from 0 has rounding errors that would show in the normalized row. Even the
// nearest T may be too coarse, so such a row also gets a correction. The backward pass finds that again,
// which costs less than keeping a third number for every row.
constexpr int far_from_zero = 4;

template <class T>
HWY_NOINLINE T mean_about(const T* x, Index width, T center) {
  auto total = splat<T>(0);
  each_part<T>(width, [&](auto part) { total += part.padded(part.load(x) - splat(center), 0); });
  return sum_lanes(total) / static_cast<T>(width);
}

// Mends a far row's statistics, and returns its correction.
template <class T>
HWY_NOINLINE T refine_statistics(const T* x, Index width, T epsilon, T* statistics) {
  const T mean = statistics[0] + mean_about(x, width, statistics[0]);
  const T rest = mean_about(x, width, mean);
  auto squares = splat<T>(0);
  each_part<T>(width, [&](auto part) {
    const auto centered = part.padded(part.load(x) - splat(mean) - splat(rest), 0);
    squares = hn::MulAdd(centered, centered, squares);
  });
  statistics[0] = mean;
  statistics[1] = 1 / std::sqrt(sum_lanes(squares) / static_cast<T>(width) + epsilon);
  return rest * statistics[1];
}

template <class T>
struct Rows {
  Rows(const Normalization& norm, Index begin, Index end)
      : width(norm.x.shape[-1]),
        count(end - begin),
        x(norm.x.as<T>() + begin * width),
        gain(norm.gain.as<T>()),
        statistics(norm.statistics.as<T>() + 2 * begin),
        centers(norm.centers) {}

  HWY_INLINE bool is_far(Index row) const {
    return std::abs(statistics[2 * row]) * statistics[2 * row + 1] > far_from_zero;
  }

  // A quick screen. It multiplies all neighbouring statistics, so it may raise a false alarm.
  bool may_have_far_rows() const {
    auto far_products = splat<T>(0);
    each_part<T>(2 * count - 1, [&](auto part) {
      const auto products = hn::Abs(part.load(statistics) * part.load(statistics + 1));
      far_products += hn::IfThenElseZero(products > splat<T>(far_from_zero), products);
    });
    return sum_lanes(far_products) > 0;
  }

  template <class P>
  HWY_INLINE Vector<T> times_gain(Vector<T> value, P part) const {
    return gain != nullptr ? value * part.load(gain) : value;
  }

  Index width;
  Index count;
  const T* x;
  const T* gain;
  T* statistics;
  bool centers;
};

template <class T>
void normalize_group(Rows<T> rows, const T* bias, T epsilon, T* out) {
  const T share = T{1} / static_cast<T>(rows.width);
  T variances[group_size];
  for (Index row = 0; row < rows.count; ++row) {
    auto total = splat<T>(0);
    if (rows.centers)
      each_part<T>(rows.width, [&](auto part) { total += part.load(rows.x + row * rows.width); });
    rows.statistics[2 * row] = sum_lanes(total) * share;
  }
  for (Index row = 0; row < rows.count; ++row) {
    auto squares = splat<T>(0);
    each_part<T>(rows.width, [&](auto part) {
      const auto centered =
          part.padded(part.load(rows.x + row * rows.width) - splat(rows.statistics[2 * row]), 0);
      squares = hn::MulAdd(centered, centered, squares);
      __builtin_prefetch(out + row * rows.width + part.first);
    });
    variances[row] = sum_lanes(squares) * share;
    rows.statistics[2 * row + 1] = 1 / std::sqrt(variances[row] + epsilon);
  }
  for (Index row = 0; row < rows.count; ++row) {
    const T mean = rows.statistics[2 * row];
    T correction = 0;
    if (HWY_UNLIKELY(mean * mean >= far_from_zero * far_from_zero * variances[row]) && rows.centers) {
      correction =
          refine_statistics(rows.x + row * rows.width, rows.width, epsilon, rows.statistics + 2 * row);
    }
    const auto center = splat(rows.statistics[2 * row]);
    const auto scale = splat(rows.statistics[2 * row + 1]);
    each_part<T>(rows.width, [&](auto part) {
      const auto normalized =
          hn::MulSub(part.load(rows.x + row * rows.width) - center, scale, splat(correction));
      const auto shift = bias != nullptr ? part.load(bias) : splat<T>(0);
      part.store(hn::MulAdd(normalized, rows.times_gain(splat<T>(1), part), shift), out + row * rows.width);
    });
  }
}

// With n the normalized row and g = upstream * gain: dx = (g - mean(g) - n * mean(g * n)) / deviation.
template <bool MayBeFar, class T>
HWY_INLINE void normalize_group_backward(Rows<T> rows, const T* upstream, T* dx, bool accumulate,
                                         T* gain_and_bias) {
  const Index width = rows.width;
  const T share = T{1} / static_cast<T>(width);
  T mean_g[group_size];
  T mean_gn[group_size];
  T corrections[group_size] = {};
  const auto normalized = [&](Index row, auto part) HEADLIGHT_INLINE_LAMBDA {
    const auto centered = part.load(rows.x + row * width) - splat(rows.statistics[2 * row]);
    const auto scale = splat(rows.statistics[2 * row + 1]);
    return MayBeFar ? hn::MulSub(centered, scale, splat(corrections[row])) : centered * scale;
  };
  for (Index row = 0; row < rows.count; ++row) {
    if (MayBeFar && rows.is_far(row)) {
      corrections[row] =
          mean_about(rows.x + row * width, width, rows.statistics[2 * row]) * rows.statistics[2 * row + 1];
    }
    auto sum_g = splat<T>(0);
    auto sum_gn = splat<T>(0);
    each_part<T>(width, [&](auto part) {
      const auto g = rows.times_gain(part.load(upstream + row * width), part);
      __builtin_prefetch(dx + row * width + part.first);
      sum_g += g;
      sum_gn = hn::MulAdd(g, normalized(row, part), sum_gn);
    });
    mean_g[row] = rows.centers ? sum_lanes(sum_g) * share : 0;
    mean_gn[row] = sum_lanes(sum_gn) * share;
  }
  each_part<T>(width, [&](auto part) {
    const auto gain = rows.times_gain(splat<T>(1), part);
    auto d_gain = part.load(gain_and_bias);
    auto d_bias = part.load(gain_and_bias + width);
    for (Index row = 0; row < rows.count; ++row) {
      const auto dy = part.load(upstream + row * width);
      const auto n = normalized(row, part);
      d_gain = hn::MulAdd(dy, n, d_gain);
      d_bias += dy;
      const auto inner = hn::NegMulAdd(n, splat(mean_gn[row]), hn::MulSub(dy, gain, splat(mean_g[row])));
      const auto earlier = accumulate ? part.load(dx + row * width) : splat<T>(0);
      part.store(hn::MulAdd(inner, splat(rows.statistics[2 * row + 1]), earlier), dx + row * width);
    }
    part.store(d_gain, gain_and_bias);
    part.store(d_bias, gain_and_bias + width);
  });
}

}  // namespace

void normalize(const Normalization& norm, const View& bias, double epsilon, const View& out) {
  const Index width = norm.x.shape[-1];
  with_float(out.dtype, [&]<class T>(T) {
    parallel_ranges(norm.x.rows(), 2 * width, [&](Index begin, Index end) {
      for (Index row = begin; row < end; row += group_size) {
        normalize_group(Rows<T>(norm, row, std::min(row + group_size, end)), bias.as<T>(),
                        static_cast<T>(epsilon), out.as<T>() + row * width);
      }
    });
  });
}

void normalize_backward(const Normalization& norm, const View& upstream, const View& dx, bool accumulate,
                        const View& gain_and_bias) {
  const Index width = norm.x.shape[-1];
  const Index rows = norm.x.rows();
  const Index piece_rows = std::max(items_per_piece(width), 4 * group_size);
  const Index pieces = divide_up(rows, piece_rows);
  const Tensor partial = empty({pieces, 2 * width}, dx.dtype);
  with_float(dx.dtype, [&]<class T>(T zero) {
    T* const partials = View(partial).as<T>();
    parallel_for(pieces, [&](Index piece) {
      T* const sums = partials + piece * 2 * width;
      std::fill_n(sums, 2 * width, zero);
      const Index end = std::min(rows, (piece + 1) * piece_rows);
      const bool may_be_far = Rows<T>(norm, piece * piece_rows, end).may_have_far_rows();
      for (Index row = piece * piece_rows; row < end; row += group_size) {
        const Rows<T> group(norm, row, std::min(row + group_size, end));
        const T* const dy = upstream.as<T>() + row * width;
        if (HWY_UNLIKELY(may_be_far)) {
          normalize_group_backward<true>(group, dy, dx.as<T>() + row * width, accumulate, sums);
        } else {
          normalize_group_backward<false>(group, dy, dx.as<T>() + row * width, accumulate, sums);
        }
      }
    });
  });
  kernels::sum(partial, {1, pieces, 2 * width}, gain_and_bias);
}

}  // namespace headlight::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headlight::kernels {

HWY_EXPORT(normalize);
HWY_EXPORT(normalize_backward);

void normalize(const Normalization& norm, const View& bias, double epsilon, const View& out) {
  HEADLIGHT_DISPATCH(normalize)(norm, bias, epsilon, out);
}
void normalize_backward(const Normalization& norm, const View& upstream, const View& dx, bool accumulate,
                        const View& gain_and_bias) {
  HEADLIGHT_DISPATCH(normalize_backward)(norm, upstream, dx, accumulate, gain_and_bias);
}

}  // namespace headlight::kernels
#endif
