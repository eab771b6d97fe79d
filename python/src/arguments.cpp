#include "arguments.h"

namespace headlight::python {

Tensor to_tensor(nb::handle values) {
  if (Tensor* given = nullptr; nb::try_cast(values, given, false) && given != nullptr) return *given;
  return nb::cast<Tensor>(package("_arrays", "as_argument")(values));
}

Shape to_shape(nb::handle sizes) {
  std::vector<Index> list(1);
  if (!nb::try_cast(sizes, list[0]) && !nb::try_cast(sizes, list))
    throw nb::type_error(
        ("expected whole numbers, as in (2, 3), but got " + std::string(nb::repr(sizes).c_str())).c_str());
  Shape shape;
  for (const Index size : list) shape.push_back(size);
  return shape;
}

DType to_dtype(nb::handle name) {
  if (DType dtype{}; nb::try_cast(name, dtype, false)) return dtype;
  return nb::cast<DType>(package("_arrays", "dtype_named")(name));
}

std::vector<Tensor> to_tensors(nb::handle list) {
  std::vector<Tensor> tensors;
  for (const nb::handle each : list) tensors.push_back(to_tensor(each));
  return tensors;
}

TensorsByName by_name(const std::vector<NamedTensor>& tensors) {
  nb::dict named;
  for (const auto& [name, tensor] : tensors) named[name.c_str()] = tensor;
  return named;
}

std::vector<NamedTensor> to_named(const nb::dict& tensors) {
  std::vector<NamedTensor> named;
  for (const auto [name, values] : tensors) named.push_back({nb::str(name).c_str(), to_tensor(values)});
  return named;
}

Sizes to_tuple(const Shape& shape) {
  return nb::tuple(nb::cast(std::vector<Index>(shape.begin(), shape.end())));
}

}  // namespace headlight::python
