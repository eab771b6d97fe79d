// The class Tensor, and the functions that make one.
#include "arguments.h"
#include "host.h"

#include <headlight/autograd/ops.h>
#include <headlight/autograd/parameter_kind.h>
#include <headlight/autograd/random.h>
#include <headlight/autograd/shared_memory.h>

namespace headlight::python {
namespace {

std::variant<Index, double> only_value(const Tensor& x) {
  if (x.dtype() == DType::i32) return static_cast<Index>(x.item());
  return x.item();
}

// Python also calls this for an argument that takes a number, such as attention's scale.
double as_number(const Tensor& x) {
  const double value = x.item();
  if (is_tracked(x))
    package("_host", "warn")(
        "a tensor on the tape was used as a number, through which no gradient flows; call item() if that is "
        "meant");
  return value;
}

Index length_of(const Tensor& x) {
  if (x.rank() == 0) throw nb::type_error("a tensor with no axes has no length");
  return x.size(0);
}

void bind_properties(TensorClass& tensor) {
  tensor
      .def_prop_ro(
          "shape", [](const Tensor& x) { return to_tuple(x.shape()); }, "The size of each axis.")
      .def_prop_ro("dtype", &Tensor::dtype, "hl.f32, hl.f64 or hl.i32.")
      .def_prop_ro("ndim", &Tensor::rank, "The number of axes.")
      .def_prop_ro("size", &Tensor::count, "The number of elements.")
      .def_prop_rw(
          "requires_grad", &Tensor::requires_grad,
          [](Tensor& x, bool required) { x.set_requires_grad(required); },
          "Whether it is a leaf, to whose grad a backward pass adds.")
      .def_prop_rw(
          "grad", [](const Tensor& x) { return or_none(x.grad()); },
          [](Tensor& x, const MaybeTensor& gradient) { gradient ? x.set_grad(*gradient) : x.clear_grad(); },
          "gradient"_a.none(), "None until a backward pass reaches it. Set it to None to clear it.")
      .def("is_contiguous", &Tensor::is_contiguous,
           "Whether its elements lie side by side, in row-major order.")
      .def("is_same", &Tensor::is, "other"_a, "Whether both are one tensor, as tied weights are.")
      .def(
          "assign",
          [](Tensor& x, TensorLike values) {
            const InPythonWords words;
            x.assign(nb::isinstance<Tensor>(values.object)
                         ? values.get()
                         : nb::cast<Tensor>(package("_arrays", "tensor")(values.object, x.dtype())));
          },
          "values"_a, "Writes over the elements, with broadcasting. A write is not differentiable.")
      .def("fill", &Tensor::fill, "value"_a, "Writes one value over all the elements.");
}

void bind_protocols(TensorClass& tensor) {
  tensor.def("item", only_value, "The value of a tensor with one element.")
      .def("__float__", as_number)
      .def("__int__", [](const Tensor& x) { return nb::int_(nb::float_(x.item())); })
      .def("__index__",
           [](const Tensor& x) {
             if (x.dtype() != DType::i32 || x.rank() != 0)
               throw nb::type_error("only an i32 tensor with no axes counts as an integer");
             return static_cast<Index>(x.item());
           })
      .def("__bool__", [](const Tensor& x) { return x.item() != 0; })
      .def("__len__", length_of)
      .def("__iter__",
           [](nb::pointer_and_handle<Tensor> x) {
             length_of(*x.p);
             return nb::steal<nb::typed<nb::iterator, Tensor>>(PySeqIter_New(x.h.ptr()));
           })
      .def(
          "__getitem__",
          [](nb::handle x, nb::handle index) { return package("_indexing", "read")(x, index); },
          "index"_a.none(), nb::sig("def __getitem__(self, index: typing.Any, /) -> Tensor"))
      .def(
          "__setitem__",
          [](nb::handle x, nb::handle index, TensorLike values) {
            package("_indexing", "write")(x, index, values.object);
          },
          "index"_a.none(), "values"_a)
      .def("__format__",
           [](nb::handle x, const nb::str& format) {
             return nb::len(format) == 0 ? nb::str(x) : nb::str(x.attr("item")().attr("__format__")(format));
           })
      .def("__repr__", [](nb::handle x) { return nb::str(package("_arrays", "describe")(x)); });
}

void bind_makers(nb::module_& core) {
  const auto dtype = [](DType usual) { return "dtype"_a = usual; };
  const auto maker = [&](const char* name, Tensor (*make)(const Shape&, DType), const char* help) {
    core.def(
        name, [make](ShapeLike shape, DTypeLike dtype) { return make(shape, dtype); }, "shape"_a,
        dtype(DType::f32), help);
  };
  maker("empty", empty, "A tensor whose values are not set.");
  maker("zeros", zeros, "A tensor of zeros.");
  maker("ones", ones, "A tensor of ones.");
  maker("randn", randn, "Standard normal values, from the current RandomScope.");
  maker("rand", headlight::rand, "Uniform values in [0, 1), from the current RandomScope.");
  core.def(
      "full", [](ShapeLike shape, double value, DTypeLike dtype) { return full(shape, value, dtype); },
      "shape"_a, "value"_a, dtype(DType::f32), "A tensor of one value.");
  core.def(
      "randint", [](ShapeLike shape, Index bound) { return randint(shape, bound); }, "shape"_a, "bound"_a,
      "i32 values from 0 to bound - 1, from the current RandomScope.");
  core.def(
      "arange", [](Index count, DTypeLike dtype) { return arange(count, dtype); }, "count"_a,
      dtype(DType::i32), "0, 1, ... count - 1.");
  core.def(
      "eye", [](Index size, DTypeLike dtype) { return eye(size, dtype); }, "size"_a, dtype(DType::f32),
      "The identity matrix.");
}

}  // namespace

TensorClass bind_tensor(nb::module_& core) {
  nb::enum_<DType>(core, "DType", "The type of a tensor's elements.")
      .value("f32", DType::f32)
      .value("f64", DType::f64)
      .value("i32", DType::i32)
      .def("__repr__", [](DType dtype) { return "hl." + to_string(dtype); });
  nb::enum_<ParameterKind>(core, "ParameterKind", "How weight decay and Muon treat a parameter.")
      .value("by_rank", ParameterKind::by_rank)
      .value("matrix", ParameterKind::matrix)
      .value("embedding", ParameterKind::embedding)
      .value("gain", ParameterKind::gain);

  TensorClass tensor(core, "Tensor", nb::is_weak_referenceable(),
                     "An array of f32, f64 or i32 that a Tape can differentiate. Make one with hl.tensor().");
  bind_properties(tensor);
  bind_protocols(tensor);
  bind_makers(core);
  core.def("set_parameter_kind", &set_parameter_kind);
  return tensor;
}

}  // namespace headlight::python
