// What every module has: members, modes, hooks and a forward pass.
#include "host.h"
#include "scripted.h"

#include <headlight/inspect/activations.h>
#include <headlight/nn/check_module.h>

namespace headlight::python {
namespace {

using ModuleClass = nb::class_<ModuleRef>;

// A Python class registers its members from outside the C++ one.
struct Registrar : Module {
  static constexpr Tensor (Module::*parameter)(std::string, Tensor) = &Registrar::add_parameter;
  static constexpr auto buffer = &Registrar::add_buffer;
  static constexpr auto child = &Registrar::add_shared;
  static constexpr HookPoint& (Module::*point)(std::string) = &Registrar::add_hook_point;
  static constexpr HookPoint& (Module::*point_with_axes)(std::string, HookAxes) = &Registrar::add_hook_point;
};

template <class Function, class... Names>
void in_turn(ModuleClass& module, const char* name, Function function, Names... names) {
  module.def(name, function, names..., nb::call_guard<Turn>());
}

// A large model's pass may take many seconds, so Ctrl-C is heard after each of its blocks.
std::vector<Hook> listen_for_signals(const Module& module) {
  const auto listen = [](const Tensor& /*stream*/) {
    const WithGil gil;
    const ScopeFloor floor;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  };
  std::vector<Hook> hooks;
  for (int block = 0;; ++block) {
    const std::string name = "blocks." + std::to_string(block) + ".hook_resid_post";
    if (!module.has_hook(name)) return hooks;
    hooks.push_back(module.observe(name, listen));
  }
}

Tensor run_stock_forward(const ModuleRef& self, TensorLike given, const MaybeTensor& padding,
                         const MaybeTensor& bias, const MaybeTensor& memory) {
  const Tensor x = given;
  const AttentionInputs inputs{or_undefined(memory), or_undefined(padding), or_undefined(bias)};
  Module& module = self.get();
  const std::vector<Hook> listening = listen_for_signals(module);
  const WithoutGil released;
  if (auto* const script = dynamic_cast<Script*>(&module)) return script->stock_forward(x, inputs);
  if (auto* const layer = dynamic_cast<Layer*>(&module)) return layer->forward(x);
  return self.as<SequenceLayer>("layer").forward(x, inputs);
}

std::optional<Tensor> tensor_named(const ModuleRef& self, const std::string& name) {
  for (const NamedTensor& buffer : self.get().named_buffers()) {
    if (buffer.name == name) return buffer.tensor;
  }
  try {
    return self.get().parameter(name);  // which knows a tied one by each of its names
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// The Python layers that the registry made within this module.
nb::list take_python_layers(const ModuleRef& self) {
  nb::list layers;
  const auto take = [&](Module* module) {
    auto* const script = dynamic_cast<Script*>(module);
    if (const Held object = script != nullptr ? script->take_object() : nullptr)
      layers.append(nb::handle(object.get()));
  };
  take(&self.get());
  for (const std::string& name : self.get().module_names()) take(self.get().find(name));
  return layers;
}

void bind_members(ModuleClass& module) {
  in_turn(module, "add_parameter", [](const ModuleRef& self, const std::string& name, const Tensor& initial) {
    return (self.get().*Registrar::parameter)(name, initial);
  });
  in_turn(module, "add_buffer", [](const ModuleRef& self, const std::string& name, const Tensor& initial) {
    return (self.get().*Registrar::buffer)(name, initial);
  });
  in_turn(module, "add_child", [](const ModuleRef& self, const std::string& name, const ModuleRef& child) {
    (self.get().*Registrar::child)(name, child.shared());
  });
  in_turn(
      module, "add_hook_point",
      [](const ModuleRef& self, const std::string& name, const std::optional<std::string>& axes) {
        const std::map<std::string, HookAxes> known = {{"stream", HookAxes::stream()},
                                                       {"per_head", HookAxes::per_head()},
                                                       {"pattern", HookAxes::pattern()}};
        if (axes && !known.contains(*axes))
          throw InputError("axes must be 'stream', 'per_head' or 'pattern'", "axes");
        axes ? (self.get().*Registrar::point_with_axes)(name, known.at(*axes))
             : (self.get().*Registrar::point)(name);
      },
      "name"_a, "axes"_a.none());

  in_turn(module, "named_parameters",
          [](const ModuleRef& self) { return by_name(self.get().named_parameters()); });
  in_turn(module, "named_buffers", [](const ModuleRef& self) { return by_name(self.get().named_buffers()); });
  in_turn(module, "tensor_named", tensor_named);
  in_turn(module, "load_parameters", [](const ModuleRef& self, const nb::dict& values) {
    self.get().load_parameters(to_named(values));
  });
  in_turn(module, "load_buffers",
          [](const ModuleRef& self, const nb::dict& values) { self.get().load_buffers(to_named(values)); });
  in_turn(module, "module_names", [](const ModuleRef& self) { return self.get().module_names(); });
  in_turn(module, "find", [](const ModuleRef& self, const std::string& name) {
    Module* const found = self.get().find(name);
    return found != nullptr ? std::optional(self.part(*found)) : std::nullopt;
  });
  in_turn(module, "take_python_layers", take_python_layers);
  module.def("python_object", [](const ModuleRef& self) {
    const auto* const script = dynamic_cast<const Script*>(&self.get());
    return script != nullptr ? script->object() : nb::none();
  });
}

void bind_hooks(nb::module_& core, ModuleClass& module) {
  nb::class_<Hook>(core, "Hook")
      .def(
          "remove", [](Hook& self) { self = {}; }, nb::call_guard<Turn>());
  in_turn(module, "hook_names", [](const ModuleRef& self, bool all) {
    return all ? self.get().all_hook_names() : self.get().hook_names();
  });
  in_turn(module, "select_hooks", [](const ModuleRef& self, const std::vector<std::string>& names) {
    return select_hooks(self.get(), names);
  });
  in_turn(module, "pass_hook", [](const ModuleRef& self, const std::string& name, TensorLike x) {
    return self.get().hook_point(name)(x);
  });
  in_turn(module, "is_watched", [](const ModuleRef& self, const std::string& name) {
    return self.get().hook_point(name).watched();
  });
  in_turn(module, "edit", [](const ModuleRef& self, const std::string& name, nb::handle function) {
    return self.get().edit(
        name, [editor = Callable::weak(function)](const Tensor& x) { return editor.call<Tensor>(x); });
  });
  for (const auto& [kind, attach] :
       {std::pair("observe", &Module::observe), {"observe_gradient", &Module::observe_gradient}}) {
    in_turn(module, kind,
            [attach = attach](const ModuleRef& self, const std::string& name, nb::handle function) {
              return (self.get().*attach)(
                  name, [observer = Callable::weak(function)](const Tensor& x) { observer.call(x); });
            });
  }
}

// What check_module() runs: a Python module with whatever call it has, under the same names.
class Checked : public Module {
 public:
  explicit Checked(const nb::object& module) : call_(Callable::strong(module)) {
    add_shared("module", nb::cast<const ModuleRef&>(module.attr("_native")).shared());
  }
  Tensor operator()(const Tensor& x) const { return call_.call<Tensor>(x); }

 private:
  Callable call_;
};

std::vector<std::string> faults_of(const nb::callable& make, TensorLike input, bool causal) {
  const auto make_checked = [maker = Callable::strong(make)] {
    return maker.with([](const nb::object& function) { return std::make_unique<Checked>(function()); });
  };
  std::vector<std::string> messages;
  for (const ModuleFault& fault : check_module(make_checked, input, {causal}).faults)
    messages.push_back(fault.message);
  return messages;
}

}  // namespace

Module& ModuleRef::get() const {
  if (lent_ && !*lent_)
    throw InputError("a run lends its model only for the length of a call; afterwards use run.model");
  return *module_;
}

ModuleRef ModuleRef::part(Module& descendant) const { return ModuleRef({module_, &descendant}, lent_); }

std::shared_ptr<Module> ModuleRef::shared() const {
  if (lent_) throw InputError("a run only lends its model, so no other module can keep a part of it");
  return module_;
}

void bind_modules(nb::module_& core) {
  ModuleClass module(core, "Module");
  bind_members(module);
  bind_hooks(core, module);
  in_turn(module, "forward", run_stock_forward, "x"_a, "padding"_a = nb::none(), "bias"_a = nb::none(),
          "memory"_a = nb::none());
  in_turn(module, "train", [](const ModuleRef& self, bool training) { self.get().train(training); });
  in_turn(module, "training", [](const ModuleRef& self) { return self.get().training(); });
  in_turn(module, "freeze", [](const ModuleRef& self, bool frozen) { self.get().freeze(frozen); });
  in_turn(module, "zero_grad", [](const ModuleRef& self) { self.get().zero_grad(); });
  in_turn(module, "convert", [](const ModuleRef& self, DTypeLike dtype) { self.get().convert(dtype); });
  core.def("check_module", faults_of, nb::call_guard<Turn>());
}

}  // namespace headlight::python
