// The turn of one head's features, shared by the rotary op and by attention, so that both give the same bits.
#if defined(HEADLIGHT_ROTARY_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADLIGHT_ROTARY_INL
#undef HEADLIGHT_ROTARY_INL
#else
#define HEADLIGHT_ROTARY_INL
#endif

#include <headlight/autograd/kernels/lanes-inl.h>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {

// Half of a small head fills only a narrow vector.
template <class T>
using NarrowTag = hn::CappedTag<T, 8>;

// Turns some pairs of features, which lie `half` apart. It may work in place.
template <class P, class V, class T>
HWY_INLINE void turn_pairs(P part, V cosine, V sine, const T* from, Index half, T* to) {
  const V first = part.load(from);
  const V second = part.load(from + half);
  part.store(hn::NegMulAdd(second, sine, first * cosine), to);
  part.store(hn::MulAdd(first, sine, second * cosine), to + half);
}

template <class D, class T>
HWY_NOINLINE void turn_rows_with(T* rows, Index stride, Index count, const T* angles, Index half,
                                 T direction) {
  each_part<T, D>(half, [=](auto part) HEADLIGHT_INLINE_LAMBDA {
    T* row = rows;
    for (const T *at = angles, *end = at + count * 2 * half; at < end; at += 2 * half, row += stride)
      turn_pairs(part, part.load(at), part.load(at + half) * hn::Set(D(), direction), row, half, row);
  });
}

// Turns one head's rows in place, by consecutive rows of a table. A direction of -1 turns them back.
template <class T>
void turn_rows(T* rows, Index stride, Index count, const T* angles, Index half, T direction) {
  (half < lanes<T> ? turn_rows_with<NarrowTag<T>, T> : turn_rows_with<Tag<T>, T>)(rows, stride, count, angles,
                                                                                  half, direction);
}

}  // namespace headlight::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
