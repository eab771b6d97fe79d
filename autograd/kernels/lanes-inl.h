// Loops over vectors that handle a ragged end. Compiled once for each SIMD target.
#if defined(HEADLIGHT_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADLIGHT_LANES_INL
#undef HEADLIGHT_LANES_INL
#else
#define HEADLIGHT_LANES_INL
#endif

#include <headlight/autograd/kernels/view.h>
#include <hwy/highway.h>

#include <algorithm>
#include <cmath>
#include <limits>

#define HEADLIGHT_UNROLL _Pragma("GCC unroll 16")
#define HEADLIGHT_INLINE_LAMBDA __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
template <class T>
constexpr Index lanes = hn::MaxLanes(Tag<T>());
template <class T>
constexpr T infinity = std::numeric_limits<T>::infinity();

template <class T>
HWY_INLINE Vector<T> splat(T value) {
  return hn::Set(Tag<T>(), value);
}
template <class T>
HWY_INLINE Vector<T> load(const T* from) {
  return hn::LoadU(Tag<T>(), from);
}
template <class T>
HWY_INLINE void store(Vector<T> value, T* to) {
  hn::StoreU(value, Tag<T>(), to);
}
template <class V>
HWY_INLINE auto sum_lanes(V value) {
  return hn::GetLane(hn::SumOfLanes(hn::DFromV<V>(), value));
}
template <class V>
HWY_INLINE auto max_lanes(V value) {
  return hn::GetLane(hn::MaxOfLanes(hn::DFromV<V>(), value));
}

// Highway has neither of these for integers.
template <class V>
HWY_INLINE auto at_most(V a, V b) {
  if constexpr (std::is_integral_v<hn::TFromV<V>>) {
    return hn::Not(a > b);
  } else {
    return a <= b;
  }
}
template <class V>
HWY_INLINE auto is_nan(V value) {
  return hn::Not(value == value);  // NOLINT(misc-redundant-expression)
}

// One vector's worth of an array, starting at `first`. At the array's end only `count` lanes are real.
template <class D, bool Whole>
struct Part {
  using T = hn::TFromD<D>;
  using V = hn::Vec<D>;
  static constexpr Index width = hn::MaxLanes(D());

  HWY_INLINE V load(const T* array) const {  // zeros past the end
    if constexpr (Whole) return hn::LoadU(D(), array + first);
#if HWY_MEM_OPS_MIGHT_FAULT
    // AVX2's masked load may fault for a lane that is off, but only if that lies in another page.
    if constexpr (HWY_TARGET == HWY_AVX2 && sizeof(V) == 32) {
      constexpr std::uintptr_t page = 4096;
      if (HWY_LIKELY(count > 0 &&
                     reinterpret_cast<std::uintptr_t>(array + first) % page <= page - sizeof(V))) {
        return hn::MaskedLoad(hn::FirstN(D(), count), D(), array + first);
      }
    }
    return load_spaced(array, 1);
#else
    return hn::MaskedLoad(hn::FirstN(D(), count), D(), array + first);
#endif
  }

  HWY_INLINE V load(const T* array, Index stride) const {
    if (stride == 1) return load(array);
    return stride == 0 ? hn::Set(D(), *array) : load_spaced(array, stride);
  }

  HWY_INLINE void store(V value, T* array) const {
    if constexpr (Whole) return hn::StoreU(value, D(), array + first);
#if HWY_MEM_OPS_MIGHT_FAULT
    store_spaced(value, array, 1);
#else
    hn::BlendedStore(value, hn::FirstN(D(), count), D(), array + first);
#endif
  }

  HWY_INLINE void store(V value, T* array, Index stride) const {
    stride == 1 ? store(value, array) : store_spaced(value, array, stride);
  }

  HWY_INLINE V padded(V value, T padding) const {
    if constexpr (Whole) return value;
    return hn::IfThenElse(hn::FirstN(D(), count), value, hn::Set(D(), padding));
  }

  HWY_INLINE V load_spaced(const T* array, Index stride) const {
    T staged[width] = {};
    for (Index i = 0; i < std::min(count, Index{width}); ++i) staged[i] = array[(first + i) * stride];
    return hn::LoadU(D(), staged);
  }

  HWY_INLINE void store_spaced(V value, T* array, Index stride) const {
    T staged[width];
    hn::StoreU(value, D(), staged);
    for (Index i = 0; i < std::min(count, Index{width}); ++i) array[(first + i) * stride] = staged[i];
  }

  Index first;
  Index count;
};

// The same elements of an array of another type.
template <class T, class D, bool Whole>
HWY_INLINE Part<hn::Rebind<T, D>, Whole> part_of(Part<D, Whole> part) {
  return {part.first, part.count};
}

// Calls body(part) for each Part of an array of this length, from the element `first` on.
template <class T, class D = Tag<T>, class F>
HWY_INLINE void each_part_from(Index first, Index length, const F& body) {
  constexpr Index width = hn::MaxLanes(D());
  for (; first + width <= length; first += width) body(Part<D, true>{first, width});
  if constexpr (width > 1) {
    if (first < length) body(Part<D, false>{first, length - first});
  }
}

template <class T, class D = Tag<T>, class F>
HWY_INLINE void each_part(Index length, const F& body) {
  each_part_from<T, D>(0, length, body);
}

}  // namespace headlight::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
