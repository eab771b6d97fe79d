#include <headlight/optim/optimizer.h>

namespace headlight::released_optim_optimizer {
template <class T>
using Type = T;
using headlight::DType;
using headlight::Error;
using headlight::Index;
static_assert(sizeof(headlight::ParameterGroup) > 0);
Type<std::vector<Tensor>&> use_993(headlight::ParameterGroup& self) { return self.parameters; }
Type<std::optional<double>&> use_994(headlight::ParameterGroup& self) { return self.lr; }
Type<std::optional<double>&> use_995(headlight::ParameterGroup& self) { return self.weight_decay; }
Type<headlight::ParameterGroup> use_996(Type<std::vector<Tensor>> a0, Type<std::optional<double>> a1,
                                        Type<std::optional<double>> a2) {
  return {std::move(a0), std::move(a1), std::move(a2)};
}
Type<headlight::ParameterGroup> use_997(Type<std::vector<Tensor>> a0, Type<std::optional<double>> a1,
                                        Type<std::optional<double>> a2) {
  return {.parameters = std::move(a0), .lr = std::move(a1), .weight_decay = std::move(a2)};
}
Type<std::vector<ParameterGroup>> use_998(Type<const std::vector<Tensor>&> a0) {
  return headlight::decay_matrices_only(a0);
}
static_assert(sizeof(headlight::StepOptions) > 0);
Type<double&> use_999(headlight::StepOptions& self) { return self.lr_factor; }
Type<double&> use_1000(headlight::StepOptions& self) { return self.max_norm; }
Type<headlight::StepOptions> use_1001(Type<double> a0, Type<double> a1) {
  return {std::move(a0), std::move(a1)};
}
Type<headlight::StepOptions> use_1002(Type<double> a0, Type<double> a1) {
  return {.lr_factor = std::move(a0), .max_norm = std::move(a1)};
}
static_assert(sizeof(headlight::Optimizer) > 0);
struct Subclass1004 : headlight::Optimizer {
  void update(std::span<Slot* const>, double, double) override;
  Type<std::vector<Slot>&> use_1003() { return slots(); }
};
Type<double> use_1005(headlight::Optimizer& self) { return self.step(); }
Type<double> use_1006(headlight::Optimizer& self, Type<const headlight::StepOptions&> a0) {
  return self.step(a0);
}
Type<void> use_1007(headlight::Optimizer& self) { return self.zero_grad(); }
Type<std::vector<NamedTensor>> use_1008(const headlight::Optimizer& self) { return self.state(); }
Type<void> use_1009(headlight::Optimizer& self, Type<const std::vector<NamedTensor>&> a0) {
  return self.load_state(a0);
}
Type<double> use_1010(Type<const std::vector<Tensor>&> a0, Type<double> a1) {
  return headlight::clip_grad_norm(a0, std::move(a1));
}
}  // namespace headlight::released_optim_optimizer
