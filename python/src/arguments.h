// Arguments that Python may give in several forms. nanobind's own conversions cannot say why one failed, so
// these take any object, and convert when they are used.
#pragma once

#include "bindings.h"

namespace headlight::python {

Tensor to_tensor(nb::handle values);  // a Tensor as it is; else by the rules of _arrays.as_argument
Shape to_shape(nb::handle sizes);
DType to_dtype(nb::handle name);

template <class T, T (*convert)(nb::handle)>
struct Given {
  nb::handle object;

  T get() const { return convert(object); }
  operator T() const { return get(); }  // NOLINT(google-explicit-constructor)
};

using TensorLike = Given<Tensor, to_tensor>;
using ShapeLike = Given<Shape, to_shape>;
using DTypeLike = Given<DType, to_dtype>;

// None stands for an undefined tensor, both ways.
using MaybeTensor = std::optional<TensorLike>;
inline Tensor or_undefined(const MaybeTensor& x) { return x ? x->get() : Tensor(); }
inline std::optional<Tensor> or_none(const Tensor& x) {
  return x.defined() ? std::optional(x) : std::nullopt;
}

using TensorList = nb::typed<nb::iterable, TensorLike>;
std::vector<Tensor> to_tensors(nb::handle list);

using TensorsByName = nb::typed<nb::dict, nb::str, Tensor>;  // in order
TensorsByName by_name(const std::vector<NamedTensor>& tensors);
std::vector<NamedTensor> to_named(const nb::dict& tensors);

using Sizes = nb::typed<nb::tuple, int, nb::ellipsis>;
Sizes to_tuple(const Shape& shape);

// The result of a comparison: i32 zeros and ones, which as an index select elements and do not count them.
struct Mask : Tensor {};

}  // namespace headlight::python

namespace nanobind::detail {

template <class T, T (*convert)(handle)>
struct type_caster<headlight::python::Given<T, convert>> {
  using Argument = headlight::python::Given<T, convert>;
  static constexpr auto alias = const_name<std::is_same_v<T, headlight::Tensor>>(
      const_name("TensorLike"), const_name<std::is_same_v<T, headlight::Shape>>("ShapeLike", "DTypeLike"));
  NB_TYPE_CASTER(Argument, const_name("headlight._types.") + alias)

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    value.object = source;
    return true;
  }
};

}  // namespace nanobind::detail
