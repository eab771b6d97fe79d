// Python's operators. As in NumPy, whatever meets a float tensor there takes its dtype, unless it is another.
#include "arguments.h"

#include <headlight/autograd/ops.h>
#include <headlight/autograd/shared_memory.h>

#include <fmt/format.h>

#include <cmath>

namespace headlight::python {
namespace {

Tensor as_float(const Tensor& x) { return x.dtype() == DType::i32 ? cast(x, DType::f32) : x; }
double as_float(double number) { return number; }

// Gives `op` two tensors of one dtype, or a tensor and a number.
template <class Op>
auto with_operands(const Tensor& x, nb::handle other, const Op& op) {
  if (PyLong_Check(other.ptr())) return op(x, static_cast<double>(nb::float_(other)));
  if (PyFloat_Check(other.ptr())) return op(as_float(x), nb::cast<double>(other));
  const Tensor y = nb::isinstance<Tensor>(other)
                       ? to_tensor(other)
                       : to_tensor(package("_arrays", "as_argument")(other, x.dtype()));
  if (x.dtype() == DType::i32) return op(cast(x, y.dtype()), y);
  return op(x, y.dtype() == DType::i32 ? cast(y, x.dtype()) : y);
}

Tensor beside(const Tensor& /*x*/, const Tensor& y) { return y; }
Tensor beside(const Tensor& x, double y) { return full({}, y, x.dtype()); }

// The same where either may be the tensor, and `op` takes no number.
template <class Op>
Tensor with_tensors(TensorLike a, TensorLike b, const Op& op) {
  const bool a_leads = nb::isinstance<Tensor>(a.object) || !nb::isinstance<Tensor>(b.object);
  return with_operands(a_leads ? a : b, (a_leads ? b : a).object, [&](const Tensor& x, const auto& y) {
    return a_leads ? op(x, beside(x, y)) : op(beside(x, y), x);
  });
}

// `x += y` writes in place, which has no gradient. Where it needs one, the Python object takes the result
// instead, unless a view or a module would then miss the change.
template <class Op>
nb::typed<nb::object, Tensor> augmented(nb::pointer_and_handle<Tensor> self, nb::handle other, const Op& op) {
  Tensor& x = *self.p;
  const bool is_alone = !x.requires_grad() && (is_tracked(x) ? !is_read_only(x) : is_unshared(x));
  const Tensor result = with_operands(x, other, op);
  if (!is_tracked(result)) {
    x.assign(result);
  } else if (is_alone) {
    x = result;
  } else {
    throw InputError(
        "a parameter, a buffer or a view cannot change in place while a tape records; write x = x + y, or "
        "update "
        "it after backward()");
  }
  return nb::borrow(self.h);
}

template <class Op>
void bind_arithmetic(TensorClass& tensor, const std::string& name, Op op) {
  const auto reflected = [op](const Tensor& x, const auto& y) { return op(y, x); };
  const std::string in_place = "__i" + name + "__";
  tensor
      .def(("__" + name + "__").c_str(),
           [op](const Tensor& x, TensorLike y) { return with_operands(x, y.object, op); })
      .def(("__r" + name + "__").c_str(),
           [reflected](const Tensor& x, TensorLike y) { return with_operands(x, y.object, reflected); })
      .def(in_place.c_str(),
           [op](nb::pointer_and_handle<Tensor> x, TensorLike y) { return augmented(x, y.object, op); });
}

template <class Op>
void bind_comparison(TensorClass& tensor, const char* method, Op op) {
  tensor.def(method, [op](const Tensor& x, TensorLike y) { return Mask{with_operands(x, y.object, op)}; });
}

// Python compares anything with anything, as in `x in list` and `x == None`.
template <class Op>
void bind_equality(nb::module_& core, TensorClass& tensor, const char* method, const char* function, Op op) {
  const std::string signature = fmt::format("def {}(self, other: object, /) -> typing.Any", method);
  tensor.def(
      method,
      [op](const Tensor& x, nb::handle y) {
        if (!nb::cast<bool>(package("_arrays", "is_numeric")(y))) return nb::borrow(Py_NotImplemented);
        return nb::cast(Mask{with_operands(x, y, op)});
      },
      "other"_a.none(), nb::sig(signature.c_str()));
  core.def(
      function, [op](TensorLike a, TensorLike b) { return Mask{with_operands(a, b.object, op)}; }, "a"_a,
      "b"_a, "Compares the elements, with broadcasting.");
}

Tensor power(const Tensor& x, double exponent) { return pow(as_float(x), exponent); }

Tensor product(const Tensor& a, const Tensor& b) {
  Tensor result = matmul(a.rank() == 1 ? unsqueeze(a, 0) : a, b.rank() == 1 ? unsqueeze(b, 1) : b);
  if (a.rank() == 1) result = select(result, -2, 0);
  return b.rank() == 1 ? select(result, -1, 0) : result;
}

Tensor truth_of(TensorLike x) { return not_equal(x.get(), 0); }

// On integers NumPy's operators would work bit by bit.
Tensor logical(TensorLike x) {
  if (nb::isinstance<Mask>(x.object) || nb::isinstance<Mask>(package("_arrays", "tensor")(x.object)))
    return x;
  throw nb::type_error("&, |, ^ and ~ take masks; compare first, as in x != 0");
}

void bind_logic(nb::module_& core, TensorClass& tensor) {
  const auto both_ways = [&](const std::string& name, auto op) {
    for (const char* start : {"__", "__r"})
      tensor.def((start + name + "__").c_str(),
                 [op](TensorLike x, TensorLike y) { return Mask{op(logical(x), logical(y))}; });
  };
  both_ways("and", [](const Tensor& a, const Tensor& b) { return a * b; });
  both_ways("or", [](const Tensor& a, const Tensor& b) { return a + b > 0; });
  both_ways("xor", [](const Tensor& a, const Tensor& b) { return not_equal(a, b); });
  const auto count = [](const Tensor& x, std::optional<int> axis) { return axis ? sum(x, *axis) : sum(x); };
  tensor.def("__invert__", [](TensorLike x) { return Mask{equal(logical(x), 0)}; })
      .def(
          "any",
          [count](TensorLike x, std::optional<int> axis) { return Mask{count(truth_of(x), axis) > 0}; },
          "axis"_a = nb::none(), "Whether any element is not 0, along an axis or at all.")
      .def(
          "all",
          [count](TensorLike x, std::optional<int> axis) {
            return Mask{equal(count(1 - truth_of(x), axis), 0)};
          },
          "axis"_a = nb::none(), "Whether no element is 0, along an axis or at all.");
  core.def("as_mask", [](const Tensor& x) { return Mask{x}; });
}

}  // namespace

void bind_operators(nb::module_& core, TensorClass& tensor) {
  const nb::class_<Mask, Tensor> mask(
      core, "Mask", "What a comparison gives: i32 zeros and ones, which as an index select elements.");
  bind_logic(core, tensor);

  bind_arithmetic(tensor, "add", [](const auto& a, const auto& b) { return a + b; });
  bind_arithmetic(tensor, "sub", [](const auto& a, const auto& b) { return a - b; });
  bind_arithmetic(tensor, "mul", [](const auto& a, const auto& b) { return a * b; });
  bind_arithmetic(tensor, "truediv", [](const auto& a, const auto& b) { return as_float(a) / as_float(b); });
  bind_comparison(tensor, "__lt__", [](const Tensor& a, const auto& b) { return a < b; });
  bind_comparison(tensor, "__le__", [](const Tensor& a, const auto& b) { return a <= b; });
  bind_comparison(tensor, "__gt__", [](const Tensor& a, const auto& b) { return a > b; });
  bind_comparison(tensor, "__ge__", [](const Tensor& a, const auto& b) { return a >= b; });
  bind_equality(core, tensor, "__eq__", "equal", [](const Tensor& a, const auto& b) { return equal(a, b); });
  bind_equality(core, tensor, "__ne__", "not_equal",
                [](const Tensor& a, const auto& b) { return not_equal(a, b); });

  tensor.def("__hash__", [](nb::handle x) { return reinterpret_cast<std::uintptr_t>(x.ptr()); })
      .def("__neg__", [](const Tensor& x) { return -x; })
      .def("__abs__", [](const Tensor& x) { return abs(x); })
      .def("__pow__", power)
      .def("__rpow__",
           [](const Tensor& x, double base) {
             if (!(base > 0)) throw InputError("a number to the power of a tensor must be above 0");
             return exp(as_float(x) * std::log(base));
           })
      .def("__matmul__", [](TensorLike a, TensorLike b) { return with_tensors(a, b, product); })
      .def("__rmatmul__", [](TensorLike b, TensorLike a) { return with_tensors(a, b, product); });

  const auto binary = [&](const char* name, Tensor (*op)(const Tensor&, const Tensor&), const char* help) {
    core.def(
        name, [op](TensorLike a, TensorLike b) { return with_tensors(a, b, op); }, "a"_a, "b"_a, help);
  };
  binary("matmul", product, "a @ b: [..., m, k] by [..., k, n]. The leading axes broadcast.");
  binary("maximum", maximum, "The larger of each two elements.");
  binary("minimum", minimum, "The smaller of each two elements.");
  core.def(
      "pow", [](TensorLike x, double exponent) { return power(x, exponent); }, "x"_a, "exponent"_a,
      "x ** exponent.");
  core.def(
      "where",
      [](TensorLike condition, TensorLike if_true, TensorLike if_false) {
        return with_tensors(if_true, if_false,
                            [&](const Tensor& a, const Tensor& b) { return where(condition, a, b); });
      },
      "condition"_a, "if_true"_a, "if_false"_a, "Takes each element from one of the two.");
}

}  // namespace headlight::python
