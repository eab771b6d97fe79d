// Tensors to and from NumPy, without a copy. The rules for dtypes are in ../headlight/_arrays.py.
#include "callbacks.h"
#include "host.h"

#include <headlight/autograd/shared_memory.h>

#include <nanobind/ndarray.h>

namespace headlight::python {
namespace {

nb::dlpack::dtype element_type(DType dtype) {
  if (dtype == DType::i32) return nb::dtype<std::int32_t>();
  return dtype == DType::f32 ? nb::dtype<float>() : nb::dtype<double>();
}

Tensor borrow_array(const nb::ndarray<nb::ro, nb::device::cpu>& array, DType dtype, bool writable) {
  if (array.dtype() != element_type(dtype)) throw InputError("the array's dtype is not " + to_string(dtype));
  SharedMemory memory{.data = const_cast<void*>(array.data()),
                      .dtype = dtype,
                      .writable = writable,
                      .owner = std::make_shared<nb::ndarray<nb::ro, nb::device::cpu>>(array)};
  for (std::size_t axis = 0; axis < array.ndim(); ++axis) {
    memory.shape.push_back(static_cast<Index>(array.shape(axis)));
    memory.strides.push_back(array.shape(axis) > 1 ? array.stride(axis) : 0);
  }
  return borrow_memory(std::move(memory));
}

template <class... Access>
nb::object array_of(const SharedMemory& memory) {
  const nb::capsule owner(new std::shared_ptr<void>(memory.owner),
                          [](void* each) noexcept { delete static_cast<std::shared_ptr<void>*>(each); });
  const std::vector<std::size_t> shape(memory.shape.begin(), memory.shape.end());
  return nb::ndarray<nb::numpy, Access...>(memory.data, shape.size(), shape.data(), owner,
                                           memory.strides.begin(), element_type(memory.dtype))
      .cast();
}

nb::object lend_array(const Tensor& x) {
  const SharedMemory memory = lend_memory(x);
  return memory.writable ? array_of<>(memory) : array_of<nb::ro>(memory);
}

// A method that _arrays.py implements.
void delegate(TensorClass& tensor, const char* method, const char* function, const char* signature,
              const char* help) {
  tensor.def(
      method,
      [function](nb::handle x, const nb::args& arguments, const nb::kwargs& keywords) {
        return package("_arrays", function)(x, *arguments, **keywords);
      },
      nb::sig(signature), help);
}

}  // namespace

void bind_arrays(nb::module_& core, TensorClass& tensor) {
  core.def("borrow_array", borrow_array, "array"_a.noconvert(), "dtype"_a, "writable"_a,
           nb::sig("def borrow_array(array: headlight._types.Array, dtype: DType, writable: bool) "
                   "-> Tensor"));
  core.def("lend_array", lend_array, nb::sig("def lend_array(x: Tensor, /) -> headlight._types.Array"));
  core.def("forbid_writes", [](const Tensor& x) { forbid_writes(x); });
  core.def("is_tracked", is_tracked);

  delegate(tensor, "numpy", "to_numpy", "def numpy(self) -> headlight._types.Array",
           "A NumPy array on the same memory.");
  delegate(tensor, "tolist", "to_list", "def tolist(self) -> typing.Any", "The values as nested lists.");
  delegate(tensor, "__array__", "to_array",
           "def __array__(self, dtype: typing.Any = None, copy: bool | None = None) -> "
           "headlight._types.Array",
           "For np.asarray(), which makes no copy.");
  delegate(tensor, "__array_function__", "call_numpy",
           "def __array_function__(self, *call: typing.Any) -> typing.Any",
           "Lets NumPy's functions take tensors, as arrays.");
  delegate(tensor, "__dlpack__", "to_dlpack", "def __dlpack__(self, **options: typing.Any) -> typing.Any",
           "For torch.from_dlpack() and its like, which make no copy.");
  delegate(tensor, "__reduce__", "pickled", "def __reduce__(self) -> tuple[typing.Any, ...]",
           "Pickles the values.");
  tensor.def("__dlpack_device__", [](const Tensor& /*x*/) { return std::pair(nb::device::cpu::value, 0); });
  tensor.attr("__array_priority__") = 1000;  // so that array * tensor is a tensor, with its gradient
}

}  // namespace headlight::python
