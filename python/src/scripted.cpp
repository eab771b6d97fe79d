#include "scripted.h"

#include <headlight/nn/layers.h>

namespace headlight::python {
namespace {

// Gives the library's view a function of the model's.
template <class Argument>
void take_function(const nb::dict& given, const char* name, std::function<Tensor(const Argument&)>& part) {
  if (!given.contains(name)) return;
  part = [function = Callable::strong(given[name])](const Argument& x) {
    return function.template call<Tensor>(x);
  };
}

}  // namespace

void Script::attach(nb::handle object, bool overrides_forward) {
  object_ = Callable::weak(object);
  overrides_forward_ = overrides_forward;
}

Tensor Script::python_forward(const Tensor& x) const {
  return object_.with([&](const nb::object& layer) { return to_tensor(layer.attr("_run")(x)); });
}

Tensor Script::python_forward(const Tensor& x, const AttentionInputs& inputs) const {
  return object_.with([&](const nb::object& layer) {
    const nb::object given = package("nn._layer_kinds", "AttentionInputs")(
        or_none(inputs.padding), or_none(inputs.bias), or_none(inputs.memory));
    return to_tensor(layer.attr("_run")(x, given));
  });
}

ModelView::Parts Script::parts() {
  return object_.with([](const nb::object& model) {
    const auto given = nb::cast<nb::dict>(model.attr("_view_parts")());
    ModelView::Parts parts;
    take_function(given, "run", parts.run);
    take_function(given, "readout", parts.readout);
    take_function(given, "residual", parts.residual);
    if (given.contains("embedding")) parts.embedding = to_tensor(given["embedding"]);
    if (given.contains("output_matrix")) parts.output_matrix = to_tensor(given["output_matrix"]);
    if (given.contains("final_norm"))
      parts.final_norm = &nb::cast<const ModuleRef&>(given["final_norm"]).as<Norm>("LayerNorm or RMSNorm");
    return parts;
  });
}

std::unique_ptr<Module> Script::hand_over(const ModuleRef& module, nb::handle object) {
  auto* const script = dynamic_cast<Script*>(&module.get());
  if (script == nullptr || script->handed_module_)
    throw InputError(
        "a registered class or function must make a new layer each time, and not return one of another "
        "model");
  script->handed_module_ = module.shared();
  script->handed_object_ = hold(object);
  return std::unique_ptr<Module>(&module.get());
}

// The last of these to go may destroy this.
void Script::take_back() {
  const std::shared_ptr<Module> module = std::move(handed_module_);
  const Held object = std::move(handed_object_);
}

}  // namespace headlight::python
