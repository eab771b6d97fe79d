#include <headlight/autograd/kernels/copy.h>
#include <headlight/autograd/kernels/elementwise.h>
#include <headlight/autograd/kernels/selection.h>
#include <headlight/autograd/kernels/targets.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "headlight/autograd/kernels/selection.cpp"
#include <hwy/foreach_target.h>

#include <headlight/autograd/kernels/map-inl.h>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {
namespace {

using Flag = std::int32_t;

template <Comparison C, class V>
HWY_INLINE auto holds(V a, V b) {
  if constexpr (C == Comparison::less) return a < b;
  if constexpr (C == Comparison::less_or_equal) return at_most(a, b);
  if constexpr (C == Comparison::equal) return a == b;
  if constexpr (C == Comparison::not_equal) return hn::Not(a == b);
}

template <class T, class M>
HWY_INLINE auto flags_from(M mask) {
  const hn::Rebind<Flag, Tag<T>> d;
  if constexpr (sizeof(T) == sizeof(Flag)) {
    return hn::IfThenElseZero(hn::RebindMask(d, mask), hn::Set(d, 1));
  } else {
    return hn::DemoteTo(d, hn::IfThenElseZero(mask, splat<T>(1)));
  }
}

template <class T, class V>
HWY_INLINE auto is_zero(V flags) {
  if constexpr (sizeof(T) == sizeof(Flag)) {
    return hn::RebindMask(Tag<T>(), flags == splat<Flag>(0));
  } else {
    return hn::PromoteTo(Tag<T>(), flags) == splat<T>(0);
  }
}

template <class V>
HWY_INLINE auto chooses_a(bool larger, V a, V b) {
  return hn::Or(larger ? at_most(b, a) : at_most(a, b), is_nan(a));
}

}  // namespace

void compare(Comparison comparison, const View& a, const View& b, const View& out) {
  with_constant<Comparison::less, Comparison::not_equal>(comparison, [&]<class C>(C) {
    with_element(a.dtype, [&]<class T>(T) {
      map<Flag, T, T>({out, a, b}, [](auto x, auto y) HEADLIGHT_INLINE_LAMBDA {
        return flags_from<T>(holds<C::value>(x, y));
      });
    });
  });
}

void where(const View& condition, const View& if_true, const View& if_false, const View& out) {
  with_element(out.dtype, [&]<class T>(T) {
    map<T, Flag, T, T>({out, condition, if_true, if_false},
                       [](auto flags, auto yes, auto no)
                           HEADLIGHT_INLINE_LAMBDA { return hn::IfThenElse(is_zero<T>(flags), no, yes); });
  });
}

void sign(const View& x, const View& out) {
  with_element(out.dtype, [&]<class T>(T) {
    map<T, T>({out, x}, [](auto v) HEADLIGHT_INLINE_LAMBDA {
      return hn::IfThenElse(v < splat<T>(0), splat<T>(-1), hn::IfThenElseZero(v > splat<T>(0), splat<T>(1)));
    });
  });
}

void choose(bool larger, const View& a, const View& b, const View& out) {
  with_element(out.dtype, [&]<class T>(T) {
    map<T, T, T>({out, a, b}, [=](auto x, auto y) HEADLIGHT_INLINE_LAMBDA {
      return hn::IfThenElse(chooses_a(larger, x, y), x, y);
    });
  });
}

void choose_backward(bool larger, bool of_a, const View& a, const View& b, const View& upstream,
                     const View& out) {
  with_float(out.dtype, [&]<class T>(T) {
    map<T, T, T, T>({out, a, b, upstream}, [=](auto x, auto y, auto dy) HEADLIGHT_INLINE_LAMBDA {
      const auto a_won = chooses_a(larger, x, y);
      return of_a ? hn::IfThenElseZero(a_won, dy) : hn::IfThenZeroElse(a_won, dy);
    });
  });
}

void clamp(const View& x, double lowest, double highest, const View& out) {
  with_element(out.dtype, [&]<class T>(T) {
    map<T, T>({out, x},
              [low = convert<T>(lowest), high = convert<T>(highest)](auto v) HEADLIGHT_INLINE_LAMBDA {
                const auto raised = hn::IfThenElse(v < splat(low), splat(low), v);
                return hn::IfThenElse(raised > splat(high), splat(high), raised);
              });
  });
}

void clamp_backward(const View& x, double lowest, double highest, const View& upstream, const View& out) {
  with_float(out.dtype, [&]<class T>(T) {
    map<T, T, T>({out, x, upstream}, [low = convert<T>(lowest), high = convert<T>(highest)](
                                         auto v, auto dy) HEADLIGHT_INLINE_LAMBDA {
      return hn::IfThenElseZero(hn::And(v >= splat(low), v <= splat(high)), dy);
    });
  });
}

}  // namespace headlight::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headlight::kernels {

HWY_EXPORT(compare);
HWY_EXPORT(where);
HWY_EXPORT(sign);
HWY_EXPORT(choose);
HWY_EXPORT(choose_backward);
HWY_EXPORT(clamp);
HWY_EXPORT(clamp_backward);

void compare(Comparison comparison, const View& a, const View& b, const View& out) {
  HEADLIGHT_DISPATCH(compare)(comparison, a, b, out);
}
void where(const View& condition, const View& if_true, const View& if_false, const View& out) {
  HEADLIGHT_DISPATCH(where)(condition, if_true, if_false, out);
}
void sign(const View& x, const View& out) { HEADLIGHT_DISPATCH(sign)(x, out); }
void choose(bool larger, const View& a, const View& b, const View& out) {
  HEADLIGHT_DISPATCH(choose)(larger, a, b, out);
}
void choose_backward(bool larger, bool of_a, const View& a, const View& b, const View& upstream,
                     const View& out) {
  HEADLIGHT_DISPATCH(choose_backward)(larger, of_a, a, b, upstream, out);
}
void clamp(const View& x, double lowest, double highest, const View& out) {
  HEADLIGHT_DISPATCH(clamp)(x, lowest, highest, out);
}
void clamp_backward(const View& x, double lowest, double highest, const View& upstream, const View& out) {
  HEADLIGHT_DISPATCH(clamp_backward)(x, lowest, highest, upstream, out);
}

}  // namespace headlight::kernels
#endif
