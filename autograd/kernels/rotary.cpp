#include <headlight/autograd/kernels/parallel.h>
#include <headlight/autograd/kernels/rotary.h>
#include <headlight/autograd/kernels/targets.h>

#include <algorithm>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "headlight/autograd/kernels/rotary.cpp"
#include <hwy/foreach_target.h>

#include <headlight/autograd/kernels/rotary-inl.h>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {
namespace {

template <class D, class T>
void rotate_rows(const View& x, const View& table, T direction, const View& out, Index begin, Index end) {
  // Slices of a packed projection have gaps, where hardware prefetchers lose the trail.
  constexpr Index rows_ahead = 8;
  const Index from_ahead = rows_ahead * x.strides[1];
  const Index to_ahead = rows_ahead * out.strides[1];
  const Index positions = x.shape[1];
  const Index heads = x.shape[2];
  const Index half = table.shape[-1] / 2;
  const Index table_step = table.shape.rank() == 3 ? positions * 2 * half : 0;
  const Index unturned = x.shape[3] - 2 * half;
  const Index from_step = x.strides[2];
  const Index to_step = out.strides[2];
  for (Index row = begin, batch = begin / positions, position = begin % positions; row < end; ++row) {
    const T* const from = x.as<T>() + batch * x.strides[0] + position * x.strides[1];
    T* const to = out.as<T>() + batch * out.strides[0] + position * out.strides[1];
    const T* const angles = table.as<T>() + batch * table_step + position * 2 * half;
    each_part<T, D>(half, [&](auto part) HEADLIGHT_INLINE_LAMBDA {
      const auto cosine = part.load(angles);
      const auto sine = part.load(angles + half) * hn::Set(D(), direction);
      const T* in = from;
      T* turned = to;
      for (Index left = heads; left > 0; --left, in += from_step, turned += to_step) {
        __builtin_prefetch(in + from_ahead + part.first);
        __builtin_prefetch(turned + to_ahead + part.first);
        turn_pairs(part, cosine, sine, in, half, turned);
      }
    });
    for (Index head = 0; unturned > 0 && head < heads; ++head) {
      std::copy_n(from + head * from_step + 2 * half, unturned, to + head * to_step + 2 * half);
    }
    if (++position == positions) {
      position = 0;
      ++batch;
    }
  }
}

}  // namespace

void rotate(const View& x, const View& table, bool reverse, const View& out) {
  with_float(x.dtype, [&]<class T>(T) {
    const Index half = table.shape[-1] / 2;
    const auto body = half < lanes<T> ? rotate_rows<NarrowTag<T>, T> : rotate_rows<Tag<T>, T>;
    parallel_ranges(x.shape[0] * x.shape[1], x.shape[2] * x.shape[3],
                    [&](Index begin, Index end) { body(x, table, reverse ? -1 : 1, out, begin, end); });
  });
}

}  // namespace headlight::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headlight::kernels {

HWY_EXPORT(rotate);

void rotate(const View& x, const View& table, bool reverse, const View& out) {
  HEADLIGHT_DISPATCH(rotate)(x, table, reverse, out);
}

void fill_rotary_table(const View& table, const RotaryRates& rates, Index first_position) {
  const Index half = table.shape[1] / 2;
  with_float(table.dtype, [&]<class T>(T) {
    for (Index i = 0; i < half; ++i) {
      double frequency = std::pow(rates.base, -static_cast<double>(i) / static_cast<double>(half));
      if (rates.scale != 1) {
        const double turns = rates.original_context * frequency / (2 * std::numbers::pi);
        const double kept =
            std::clamp((turns - rates.low_turns) / (rates.high_turns - rates.low_turns), 0.0, 1.0);
        frequency *= kept + (1 - kept) / rates.scale;
      }
      for (Index row = 0; row < table.shape[0]; ++row) {
        const double angle = static_cast<double>(first_position + row) * frequency;
        table.as<T>()[row * 2 * half + i] = static_cast<T>(std::cos(angle));
        table.as<T>()[row * 2 * half + half + i] = static_cast<T>(std::sin(angle));
      }
    }
  });
}

}  // namespace headlight::kernels
#endif
