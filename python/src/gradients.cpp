// Gradients as values, their checks, and ops that are written in Python.
#include "callbacks.h"

#include <headlight/autograd/grad.h>
#include <headlight/autograd/ops.h>

#include <set>

namespace headlight::python {
namespace {

const char* lasting_name(const std::string& name) {  // as Op needs; guarded by the GIL
  static std::set<std::string> names;
  return names.insert(name).first->c_str();
}

// forward() gives (outputs, backward), and backward(upstreams) a gradient or None for each input.
std::vector<Tensor> apply_op(const std::string& name, const std::vector<Tensor>& inputs,
                             const nb::callable& forward, bool differentiable) {
  Op op(lasting_name(name), inputs);
  Callable backward;
  std::vector<Tensor> outputs = Callable::strong(forward).with([&](const nb::object& function) {
    const nb::object result = function();
    backward = Callable::strong(result[1]);
    return to_tensors(result[0]);
  });
  const auto run_backward = [backward, input_count = std::ssize(inputs),
                             output_count = std::ssize(outputs)](Gradients& g) {
    std::vector<Tensor> upstreams(output_count);
    for (int i = 0; i < output_count; ++i) upstreams[i] = g.output(i);
    const auto gradients = backward.call<std::vector<std::optional<Tensor>>>(upstreams);
    for (int i = 0; i < input_count; ++i) {
      if (const std::optional<Tensor>& gradient = gradients.at(i)) g.add(i, *gradient);
    }
  };
  differentiable ? op.record_differentiable(outputs, run_backward) : op.record(outputs, run_backward);
  return outputs;
}

using Check = GradcheckResult (*)(const std::function<Tensor(const std::vector<Tensor>&)>&,
                                  const std::vector<Tensor>&, const GradcheckOptions&);

void bind_check(nb::module_& core, const char* name, Check check, const char* help) {
  const GradcheckOptions usual;
  core.def(
      name,
      [check](const nb::callable& function, const std::vector<Tensor>& inputs, double step, double tolerance,
              Index max_elements, std::uint64_t seed) {
        const auto spread = [callable = Callable::strong(function)](const std::vector<Tensor>& values) {
          return callable.with([&](const nb::object& each) { return to_tensor(each(*nb::cast(values))); });
        };
        return check(spread, inputs, {step, tolerance, max_elements, seed});
      },
      "function"_a, "inputs"_a, nb::kw_only(), "step"_a = usual.step, "tolerance"_a = usual.tolerance,
      "max_elements"_a = usual.max_elements, "seed"_a = usual.seed, help);
}

}  // namespace

void bind_gradients(nb::module_& core) {
  core.def("apply_op", apply_op);
  core.def(
      "grad",
      [](const Tensor& output, const std::vector<Tensor>& inputs, const MaybeTensor& upstream, bool record,
         bool allow_unused) {
        return grad(output, inputs, {or_undefined(upstream), record, allow_unused});
      },
      "output"_a, "inputs"_a, nb::kw_only(), "upstream"_a = nb::none(), "record"_a = false,
      "allow_unused"_a = false,
      "d output / d input for each input, on the current Tape. It changes no leaf's grad.\n\n"
      "With record=True the results are on the tape, and can be differentiated in turn.");
  core.def(
      "hessian_vector_product",
      [](const Tensor& loss, const std::vector<Tensor>& inputs, const TensorList& vector, bool record,
         bool allow_unused) {
        return hessian_vector_product(loss, inputs, to_tensors(vector), {{}, record, allow_unused});
      },
      "loss"_a, "inputs"_a, "vector"_a, nb::kw_only(), "record"_a = false, "allow_unused"_a = false,
      "The Hessian of the loss in the inputs, times a vector whose parts have the inputs' shapes.");

  nb::class_<GradcheckResult>(core, "GradcheckResult", "True if the check passed.")
      .def_ro("passed", &GradcheckResult::passed)
      .def_ro("worst_error", &GradcheckResult::worst_error)
      .def_ro("message", &GradcheckResult::message, "Where the worst error is, with both values.")
      .def("__bool__", [](const GradcheckResult& result) { return result.passed; })
      .def("__repr__", [](const GradcheckResult& result) {
        return (result.passed ? "passed: " : "FAILED: ") + result.message;
      });
  bind_check(core, "gradcheck", gradcheck,
             "Compares the tape's gradients of function(*inputs) with finite differences, in f64.");
  bind_check(core, "gradgradcheck", gradgradcheck, "The same for second derivatives.");
}

}  // namespace headlight::python
