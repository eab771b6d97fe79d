#include <headlight/optim/muon.h>

namespace headlight::released_optim_muon {
template <class T>
using Type = T;
using headlight::AdamOptions;
using headlight::DType;
using headlight::Error;
using headlight::Index;
using headlight::ParameterGroup;
static_assert(sizeof(headlight::MuonOptions) > 0);
Type<double&> use_986(headlight::MuonOptions& self) { return self.lr; }
Type<double&> use_987(headlight::MuonOptions& self) { return self.momentum; }
Type<double&> use_988(headlight::MuonOptions& self) { return self.weight_decay; }
Type<int&> use_989(headlight::MuonOptions& self) { return self.iterations; }
Type<headlight::MuonOptions> use_990(Type<double> a0, Type<double> a1, Type<double> a2, Type<int> a3) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3)};
}
Type<headlight::MuonOptions> use_991(Type<double> a0, Type<double> a1, Type<double> a2, Type<int> a3) {
  return {.lr = std::move(a0),
          .momentum = std::move(a1),
          .weight_decay = std::move(a2),
          .iterations = std::move(a3)};
}
static_assert(sizeof(headlight::Muon) > 0);
static_assert(std::derived_from<headlight::Muon, headlight::AdamW>);
Type<headlight::Muon> use_992(Type<const std::vector<Tensor>&> a0, Type<const headlight::MuonOptions&> a1,
                              Type<const std::vector<ParameterGroup>&> a2,
                              Type<const headlight::AdamOptions&> a3) {
  return headlight::Muon(a0, a1, a2, a3);
}
}  // namespace headlight::released_optim_muon
