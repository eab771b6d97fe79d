#include <headlight/optim/sgd.h>

namespace headlight::released_optim_sgd {
template <class T>
using Type = T;
using headlight::DType;
using headlight::Error;
using headlight::Index;
using headlight::ParameterGroup;
static_assert(sizeof(headlight::SGDOptions) > 0);
Type<double&> use_1022(headlight::SGDOptions& self) { return self.lr; }
Type<double&> use_1023(headlight::SGDOptions& self) { return self.momentum; }
Type<double&> use_1024(headlight::SGDOptions& self) { return self.weight_decay; }
Type<bool&> use_1025(headlight::SGDOptions& self) { return self.nesterov; }
Type<headlight::SGDOptions> use_1026(Type<double> a0, Type<double> a1, Type<double> a2, Type<bool> a3) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3)};
}
Type<headlight::SGDOptions> use_1027(Type<double> a0, Type<double> a1, Type<double> a2, Type<bool> a3) {
  return {.lr = std::move(a0),
          .momentum = std::move(a1),
          .weight_decay = std::move(a2),
          .nesterov = std::move(a3)};
}
static_assert(sizeof(headlight::SGD) > 0);
static_assert(std::derived_from<headlight::SGD, headlight::Optimizer>);
Type<headlight::SGD> use_1028(Type<const std::vector<Tensor>&> a0) { return headlight::SGD(a0); }
Type<headlight::SGD> use_1029(Type<const std::vector<Tensor>&> a0, Type<const headlight::SGDOptions&> a1) {
  return headlight::SGD(a0, a1);
}
Type<headlight::SGD> use_1030(Type<const std::vector<ParameterGroup>&> a0) { return headlight::SGD(a0); }
Type<headlight::SGD> use_1031(Type<const std::vector<ParameterGroup>&> a0,
                              Type<const headlight::SGDOptions&> a1) {
  return headlight::SGD(a0, a1);
}
}  // namespace headlight::released_optim_sgd
