#include <headlight/autograd/kernels/elementwise.h>
#include <headlight/autograd/kernels/targets.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "headlight/autograd/kernels/elementwise.cpp"
#include <hwy/foreach_target.h>

#include <headlight/autograd/kernels/map-inl.h>
#include <headlight/autograd/kernels/unary-inl.h>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {
namespace {

template <Unary F, class T>
void activate_run(void* values, void* slopes, Index count) {
  each_part<T>(count, [&](auto part) HEADLIGHT_INLINE_LAMBDA {
    const auto result = evaluate<F>(part.load(static_cast<T*>(values)));
    part.store(result.value, static_cast<T*>(values));
    if (slopes != nullptr) part.store(result.slope, static_cast<T*>(slopes));
  });
}

template <Binary B, class V>
HWY_INLINE V combine(V a, V b) {
  if constexpr (B == Binary::add) return a + b;
  if constexpr (B == Binary::subtract) return a - b;
  if constexpr (B == Binary::multiply) return a * b;
  if constexpr (B == Binary::divide) return a / b;
}

}  // namespace

void unary(Unary function, double parameter, const View& x, const View& out) {
  with_constant<Unary::exp, Unary::elu>(function, [&]<class F>(F) {
    with_float(x.dtype, [&]<class T>(T) {
      map<T, T>({out, x},
                [=](auto v) HEADLIGHT_INLINE_LAMBDA { return evaluate<F::value>(v, parameter).value; });
    });
  });
}

void unary_backward(Unary function, double parameter, const View& saved, const View& upstream,
                    const View& out) {
  with_constant<Unary::exp, Unary::elu>(function, [&]<class F>(F) {
    with_float(out.dtype, [&]<class T>(T) {
      map<T, T, T>({out, saved, upstream}, [=](auto v, auto dy) HEADLIGHT_INLINE_LAMBDA {
        if constexpr (slope_follows_from_value(F::value)) {
          return from_value<F::value>(v).slope * dy;
        } else {
          return evaluate<F::value>(v, parameter).slope * dy;
        }
      });
    });
  });
}

ActivateRun activation_kernel(Unary function, DType dtype) {
  ActivateRun kernel = nullptr;
  with_constant<Unary::relu, Unary::silu>(function, [&]<class F>(F) {
    kernel = dtype == DType::f32 ? activate_run<F::value, float> : activate_run<F::value, double>;
  });
  return kernel;
}

void binary(Binary operation, const View& a, const View& b, const View& out) {
  with_constant<Binary::add, Binary::divide>(operation, [&]<class B>(B) {
    with_element(a.dtype, [&]<class T>(T) {
      if constexpr (B::value != Binary::divide || std::is_floating_point_v<T>) {
        map<T, T, T>({out, a, b},
                     [](auto x, auto y) HEADLIGHT_INLINE_LAMBDA { return combine<B::value>(x, y); });
      }
    });
  });
}

void add_product(const View& a, const View& b, bool negated, bool accumulate, const View& out) {
  with_float(out.dtype, [&]<class T>(T) {
    const auto product = [sign = static_cast<T>(negated ? -1 : 1)](auto x, auto y)
                             HEADLIGHT_INLINE_LAMBDA { return x * y * splat(sign); };
    if (!accumulate) return map<T, T, T>({out, a, b}, product);
    map<T, T, T, T>({out, out, a, b}, [=](auto total, auto x, auto y)
                                          HEADLIGHT_INLINE_LAMBDA { return total + product(x, y); });
  });
}

}  // namespace headlight::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headlight::kernels {

HWY_EXPORT(unary);
HWY_EXPORT(unary_backward);
HWY_EXPORT(activation_kernel);
HWY_EXPORT(binary);
HWY_EXPORT(add_product);

void unary(Unary function, double parameter, const View& x, const View& out) {
  HEADLIGHT_DISPATCH(unary)(function, parameter, x, out);
}
void unary_backward(Unary function, double parameter, const View& saved, const View& upstream,
                    const View& out) {
  HEADLIGHT_DISPATCH(unary_backward)(function, parameter, saved, upstream, out);
}
ActivateRun activation_kernel(Unary function, DType dtype) {
  return HEADLIGHT_DISPATCH(activation_kernel)(function, dtype);
}
void binary(Binary operation, const View& a, const View& b, const View& out) {
  HEADLIGHT_DISPATCH(binary)(operation, a, b, out);
}
void add_product(const View& a, const View& b, bool negated, bool accumulate, const View& out) {
  HEADLIGHT_DISPATCH(add_product)(a, b, negated, accumulate, out);
}

}  // namespace headlight::kernels
#endif
