#include <headlight/autograd/kernels/parallel.h>
#include <headlight/autograd/kernels/softmax.h>
#include <headlight/autograd/kernels/targets.h>

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "headlight/autograd/kernels/softmax.cpp"
#include <hwy/foreach_target.h>

#include <headlight/autograd/kernels/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {
namespace {

// Finite even if the whole row is -inf, so that x - maximum is never inf - inf.
template <class T>
T row_maximum(const T* x, Index width) {
  auto largest = splat(std::numeric_limits<T>::lowest());
  each_part<T>(width,
               [&](auto part) { largest = hn::Max(largest, part.padded(part.load(x), -infinity<T>)); });
  return max_lanes(largest);
}

// The sum of exp(x - maximum). The terms go to `terms` unless that is null.
template <class T>
T sum_exponentials(const T* x, Index width, T maximum, std::type_identity_t<T>* terms) {
  auto total = splat<T>(0);
  each_part<T>(width, [&](auto part) HEADLIGHT_INLINE_LAMBDA {
    const auto term = part.padded(exp_negative(part.load(x) - splat(maximum)), 0);
    if (terms != nullptr) part.store(term, terms);
    total += term;
  });
  return sum_lanes(total);
}

template <class T>
void softmax_row(const T* x, Index width, bool logarithm, T* out) {
  const T maximum = row_maximum(x, width);
  const T total = sum_exponentials(x, width, maximum, logarithm ? nullptr : out);
  if (logarithm) {
    const T shift = total == 0 ? 0 : std::log(total);
    each_part<T>(width, [&](auto part) { part.store(part.load(x) - splat(maximum) - splat(shift), out); });
  } else {
    const T scale = total == 0 ? 0 : 1 / total;
    each_part<T>(width, [&](auto part) { part.store(part.load(out) * splat(scale), out); });
  }
}

template <class T>
void softmax_row_backward(const T* y, const T* upstream, Index width, bool logarithm, T* out) {
  auto total = splat<T>(0);
  each_part<T>(width, [&](auto part) {
    total += logarithm ? part.load(upstream) : part.load(upstream) * part.load(y);
  });
  total = splat(sum_lanes(total));
  each_part<T>(width, [&](auto part) {
    const auto dy = part.load(upstream);
    part.store(logarithm ? hn::NegMulAdd(exp_negative(part.load(y)), total, dy) : part.load(y) * (dy - total),
               out);
  });
}

template <class T>
T logsumexp_row(const T* x, Index width) {
  const T maximum = row_maximum(x, width);
  if (maximum == infinity<T> && std::none_of(x, x + width, [](T each) { return std::isnan(each); })) {
    return maximum;
  }
  return maximum + std::log(sum_exponentials(x, width, maximum, nullptr));
}

// The mean of maximum - x.
template <class T>
T mean_shortfall(const T* x, Index width, T maximum) {
  auto total = splat<T>(0);
  each_part<T>(width, [&](auto part) { total += part.padded(splat(maximum) - part.load(x), 0); });
  return sum_lanes(total) / static_cast<T>(width);
}

template <class T>
void cross_entropy_row_backward(const T* x, Index width, Index target, const T* statistics, T smoothing,
                                T upstream, T* out) {
  const auto maximum = splat(statistics[0]);
  const auto scale = splat(upstream / statistics[1]);
  each_part<T>(width, [&](auto part) HEADLIGHT_INLINE_LAMBDA {
    part.store(exp_negative(part.load(x) - maximum) * scale, out);
  });
  if (smoothing != 0) {
    const auto even_share = splat(upstream * smoothing / static_cast<T>(width));
    each_part<T>(width, [&](auto part) { part.store(part.load(out) - even_share, out); });
  }
  out[target] -= upstream * (1 - smoothing);
}

// Calls row(zero of the element type, row index, offset of the row, width) in parallel.
template <class F>
void each_row(const View& x, const F& row) {
  const Index width = x.shape[-1];
  with_float(x.dtype, [&](auto zero) {
    parallel_ranges(x.rows(), 2 * width, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) row(zero, i, i * width, width);
    });
  });
}

}  // namespace

void softmax(const View& x, bool logarithm, const View& out) {
  each_row(x, [&]<class T>(T, Index, Index at, Index width) {
    softmax_row(x.as<T>() + at, width, logarithm, out.as<T>() + at);
  });
}

void softmax_backward(const View& y, const View& upstream, bool logarithm, const View& out) {
  each_row(y, [&]<class T>(T, Index, Index at, Index width) {
    softmax_row_backward(y.as<T>() + at, upstream.as<T>() + at, width, logarithm, out.as<T>() + at);
  });
}

void logsumexp(const View& x, const View& out) {
  each_row(x, [&]<class T>(T, Index row, Index at, Index width) {
    out.as<T>()[row] = logsumexp_row(x.as<T>() + at, width);
  });
}

void cross_entropy(const CrossEntropy& problem, const View& losses) {
  each_row(problem.logits, [&]<class T>(T, Index row, Index at, Index width) {
    const Index target = problem.targets.as<std::int32_t>()[row];
    losses.as<T>()[row] = 0;
    if (target < 0) return;
    const T* const x = problem.logits.as<T>() + at;
    T* const statistics = problem.statistics.as<T>() + 2 * row;
    statistics[0] = row_maximum(x, width);
    statistics[1] = sum_exponentials(x, width, statistics[0], nullptr);
    T shortfall = statistics[0] - x[target];
    if (const auto smoothing = static_cast<T>(problem.smoothing); smoothing != 0) {
      shortfall = (1 - smoothing) * shortfall + smoothing * mean_shortfall(x, width, statistics[0]);
    }
    losses.as<T>()[row] = std::log(statistics[1]) + shortfall;
  });
}

void cross_entropy_backward(const CrossEntropy& problem, const View& upstream, const View& out) {
  each_row(problem.logits, [&]<class T>(T zero, Index row, Index at, Index width) {
    const Index target = problem.targets.as<std::int32_t>()[row];
    if (target < 0) {
      std::fill_n(out.as<T>() + at, width, zero);
      return;
    }
    cross_entropy_row_backward(problem.logits.as<T>() + at, width, target,
                               problem.statistics.as<T>() + 2 * row, static_cast<T>(problem.smoothing),
                               upstream.as<T>()[row], out.as<T>() + at);
  });
}

}  // namespace headlight::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headlight::kernels {

HWY_EXPORT(softmax);
HWY_EXPORT(softmax_backward);
HWY_EXPORT(logsumexp);
HWY_EXPORT(cross_entropy);
HWY_EXPORT(cross_entropy_backward);

void softmax(const View& x, bool logarithm, const View& out) {
  HEADLIGHT_DISPATCH(softmax)(x, logarithm, out);
}
void softmax_backward(const View& y, const View& upstream, bool logarithm, const View& out) {
  HEADLIGHT_DISPATCH(softmax_backward)(y, upstream, logarithm, out);
}
void logsumexp(const View& x, const View& out) { HEADLIGHT_DISPATCH(logsumexp)(x, out); }
void cross_entropy(const CrossEntropy& problem, const View& losses) {
  HEADLIGHT_DISPATCH(cross_entropy)(problem, losses);
}
void cross_entropy_backward(const CrossEntropy& problem, const View& upstream, const View& out) {
  HEADLIGHT_DISPATCH(cross_entropy_backward)(problem, upstream, out);
}

}  // namespace headlight::kernels
#endif
