#include <headlight/autograd/kernels/elementwise.h>
#include <headlight/autograd/kernels/parallel.h>
#include <headlight/autograd/kernels/targets.h>
#include <headlight/autograd/kernels/walk.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "headlight/autograd/kernels/elementwise.cpp"
#include <hwy/foreach_target.h>

#include <headlight/autograd/kernels/unary-inl.h>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {
namespace {

template <Unary F, class T>
void unary_run(Run run, double parameter) {
  each_part<T>(run.count, [&](auto part) HEADLIGHT_INLINE_LAMBDA {
    part.store(evaluate<F>(part.load(run.at<T>(1), run.stride[1]), parameter).value, run.at<T>(0));
  });
}

template <Unary F, class T>
void unary_backward_run(Run run, double parameter) {
  each_part<T>(run.count, [&](auto part) HEADLIGHT_INLINE_LAMBDA {
    const auto slope = evaluate<F>(part.load(run.at<T>(1), run.stride[1]), parameter).slope;
    part.store(slope * part.load(run.at<T>(2), run.stride[2]), run.at<T>(0));
  });
}

template <Unary F, class T>
void activate_run(void* values, void* slopes, Index count) {
  each_part<T>(count, [&](auto part) HEADLIGHT_INLINE_LAMBDA {
    const auto result = evaluate<F>(part.load(static_cast<T*>(values)));
    part.store(result.value, static_cast<T*>(values));
    if (slopes != nullptr) part.store(result.slope, static_cast<T*>(slopes));
  });
}

template <Binary B, class T>
void binary_run(Run run) {
  each_part<T>(run.count, [&](auto part) HEADLIGHT_INLINE_LAMBDA {
    const auto a = part.load(run.at<T>(1), run.stride[1]);
    const auto b = part.load(run.at<T>(2), run.stride[2]);
    if constexpr (B == Binary::add) part.store(a + b, run.at<T>(0));
    if constexpr (B == Binary::subtract) part.store(a - b, run.at<T>(0));
    if constexpr (B == Binary::multiply) part.store(a * b, run.at<T>(0));
    if constexpr (B == Binary::divide && std::is_floating_point_v<T>) part.store(a / b, run.at<T>(0));
  });
}

template <Comparison C, class T>
void compare_run(Run run) {
  for (Index i = 0; i < run.count; ++i) {
    const T a = run.at<T>(1)[i * run.stride[1]];
    const T b = run.at<T>(2)[i * run.stride[2]];
    run.at<std::int32_t>(0)[i] = C == Comparison::less            ? a < b
                                 : C == Comparison::less_or_equal ? a <= b
                                                                  : (a == b) == (C == Comparison::equal);
  }
}

}  // namespace

void unary(Unary function, double parameter, const View& x, const View& out) {
  with_constant<Unary::exp, Unary::elu>(function, [&]<class F>(F) {
    const auto body = x.dtype == DType::f32 ? unary_run<F::value, float> : unary_run<F::value, double>;
    walk({out, x}, [=](const Run& run) { body(run, parameter); });
  });
}

void unary_backward(Unary function, double parameter, const View& x, const View& upstream, const View& out) {
  with_constant<Unary::exp, Unary::elu>(function, [&]<class F>(F) {
    const auto body =
        x.dtype == DType::f32 ? unary_backward_run<F::value, float> : unary_backward_run<F::value, double>;
    walk({out, x, upstream}, [=](const Run& run) { body(run, parameter); });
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
      walk({out, a, b}, [](const Run& run) { binary_run<B::value, T>(run); });
    });
  });
}

void compare(Comparison comparison, const View& a, const View& b, const View& out) {
  with_constant<Comparison::less, Comparison::not_equal>(comparison, [&]<class C>(C) {
    with_element(a.dtype, [&]<class T>(T) {
      walk({out, a, b}, [](const Run& run) { compare_run<C::value, T>(run); });
    });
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
HWY_EXPORT(compare);

void unary(Unary function, double parameter, const View& x, const View& out) {
  HEADLIGHT_DISPATCH(unary)(function, parameter, x, out);
}
void unary_backward(Unary function, double parameter, const View& x, const View& upstream, const View& out) {
  HEADLIGHT_DISPATCH(unary_backward)(function, parameter, x, upstream, out);
}
ActivateRun activation_kernel(Unary function, DType dtype) {
  return HEADLIGHT_DISPATCH(activation_kernel)(function, dtype);
}
void binary(Binary operation, const View& a, const View& b, const View& out) {
  HEADLIGHT_DISPATCH(binary)(operation, a, b, out);
}
void compare(Comparison comparison, const View& a, const View& b, const View& out) {
  HEADLIGHT_DISPATCH(compare)(comparison, a, b, out);
}

}  // namespace headlight::kernels
#endif
