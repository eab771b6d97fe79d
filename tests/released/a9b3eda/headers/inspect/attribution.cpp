#include <headlight/inspect/attribution.h>

namespace headlight::released_inspect_attribution {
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
static_assert(sizeof(headlight::Attribution) > 0);
Type<std::string&> use_497(headlight::Attribution& self) { return self.component; }
Type<std::optional<Head>&> use_498(headlight::Attribution& self) { return self.head; }
Type<headlight::Tensor&> use_499(headlight::Attribution& self) { return self.logit; }
Type<headlight::Tensor&> use_500(headlight::Attribution& self) { return self.centered; }
Type<headlight::Attribution> use_501(Type<std::string> a0, Type<std::optional<Head>> a1,
                                     Type<headlight::Tensor> a2, Type<headlight::Tensor> a3) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3)};
}
Type<headlight::Attribution> use_502(Type<std::string> a0, Type<std::optional<Head>> a1,
                                     Type<headlight::Tensor> a2, Type<headlight::Tensor> a3) {
  return {
      .component = std::move(a0), .head = std::move(a1), .logit = std::move(a2), .centered = std::move(a3)};
}
Type<std::vector<Attribution>> use_503(Type<headlight::Transformer&> a0, Type<const headlight::Batch&> a1) {
  return headlight::attribute_logits(a0, a1);
}
static_assert(sizeof(headlight::LensLayer) > 0);
Type<std::string&> use_504(headlight::LensLayer& self) { return self.hook; }
Type<double&> use_505(headlight::LensLayer& self) { return self.loss; }
Type<double&> use_506(headlight::LensLayer& self) { return self.accuracy; }
Type<std::vector<Token>&> use_507(headlight::LensLayer& self) { return self.top_tokens; }
Type<std::vector<double>&> use_508(headlight::LensLayer& self) { return self.top_probabilities; }
Type<headlight::LensLayer> use_509(Type<std::string> a0, Type<double> a1, Type<double> a2,
                                   Type<std::vector<Token>> a3, Type<std::vector<double>> a4) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3), std::move(a4)};
}
Type<headlight::LensLayer> use_510(Type<std::string> a0, Type<double> a1, Type<double> a2,
                                   Type<std::vector<Token>> a3, Type<std::vector<double>> a4) {
  return {.hook = std::move(a0),
          .loss = std::move(a1),
          .accuracy = std::move(a2),
          .top_tokens = std::move(a3),
          .top_probabilities = std::move(a4)};
}
Type<std::vector<LensLayer>> use_511(Type<headlight::Transformer&> a0, Type<const std::vector<Batch>&> a1) {
  return headlight::logit_lens(a0, a1);
}
}  // namespace headlight::released_inspect_attribution
