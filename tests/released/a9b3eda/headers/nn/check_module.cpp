#include <headlight/nn/check_module.h>

namespace headlight::released_nn_check_module {
template <class T>
using Type = T;
using headlight::DType;
using headlight::Error;
using headlight::Index;
using headlight::Module;
using headlight::Observer;
static_assert(sizeof(headlight::ModuleFault) > 0);
Type<headlight::ModuleFault::Kind> use_784() { return headlight::ModuleFault::Kind::wrong_gradient; }
Type<headlight::ModuleFault::Kind> use_785() { return headlight::ModuleFault::Kind::future_leak; }
Type<headlight::ModuleFault::Kind> use_786() { return headlight::ModuleFault::Kind::batch_leak; }
Type<headlight::ModuleFault::Kind> use_787() { return headlight::ModuleFault::Kind::unused_parameter; }
Type<headlight::ModuleFault::Kind> use_788() { return headlight::ModuleFault::Kind::unregistered_parameter; }
Type<headlight::ModuleFault::Kind> use_789() { return headlight::ModuleFault::Kind::changed_by_reload; }
Type<headlight::ModuleFault::Kind> use_790() { return headlight::ModuleFault::Kind::random_in_evaluation; }
Type<headlight::ModuleFault::Kind> use_791() { return headlight::ModuleFault::Kind::not_finite; }
Type<headlight::ModuleFault::Kind&> use_792(headlight::ModuleFault& self) { return self.kind; }
Type<std::string&> use_793(headlight::ModuleFault& self) { return self.message; }
Type<headlight::ModuleFault> use_794(Type<headlight::ModuleFault::Kind> a0, Type<std::string> a1) {
  return {std::move(a0), std::move(a1)};
}
Type<headlight::ModuleFault> use_795(Type<headlight::ModuleFault::Kind> a0, Type<std::string> a1) {
  return {.kind = std::move(a0), .message = std::move(a1)};
}
static_assert(sizeof(headlight::ModuleCheck) > 0);
Type<std::vector<ModuleFault>&> use_796(headlight::ModuleCheck& self) { return self.faults; }
Type<bool> use_797(const headlight::ModuleCheck& self) { return self.passed(); }
Type<bool> use_798(const headlight::ModuleCheck& self, Type<ModuleFault::Kind> a0) {
  return self.found(std::move(a0));
}
Type<headlight::ModuleCheck> use_799(Type<std::vector<ModuleFault>> a0) { return {std::move(a0)}; }
Type<headlight::ModuleCheck> use_800(Type<std::vector<ModuleFault>> a0) { return {.faults = std::move(a0)}; }
Type<std::ostream&> use_801(Type<std::ostream&> a0, Type<const headlight::ModuleCheck&> a1) {
  return headlight::operator<<(a0, a1);
}
static_assert(sizeof(headlight::ModuleCheckOptions) > 0);
Type<bool&> use_802(headlight::ModuleCheckOptions& self) { return self.causal; }
Type<headlight::ModuleCheckOptions> use_803(Type<bool> a0) { return {std::move(a0)}; }
Type<headlight::ModuleCheckOptions> use_804(Type<bool> a0) { return {.causal = std::move(a0)}; }
using headlight::check_module;
}  // namespace headlight::released_nn_check_module
