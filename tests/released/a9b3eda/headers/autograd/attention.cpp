#include <headlight/autograd/attention.h>

namespace headlight::released_autograd_attention {
template <class T>
using Type = T;
using headlight::DType;
using headlight::Error;
using headlight::Index;
static_assert(sizeof(headlight::AttentionOptions) > 0);
Type<bool&> use_0(headlight::AttentionOptions& self) { return self.causal; }
Type<headlight::Tensor&> use_1(headlight::AttentionOptions& self) { return self.padding; }
Type<headlight::Tensor&> use_2(headlight::AttentionOptions& self) { return self.bias; }
Type<double&> use_3(headlight::AttentionOptions& self) { return self.scale; }
Type<headlight::AttentionOptions> use_4(Type<bool> a0, Type<headlight::Tensor> a1, Type<headlight::Tensor> a2,
                                        Type<double> a3) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3)};
}
Type<headlight::AttentionOptions> use_5(Type<bool> a0, Type<headlight::Tensor> a1, Type<headlight::Tensor> a2,
                                        Type<double> a3) {
  return {.causal = std::move(a0), .padding = std::move(a1), .bias = std::move(a2), .scale = std::move(a3)};
}
Type<headlight::Tensor> use_6(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1,
                              Type<const headlight::Tensor&> a2) {
  return headlight::attention(a0, a1, a2);
}
Type<headlight::Tensor> use_7(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1,
                              Type<const headlight::Tensor&> a2,
                              Type<const headlight::AttentionOptions&> a3) {
  return headlight::attention(a0, a1, a2, a3);
}
Type<headlight::Tensor> use_8(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1) {
  return headlight::attention_scores(a0, a1);
}
Type<headlight::Tensor> use_9(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1,
                              Type<const headlight::AttentionOptions&> a2) {
  return headlight::attention_scores(a0, a1, a2);
}
Type<headlight::Tensor> use_10(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1) {
  return headlight::attend(a0, a1);
}
}  // namespace headlight::released_autograd_attention
