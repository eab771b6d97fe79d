#include <headlight/inspect/ablation.h>

namespace headlight::released_inspect_ablation {
template <class T>
using Type = T;
using headlight::Activation;
using headlight::Batch;
using headlight::Dependency;
using headlight::DType;
using headlight::Error;
using headlight::Evaluation;
using headlight::Head;
using headlight::Index;
using headlight::LinearOptions;
using headlight::Module;
using headlight::Observer;
using headlight::Random;
using headlight::Token;
using headlight::Transformer;
static_assert(sizeof(headlight::HeadMeans) > 0);
Type<std::vector<Tensor>&> use_397(headlight::HeadMeans& self) { return self.layers; }
Type<headlight::HeadMeans> use_398(Type<std::vector<Tensor>> a0) { return {std::move(a0)}; }
Type<headlight::HeadMeans> use_399(Type<std::vector<Tensor>> a0) { return {.layers = std::move(a0)}; }
Type<headlight::HeadMeans> use_400(Type<headlight::Transformer&> a0, Type<const std::vector<Batch>&> a1) {
  return headlight::head_means(a0, a1);
}
static_assert(sizeof(headlight::Ablation) > 0);
Type<headlight::Ablation> use_401(Type<const headlight::Transformer&> a0, Type<const std::vector<Head>&> a1) {
  return headlight::Ablation(a0, a1);
}
Type<headlight::Ablation> use_402(Type<const headlight::Transformer&> a0, Type<const std::vector<Head>&> a1,
                                  Type<const headlight::HeadMeans&> a2) {
  return headlight::Ablation(a0, a1, a2);
}
static_assert(sizeof(headlight::HeadEffect) > 0);
Type<headlight::Head&> use_403(headlight::HeadEffect& self) { return self.head; }
Type<double&> use_404(headlight::HeadEffect& self) { return self.loss; }
Type<double&> use_405(headlight::HeadEffect& self) { return self.accuracy; }
Type<headlight::HeadEffect> use_406(Type<headlight::Head> a0, Type<double> a1, Type<double> a2) {
  return {std::move(a0), std::move(a1), std::move(a2)};
}
Type<headlight::HeadEffect> use_407(Type<headlight::Head> a0, Type<double> a1, Type<double> a2) {
  return {.head = std::move(a0), .loss = std::move(a1), .accuracy = std::move(a2)};
}
Type<std::vector<HeadEffect>> use_408(Type<headlight::Transformer&> a0, Type<const std::vector<Batch>&> a1) {
  return headlight::ablate_each_head(a0, a1);
}
Type<std::vector<HeadEffect>> use_409(Type<headlight::Transformer&> a0, Type<const std::vector<Batch>&> a1,
                                      Type<const headlight::HeadMeans&> a2) {
  return headlight::ablate_each_head(a0, a1, a2);
}
static_assert(sizeof(headlight::HeadValue) > 0);
Type<headlight::Head&> use_410(headlight::HeadValue& self) { return self.head; }
Type<double&> use_411(headlight::HeadValue& self) { return self.value; }
Type<headlight::HeadValue> use_412(Type<headlight::Head> a0, Type<double> a1) {
  return {std::move(a0), std::move(a1)};
}
Type<headlight::HeadValue> use_413(Type<headlight::Head> a0, Type<double> a1) {
  return {.head = std::move(a0), .value = std::move(a1)};
}
Type<std::vector<HeadValue>> use_414(Type<headlight::Transformer&> a0, Type<const std::vector<Batch>&> a1) {
  return headlight::head_importance(a0, a1);
}
}  // namespace headlight::released_inspect_ablation
