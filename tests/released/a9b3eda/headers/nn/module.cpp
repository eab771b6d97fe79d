#include <headlight/nn/module.h>

namespace headlight::released_nn_module {
template <class T>
using Type = T;
using headlight::DType;
using headlight::Error;
using headlight::Index;
using headlight::Observer;
static_assert(sizeof(headlight::Module) > 0);
struct Subclass910 : headlight::Module {
  Type<headlight::Tensor> use_908(Type<std::string> a0, Type<headlight::Tensor> a1) {
    return add_parameter(std::move(a0), std::move(a1));
  }
  Type<headlight::HookPoint&> use_909(Type<std::string> a0) { return add_hook_point(std::move(a0)); }
  using headlight::Module::add;
};
Type<headlight::Module> use_911() { return headlight::Module(); }
Type<std::vector<NamedTensor>> use_912(const headlight::Module& self) { return self.named_parameters(); }
Type<std::vector<Tensor>> use_913(const headlight::Module& self) { return self.parameters(); }
Type<headlight::Tensor> use_914(const headlight::Module& self, Type<std::string_view> a0) {
  return self.parameter(std::move(a0));
}
Type<headlight::Index> use_915(const headlight::Module& self) { return self.parameter_count(); }
Type<void> use_916(headlight::Module& self, Type<const std::vector<NamedTensor>&> a0) {
  return self.load_parameters(a0);
}
Type<headlight::Module*> use_917(const headlight::Module& self, Type<std::string_view> a0) {
  return self.find(std::move(a0));
}
Type<std::vector<std::string>> use_918(const headlight::Module& self) { return self.hook_names(); }
Type<bool> use_919(const headlight::Module& self, Type<std::string_view> a0) {
  return self.has_hook(std::move(a0));
}
Type<headlight::HookPoint&> use_920(const headlight::Module& self, Type<std::string_view> a0) {
  return self.hook_point(std::move(a0));
}
Type<headlight::Hook> use_921(const headlight::Module& self, Type<std::string_view> a0,
                              Type<headlight::Observer> a1) {
  return self.observe(std::move(a0), std::move(a1));
}
Type<headlight::Hook> use_922(const headlight::Module& self, Type<std::string_view> a0,
                              Type<headlight::Editor> a1) {
  return self.edit(std::move(a0), std::move(a1));
}
Type<headlight::Hook> use_923(const headlight::Module& self, Type<std::string_view> a0,
                              Type<headlight::Observer> a1) {
  return self.observe_gradient(std::move(a0), std::move(a1));
}
Type<void> use_924(headlight::Module& self) { return self.train(); }
Type<void> use_925(headlight::Module& self, Type<bool> a0) { return self.train(std::move(a0)); }
Type<void> use_926(headlight::Module& self) { return self.eval(); }
Type<bool> use_927(const headlight::Module& self) { return self.training(); }
Type<void> use_928(headlight::Module& self) { return self.freeze(); }
Type<void> use_929(headlight::Module& self, Type<bool> a0) { return self.freeze(std::move(a0)); }
Type<void> use_930(headlight::Module& self) { return self.zero_grad(); }
Type<void> use_931(headlight::Module& self, Type<headlight::DType> a0) { return self.convert(std::move(a0)); }
static_assert(sizeof(headlight::Layer) > 0);
struct Subclass932 : headlight::Layer {
  headlight::Tensor forward(const headlight::Tensor&) override;
};
static_assert(std::derived_from<headlight::Layer, headlight::Module>);
Type<headlight::Tensor> use_933(headlight::Layer& self, Type<const headlight::Tensor&> a0) {
  return self.operator()(a0);
}
Type<headlight::Tensor> use_934(headlight::Layer& self, Type<const headlight::Tensor&> a0) {
  return self.forward(a0);
}
static_assert(sizeof(headlight::AttentionInputs) > 0);
Type<headlight::Tensor&> use_935(headlight::AttentionInputs& self) { return self.memory; }
Type<headlight::Tensor&> use_936(headlight::AttentionInputs& self) { return self.padding; }
Type<headlight::Tensor&> use_937(headlight::AttentionInputs& self) { return self.bias; }
Type<headlight::KeyValueCache*&> use_938(headlight::AttentionInputs& self) { return self.cache; }
Type<headlight::AttentionInputs> use_939(Type<headlight::Tensor> a0, Type<headlight::Tensor> a1,
                                         Type<headlight::Tensor> a2, Type<headlight::KeyValueCache*> a3) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3)};
}
Type<headlight::AttentionInputs> use_940(Type<headlight::Tensor> a0, Type<headlight::Tensor> a1,
                                         Type<headlight::Tensor> a2, Type<headlight::KeyValueCache*> a3) {
  return {.memory = std::move(a0), .padding = std::move(a1), .bias = std::move(a2), .cache = std::move(a3)};
}
static_assert(sizeof(headlight::SequenceLayer) > 0);
struct Subclass941 : headlight::SequenceLayer {
  headlight::Tensor forward(const headlight::Tensor&, const headlight::AttentionInputs&) override;
};
static_assert(std::derived_from<headlight::SequenceLayer, headlight::Module>);
Type<headlight::Tensor> use_942(headlight::SequenceLayer& self, Type<const headlight::Tensor&> a0) {
  return self.operator()(a0);
}
Type<headlight::Tensor> use_943(headlight::SequenceLayer& self, Type<const headlight::Tensor&> a0,
                                Type<const headlight::AttentionInputs&> a1) {
  return self.operator()(a0, a1);
}
Type<headlight::Tensor> use_944(headlight::SequenceLayer& self, Type<const headlight::Tensor&> a0,
                                Type<const headlight::AttentionInputs&> a1) {
  return self.forward(a0, a1);
}
static_assert(sizeof(headlight::EvalScope) > 0);
Type<headlight::EvalScope> use_945(Type<headlight::Module&> a0) { return headlight::EvalScope(a0); }
}  // namespace headlight::released_nn_module
