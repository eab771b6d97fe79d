#include <headlight/inspect/weights.h>

namespace headlight::released_inspect_weights {
template <class T>
using Type = T;
using headlight::Activation;
using headlight::Batch;
using headlight::Dependency;
using headlight::DType;
using headlight::Error;
using headlight::Evaluation;
using headlight::Head;
using headlight::HeadMeans;
using headlight::Index;
using headlight::LinearOptions;
using headlight::Module;
using headlight::Observer;
using headlight::Random;
using headlight::Token;
using headlight::Transformer;
static_assert(sizeof(headlight::FactoredMatrix) > 0);
Type<headlight::Tensor&> use_732(headlight::FactoredMatrix& self) { return self.left; }
Type<headlight::Tensor&> use_733(headlight::FactoredMatrix& self) { return self.right; }
Type<headlight::Tensor> use_734(const headlight::FactoredMatrix& self) { return self.product(); }
Type<headlight::FactoredMatrix> use_735(Type<headlight::Tensor> a0, Type<headlight::Tensor> a1) {
  return {std::move(a0), std::move(a1)};
}
Type<headlight::FactoredMatrix> use_736(Type<headlight::Tensor> a0, Type<headlight::Tensor> a1) {
  return {.left = std::move(a0), .right = std::move(a1)};
}
Type<headlight::FactoredMatrix> use_737(Type<const headlight::Transformer&> a0, Type<headlight::Head> a1) {
  return headlight::qk_circuit(a0, std::move(a1));
}
Type<headlight::FactoredMatrix> use_738(Type<const headlight::Transformer&> a0, Type<headlight::Head> a1) {
  return headlight::ov_circuit(a0, std::move(a1));
}
Type<headlight::FactoredMatrix> use_739(Type<const headlight::Transformer&> a0, Type<headlight::Head> a1) {
  return headlight::full_qk_circuit(a0, std::move(a1));
}
Type<headlight::FactoredMatrix> use_740(Type<const headlight::Transformer&> a0, Type<headlight::Head> a1) {
  return headlight::full_ov_circuit(a0, std::move(a1));
}
Type<std::vector<HeadValue>> use_741(Type<const headlight::Transformer&> a0) {
  return headlight::copying_scores(a0);
}
static_assert(sizeof(headlight::CompositionScore) > 0);
Type<headlight::Head&> use_742(headlight::CompositionScore& self) { return self.from; }
Type<headlight::Head&> use_743(headlight::CompositionScore& self) { return self.to; }
Type<double&> use_744(headlight::CompositionScore& self) { return self.query; }
Type<double&> use_745(headlight::CompositionScore& self) { return self.key; }
Type<double&> use_746(headlight::CompositionScore& self) { return self.value; }
Type<headlight::CompositionScore> use_747(Type<headlight::Head> a0, Type<headlight::Head> a1, Type<double> a2,
                                          Type<double> a3, Type<double> a4) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3), std::move(a4)};
}
Type<headlight::CompositionScore> use_748(Type<headlight::Head> a0, Type<headlight::Head> a1, Type<double> a2,
                                          Type<double> a3, Type<double> a4) {
  return {.from = std::move(a0),
          .to = std::move(a1),
          .query = std::move(a2),
          .key = std::move(a3),
          .value = std::move(a4)};
}
static_assert(sizeof(headlight::Composition) > 0);
Type<std::vector<CompositionScore>&> use_749(headlight::Composition& self) { return self.pairs; }
Type<double&> use_750(headlight::Composition& self) { return self.baseline; }
Type<double&> use_751(headlight::Composition& self) { return self.baseline_deviation; }
Type<headlight::Composition> use_752(Type<std::vector<CompositionScore>> a0, Type<double> a1,
                                     Type<double> a2) {
  return {std::move(a0), std::move(a1), std::move(a2)};
}
Type<headlight::Composition> use_753(Type<std::vector<CompositionScore>> a0, Type<double> a1,
                                     Type<double> a2) {
  return {.pairs = std::move(a0), .baseline = std::move(a1), .baseline_deviation = std::move(a2)};
}
Type<headlight::Composition> use_754(Type<const headlight::Transformer&> a0) {
  return headlight::composition_scores(a0);
}
}  // namespace headlight::released_inspect_weights
