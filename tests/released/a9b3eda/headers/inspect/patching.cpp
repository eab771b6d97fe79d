#include <headlight/inspect/patching.h>

namespace headlight::released_inspect_patching {
template <class T>
using Type = T;
using headlight::Activation;
using headlight::Batch;
using headlight::Dependency;
using headlight::DType;
using headlight::Error;
using headlight::Head;
using headlight::Index;
using headlight::LinearOptions;
using headlight::Module;
using headlight::Observer;
using headlight::Random;
using headlight::Token;
using headlight::Transformer;
static_assert(sizeof(headlight::Site) > 0);
Type<std::string&> use_595(headlight::Site& self) { return self.hook; }
Type<std::optional<Index>&> use_596(headlight::Site& self) { return self.head; }
Type<std::optional<Index>&> use_597(headlight::Site& self) { return self.position; }
Type<headlight::Site> use_598(Type<std::string> a0, Type<std::optional<Index>> a1,
                              Type<std::optional<Index>> a2) {
  return {std::move(a0), std::move(a1), std::move(a2)};
}
Type<headlight::Site> use_599(Type<std::string> a0, Type<std::optional<Index>> a1,
                              Type<std::optional<Index>> a2) {
  return {.hook = std::move(a0), .head = std::move(a1), .position = std::move(a2)};
}
Type<headlight::HeadInput> use_600() { return headlight::HeadInput::query; }
Type<headlight::HeadInput> use_601() { return headlight::HeadInput::key; }
Type<headlight::HeadInput> use_602() { return headlight::HeadInput::value; }
Type<std::string> use_603(Type<headlight::HeadInput> a0) { return headlight::to_string(std::move(a0)); }
static_assert(sizeof(headlight::Patcher) > 0);
Type<headlight::Patcher> use_604(Type<headlight::Transformer&> a0, Type<headlight::Batch> a1,
                                 Type<headlight::Tensor> a2) {
  return headlight::Patcher(a0, std::move(a1), std::move(a2));
}
Type<double> use_605(const headlight::Patcher& self) { return self.clean_loss(); }
Type<double> use_606(const headlight::Patcher& self) { return self.corrupted_loss(); }
Type<bool> use_607(const headlight::Patcher& self) { return self.has_gap(); }
Type<std::vector<Hook>> use_608(headlight::Patcher& self, Type<const std::vector<Site>&> a0) {
  return self.patch(a0);
}
Type<double> use_609(headlight::Patcher& self, Type<const std::vector<Site>&> a0) {
  return self.recovery(a0);
}
Type<double> use_610(headlight::Patcher& self, Type<headlight::Head> a0, Type<headlight::Head> a1,
                     Type<headlight::HeadInput> a2) {
  return self.path_recovery(std::move(a0), std::move(a1), std::move(a2));
}
Type<bool> use_611(Type<const headlight::Transformer&> a0, Type<headlight::Head> a1,
                   Type<headlight::Head> a2) {
  return headlight::has_paths(a0, std::move(a1), std::move(a2));
}
}  // namespace headlight::released_inspect_patching
