#include <headlight/optim/adam.h>

namespace headlight::released_optim_adam {
template <class T>
using Type = T;
using headlight::DType;
using headlight::Error;
using headlight::Index;
using headlight::ParameterGroup;
static_assert(sizeof(headlight::AdamOptions) > 0);
Type<double&> use_970(headlight::AdamOptions& self) { return self.lr; }
Type<double&> use_971(headlight::AdamOptions& self) { return self.beta1; }
Type<double&> use_972(headlight::AdamOptions& self) { return self.beta2; }
Type<double&> use_973(headlight::AdamOptions& self) { return self.epsilon; }
Type<std::optional<double>&> use_974(headlight::AdamOptions& self) { return self.weight_decay; }
Type<headlight::AdamOptions> use_975(Type<double> a0, Type<double> a1, Type<double> a2, Type<double> a3,
                                     Type<std::optional<double>> a4) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3), std::move(a4)};
}
Type<headlight::AdamOptions> use_976(Type<double> a0, Type<double> a1, Type<double> a2, Type<double> a3,
                                     Type<std::optional<double>> a4) {
  return {.lr = std::move(a0),
          .beta1 = std::move(a1),
          .beta2 = std::move(a2),
          .epsilon = std::move(a3),
          .weight_decay = std::move(a4)};
}
static_assert(sizeof(headlight::Adam) > 0);
struct Subclass977 : headlight::Adam {
  void update(std::span<Slot* const>, double, double) override;
};
static_assert(std::derived_from<headlight::Adam, headlight::Optimizer>);
Type<headlight::Adam> use_978(Type<const std::vector<Tensor>&> a0) { return headlight::Adam(a0); }
Type<headlight::Adam> use_979(Type<const std::vector<Tensor>&> a0, Type<const headlight::AdamOptions&> a1) {
  return headlight::Adam(a0, a1);
}
Type<headlight::Adam> use_980(Type<const std::vector<ParameterGroup>&> a0) { return headlight::Adam(a0); }
Type<headlight::Adam> use_981(Type<const std::vector<ParameterGroup>&> a0,
                              Type<const headlight::AdamOptions&> a1) {
  return headlight::Adam(a0, a1);
}
static_assert(sizeof(headlight::AdamW) > 0);
static_assert(std::derived_from<headlight::AdamW, headlight::Adam>);
Type<headlight::AdamW> use_982(Type<const std::vector<Tensor>&> a0) { return headlight::AdamW(a0); }
Type<headlight::AdamW> use_983(Type<const std::vector<Tensor>&> a0, Type<const headlight::AdamOptions&> a1) {
  return headlight::AdamW(a0, a1);
}
Type<headlight::AdamW> use_984(Type<const std::vector<ParameterGroup>&> a0) { return headlight::AdamW(a0); }
Type<headlight::AdamW> use_985(Type<const std::vector<ParameterGroup>&> a0,
                               Type<const headlight::AdamOptions&> a1) {
  return headlight::AdamW(a0, a1);
}
}  // namespace headlight::released_optim_adam
