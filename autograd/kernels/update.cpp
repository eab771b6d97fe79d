#include <headlight/autograd/kernels/parallel.h>
#include <headlight/autograd/kernels/targets.h>
#include <headlight/autograd/kernels/update.h>
#include <headlight/autograd/pool.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "headlight/autograd/kernels/update.cpp"
#include <hwy/foreach_target.h>

#include <headlight/autograd/kernels/lanes-inl.h>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {
namespace {

struct Segment {
  std::size_t item;
  Index first;
  Index count;
};

template <class Item, class Size>
detail::PoolVector<Segment> cut(std::span<const Item> items, const Size& size_of) {
  detail::PoolVector<Segment> segments;
  for (std::size_t item = 0; item < items.size(); ++item) {
    const Index size = size_of(items[item]);
    const Index length = size > 64 * elements_per_piece ? 16 * elements_per_piece : elements_per_piece;
    for (Index first = 0; first < size; first += length)
      segments.push_back({item, first, std::min(length, size - first)});
  }
  return segments;
}

// In several stretches side by side, which keeps as many sums and as many streams from memory going.
template <class T>
double square_sum(const T* x, Index count) {
  constexpr Index streams = 4;
  constexpr Index block = 4096;  // f32 sums stay accurate over this many terms
  const Index length = count / (streams * lanes<T>)*lanes<T>;
  double total = 0;
  for (Index first = 0; first < length; first += block) {
    Vector<T> sums[streams];
    for (auto& sum : sums) sum = splat<T>(0);
    for (Index at = first; at < std::min(first + block, length); at += lanes<T>) {
      HEADLIGHT_UNROLL
      for (Index stream = 0; stream < streams; ++stream) {
        const auto value = load(x + stream * length + at);
        sums[stream] = hn::MulAdd(value, value, sums[stream]);
      }
    }
    for (const auto& sum : sums) total += sum_lanes(sum);
  }
  for (Index at = streams * length; at < count; ++at) total += x[at] * x[at];
  return total;
}

template <class T>
void adam_segment(const AdamUpdate& update, Segment segment) {
  T* const parameter = update.parameter.as<T>() + segment.first;
  T* const mean = update.mean.as<T>() + segment.first;
  T* const mean_square = update.mean_square.as<T>() + segment.first;
  const T* const gradient = update.gradient.as<T>() + segment.first;
  const auto gradient_scale = splat<T>(update.gradient_scale);
  const auto coupled_decay = splat<T>(update.coupled_decay);
  const auto shrink = splat<T>(update.shrink);
  const auto mean_rate = splat<T>(1 - update.beta1);
  const auto beta2 = splat<T>(update.beta2);
  const auto square_rate = splat<T>(1 - update.beta2);
  const auto step_size = splat<T>(update.step_size);
  const auto correction = splat<T>(update.deviation_correction);
  const auto epsilon = splat<T>(update.epsilon);
  each_part<T>(segment.count, [&](auto part) HEADLIGHT_INLINE_LAMBDA {
    const auto p = part.load(parameter);
    const auto g = hn::MulAdd(coupled_decay, p, part.load(gradient) * gradient_scale);
    const auto m = hn::MulAdd(g - part.load(mean), mean_rate, part.load(mean));
    const auto v = hn::MulAdd(g * g, square_rate, part.load(mean_square) * beta2);
    part.store(m, mean);
    part.store(v, mean_square);
    part.store(hn::NegMulAdd(step_size, m / hn::MulAdd(hn::Sqrt(v), correction, epsilon), p * shrink),
               parameter);
  });
}

}  // namespace

double sum_of_squares(std::span<const View> views) {
  const auto segments = cut(views, [](const View& view) { return view.count(); });
  detail::PoolVector<double> sums(segments.size());
  parallel_for(static_cast<Index>(segments.size()), [&](Index i) {
    const View& view = views[segments[i].item];
    with_float(view.dtype, [&]<class T>(T) {
      sums[i] = square_sum(view.as<T>() + segments[i].first, segments[i].count);
    });
  });
  double total = 0;
  for (const double sum : sums) total += sum;
  return total;
}

void adam(std::span<const AdamUpdate> updates) {
  const auto segments = cut(updates, [](const AdamUpdate& update) { return update.parameter.count(); });
  parallel_for(static_cast<Index>(segments.size()), [&](Index i) {
    const AdamUpdate& update = updates[segments[i].item];
    with_float(update.parameter.dtype, [&]<class T>(T) { adam_segment<T>(update, segments[i]); });
  });
}

}  // namespace headlight::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headlight::kernels {

HWY_EXPORT(sum_of_squares);
HWY_EXPORT(adam);

double sum_of_squares(std::span<const View> views) { return HEADLIGHT_DISPATCH(sum_of_squares)(views); }
void adam(std::span<const AdamUpdate> updates) { HEADLIGHT_DISPATCH(adam)(updates); }

}  // namespace headlight::kernels
#endif
