// Functions of each lane. f32 uses polynomials, and f64 the C library. NaN always stays NaN.
#if defined(HEADLIGHT_MATH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADLIGHT_MATH_INL
#undef HEADLIGHT_MATH_INL
#else
#define HEADLIGHT_MATH_INL
#endif

#include <headlight/autograd/kernels/lanes-inl.h>
#include <hwy/contrib/math/math-inl.h>

#include <numbers>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {

template <class V>
using Lane = hn::TFromD<hn::DFromV<V>>;
template <class V>
constexpr bool is_f32 = std::is_same_v<Lane<V>, float>;

template <class V>
HWY_INLINE V constant(double value) {
  return splat(static_cast<Lane<V>>(value));
}

template <class V, class F>
HWY_INLINE V each_lane(V x, const F& function) {
  Lane<V> values[lanes<Lane<V>>];
  store(x, values);
  for (auto& value : values) value = function(value);
  return load(values);
}

template <class V, class... Rest>
HWY_INLINE V polynomial(V x, double lowest, Rest... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return constant<V>(lowest);
  } else {
    return hn::MulAdd(polynomial(x, higher...), x, constant<V>(lowest));
  }
}

// 2^r for |r| <= 1/2: a minimax fit, with a relative error under 1e-7.
template <class V>
HWY_INLINE V exp2_fraction(V r) {
  return polynomial(r, 1, 0.693146978, 0.240222421, 0.0555073374, 0.00967151281, 0.00132647272);
}

// Adding this rounds a float to an integer n, and leaves the exponent field of 2^n in the sum's low bits.
constexpr double exponent_shifter = 0x1.8p23 + 127;

template <class V>
HWY_INLINE V power_of_two(V shifted) {
  return hn::BitCast(Tag<float>(), hn::ShiftLeft<23>(hn::BitCast(Tag<std::uint32_t>(), shifted)));
}

// 2^x for x <= 0, as a softmax needs it: about half the work of exp.
template <class V>
HWY_INLINE V exp2_negative(V x) {
  if constexpr (is_f32<V>) {
    const V shifted = x + constant<V>(exponent_shifter);
    const V power = exp2_fraction(x - (shifted - constant<V>(exponent_shifter))) * power_of_two(shifted);
    return hn::IfThenZeroElse(x < constant<V>(-126), power);
  } else {
    return each_lane(x, [](double lane) { return std::exp2(lane); });
  }
}

template <class V>
HWY_INLINE V exp_negative(V x) {
  return exp2_negative(x * constant<V>(std::numbers::log2e));
}

template <class V>
HWY_INLINE V exp(V x) {
  if constexpr (is_f32<V>) {
    const V shifter = constant<V>(exponent_shifter);
    const V n = hn::MulAdd(x, constant<V>(std::numbers::log2e), shifter) - shifter;
    constexpr double ln2_high = 0.693359375;  // few bits, so that n times it is exact
    const V rest = hn::NegMulAdd(n, constant<V>(std::numbers::ln2 - ln2_high),
                                 hn::NegMulAdd(n, constant<V>(ln2_high), x));
    // 2^n in two factors, since 2^128 itself overflows.
    const V half = hn::MulAdd(n, constant<V>(0.5), shifter);
    const V power = exp2_fraction(rest * constant<V>(std::numbers::log2e)) * power_of_two(half) *
                    power_of_two(n - (half - shifter) + shifter);
    return hn::IfThenElse(x > constant<V>(100), splat(infinity<float>),
                          hn::IfThenZeroElse(x < constant<V>(-100), power));
  } else {
    return each_lane(x, [](double lane) { return std::exp(lane); });
  }
}

template <class V>
HWY_INLINE V log(V x) {
  if constexpr (is_f32<V>) {
    const auto ordinary = hn::And(x > constant<V>(0), x < splat(infinity<float>));
    if (hn::AllTrue(Tag<float>(), hn::Or(ordinary, x == constant<V>(0)))) {
      return hn::IfThenElse(ordinary, hn::Log(Tag<float>(), x), splat(-infinity<float>));
    }
  }
  return each_lane(x, [](Lane<V> lane) { return std::log(lane); });
}

template <class V>
HWY_INLINE V tanh(V x) {
  if constexpr (is_f32<V>) {
    const auto is_nan = hn::IsNaN(x);  // Highway would convert it to an integer, which is undefined
    return hn::IfThenElse(is_nan, x, hn::Tanh(Tag<float>(), hn::IfThenZeroElse(is_nan, x)));
  } else {
    return each_lane(x, [](double lane) { return std::tanh(lane); });
  }
}

template <class V>
HWY_INLINE V sigmoid(V x) {
  const V small = exp_negative(hn::Neg(hn::Abs(x)));
  return hn::IfThenElse(x < constant<V>(0), small, constant<V>(1)) / (constant<V>(1) + small);
}

// Without overflow, and accurate where the result is tiny.
template <class V>
HWY_INLINE V log_one_plus_exp(V x) {
  const V rectified = hn::IfThenZeroElse(x < constant<V>(0), x);
  const V small = exp(hn::Neg(hn::Abs(x)));
  if constexpr (is_f32<V>) {
    return rectified + hn::Log1p(Tag<float>(), small);
  } else {
    return rectified + each_lane(small, [](double lane) { return std::log1p(lane); });
  }
}

// exp(x) - 1 for x <= 0, which is not NaN.
template <class V>
HWY_INLINE V expm1_negative(V x) {
  if constexpr (is_f32<V>) {
    return hn::Expm1(Tag<float>(), hn::Max(x, constant<V>(-30)));  // Highway converts x to an integer
  } else {
    return each_lane(x, [](double lane) { return std::expm1(lane); });
  }
}

// exp(-x^2 / 2)
template <class V>
HWY_INLINE V bell(V x) {
  return exp2_negative(x * x * constant<V>(-std::numbers::log2e / 2));
}

// The standard normal distribution function, given bell(x). For f32 it is Abramowitz and Stegun's 26.2.17,
// with an absolute error under 1e-7.
template <class V>
HWY_INLINE V normal_cdf(V x, [[maybe_unused]] V bell_of_x) {
  if constexpr (is_f32<V>) {
    constexpr double c = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
    const V t = constant<V>(1) / hn::MulAdd(hn::Abs(x), constant<V>(0.2316419), constant<V>(1));
    const V tail =
        polynomial(t, c * 0.319381530, c * -0.356563782, c * 1.781477937, c * -1.821255978, c * 1.330274429) *
        (t * bell_of_x);
    return hn::IfThenElse(x < constant<V>(0), tail, constant<V>(1) - tail);
  } else {
    return each_lane(x, [](double lane) { return std::erfc(-lane / std::numbers::sqrt2) / 2; });
  }
}

}  // namespace headlight::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
