#include <headlight/nn/hooks.h>

namespace headlight::released_nn_hooks {
template <class T>
using Type = T;
using headlight::DType;
using headlight::Editor;
using headlight::Error;
using headlight::Index;
using headlight::Observer;
static_assert(sizeof(headlight::Hook) > 0);
Type<headlight::Hook> use_869() { return headlight::Hook(); }
Type<headlight::Hook> use_870(Type<headlight::Hook&&> a0) { return headlight::Hook(std::move(a0)); }
Type<headlight::Hook&> use_871(headlight::Hook& self, Type<headlight::Hook&&> a0) {
  return self.operator=(std::move(a0));
}
static_assert(sizeof(headlight::HookPoint) > 0);
Type<headlight::Tensor> use_872(const headlight::HookPoint& self, Type<const headlight::Tensor&> a0) {
  return self.operator()(a0);
}
Type<headlight::Hook> use_873(headlight::HookPoint& self, Type<headlight::Observer> a0) {
  return self.observe(std::move(a0));
}
Type<headlight::Hook> use_874(headlight::HookPoint& self, Type<headlight::Editor> a0) {
  return self.edit(std::move(a0));
}
Type<headlight::Hook> use_875(headlight::HookPoint& self, Type<headlight::Observer> a0) {
  return self.observe_gradient(std::move(a0));
}
Type<bool> use_876(const headlight::HookPoint& self) { return self.watched(); }
Type<bool> use_877(const headlight::HookPoint& self) { return self.intercepted(); }
}  // namespace headlight::released_nn_hooks
