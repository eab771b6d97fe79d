#pragma once

#include <headlight/autograd/detail/layout.h>
#include <headlight/autograd/detail/state.h>

namespace headlight::kernels {

using detail::divide_up;
using detail::round_up;

// Raw elements, with no ownership. Kernels trust their views: the ops validate.
struct View {
  View() = default;
  View(void* data, DType dtype, const Shape& shape, const Shape& strides)
      : data(data), dtype(dtype), shape(shape), strides(strides) {}
  View(const Tensor& x) {  // an undefined tensor gives null data
    if (!x.defined()) return;
    const detail::TensorState& state = detail::state(x);
    data = state.data;
    dtype = state.dtype;
    shape = state.shape;
    strides = state.strides;
  }

  template <class T>
  T* as() const {
    return static_cast<T*>(data);
  }
  Index count() const { return shape.count(); }
  Index rows() const { return shape.without(-1).count(); }  // every axis but the last

  void* data = nullptr;
  DType dtype = DType::f32;
  Shape shape;
  Shape strides;
};

// Calls a generic function with a value of the dtype's C++ type.
template <class F>
void with_float(DType dtype, const F& function) {
  dtype == DType::f32 ? function(float{}) : function(double{});
}

template <class F>
void with_element(DType dtype, const F& function) {
  dtype == DType::i32 ? function(std::int32_t{}) : with_float(dtype, function);
}

}  // namespace headlight::kernels
