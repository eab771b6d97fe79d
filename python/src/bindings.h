// The parts of the extension module headlight._core. The package around it is in ../headlight.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <headlight/autograd/tensor.h>

namespace headlight::python {

namespace nb = nanobind;
using namespace nb::literals;

using TensorClass = nb::class_<Tensor>;

void translate_errors();
void bind_process(nb::module_& core);
TensorClass bind_tensor(nb::module_& core);
void bind_arrays(nb::module_& core, TensorClass& tensor);
void bind_operators(nb::module_& core, TensorClass& tensor);
void bind_ops(nb::module_& core, TensorClass& tensor);
void bind_layer_ops(nb::module_& core);
void bind_scopes(nb::module_& core);
void bind_gradients(nb::module_& core);
void bind_optimizers(nb::module_& core);
void bind_data(nb::module_& core);
void bind_settings(nb::module_& core);
void bind_modules(nb::module_& core);
void bind_layers(nb::module_& core);
void bind_models(nb::module_& core);
void bind_commands(nb::module_& core);
void bind_pages(nb::module_& core);

// A function or a class of the package, as in package("_arrays", "as_argument").
nb::object package(const char* module, const char* name);

}  // namespace headlight::python
