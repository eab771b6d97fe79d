// The functions of one element, each beside its derivative.
#if defined(HEADLIGHT_UNARY_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADLIGHT_UNARY_INL
#undef HEADLIGHT_UNARY_INL
#else
#define HEADLIGHT_UNARY_INL
#endif

#include <headlight/autograd/kernels/elementwise.h>
#include <headlight/autograd/kernels/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {

// A kernel that uses only one of the two leaves the other to the optimiser.
template <class V>
struct Sloped {
  V value;
  V slope;
};

template <Unary F, class V>
requires(slope_follows_from_value(F)) HWY_INLINE Sloped<V> from_value(V y) {
  if constexpr (F == Unary::exp) return {y, y};
  if constexpr (F == Unary::sqrt) return {y, constant<V>(0.5) / y};
  if constexpr (F == Unary::tanh) return {y, hn::NegMulAdd(y, y, constant<V>(1))};
  if constexpr (F == Unary::sigmoid) return {y, hn::NegMulAdd(y, y, y)};
  if constexpr (F == Unary::relu) return {y, hn::IfThenElseZero(y > constant<V>(0), constant<V>(1))};
}

template <Unary F, class V>
HWY_INLINE Sloped<V> evaluate(V x, [[maybe_unused]] double parameter = 0) {
  using T = Lane<V>;
  const V zero = constant<V>(0);
  const V one = constant<V>(1);
  if constexpr (F == Unary::exp) {
    return from_value<F>(exp(x));
  } else if constexpr (F == Unary::log) {
    return {log(x), one / x};
  } else if constexpr (F == Unary::sqrt) {
    return from_value<F>(hn::Sqrt(x));
  } else if constexpr (F == Unary::pow) {
    const auto p = static_cast<T>(parameter);
    return {pow(x, p), p == 0 ? zero : splat(p) * pow(x, p - 1)};
  } else if constexpr (F == Unary::abs) {
    return {hn::Abs(x), hn::IfThenZeroElse(x == zero, hn::CopySign(one, x))};
  } else if constexpr (F == Unary::sin) {
    return {sinusoid<false>(x), sinusoid<true>(x)};
  } else if constexpr (F == Unary::cos) {
    return {sinusoid<true>(x), hn::Neg(sinusoid<false>(x))};
  } else if constexpr (F == Unary::tanh) {
    return from_value<F>(tanh(x));
  } else if constexpr (F == Unary::sigmoid) {
    return from_value<F>(sigmoid(x));
  } else if constexpr (F == Unary::relu) {
    return from_value<F>(hn::IfThenZeroElse(x < zero, x));
  } else if constexpr (F == Unary::gelu) {
    const V density = bell(x);
    const V cdf = normal_cdf(x, density);
    return {x * cdf,
            hn::MulAdd(x * constant<V>(std::numbers::inv_sqrtpi / std::numbers::sqrt2), density, cdf)};
  } else if constexpr (F == Unary::gelu_tanh) {
    // (1 + tanh(u)) / 2 is sigmoid(2u)
    constexpr double c = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
    const V gate = sigmoid(x * polynomial(x * x, c, c * 0.044715));
    const V inner_slope = polynomial(x * x, c, 3 * c * 0.044715);
    return {x * gate, hn::MulAdd(x * hn::NegMulAdd(gate, gate, gate), inner_slope, gate)};
  } else if constexpr (F == Unary::silu) {
    const V gate = sigmoid(x);
    return {x * gate, hn::MulAdd(x, hn::NegMulAdd(gate, gate, gate), gate)};
  } else if constexpr (F == Unary::softplus) {
    const auto is_linear = x > constant<V>(parameter);
    return {hn::IfThenElse(is_linear, x, log_one_plus_exp(x)), hn::IfThenElse(is_linear, one, sigmoid(x))};
  } else if constexpr (F == Unary::log_sigmoid) {
    return {hn::Neg(log_one_plus_exp(hn::Neg(x))), sigmoid(hn::Neg(x))};
  } else {
    static_assert(F == Unary::elu);
    const auto decays = x <= zero;
    const V exponent = hn::IfThenElseZero(decays, x);
    const V alpha = constant<V>(parameter);
    return {hn::IfThenElse(decays, alpha * expm1_negative(exponent), x),
            hn::IfThenElse(decays, alpha * exp(exponent), one)};
  }
}

}  // namespace headlight::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
