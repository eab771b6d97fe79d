#include <headlight/nn/attention.h>

namespace headlight::released_nn_attention {
template <class T>
using Type = T;
using headlight::Activation;
using headlight::AttentionOptions;
using headlight::DType;
using headlight::Error;
using headlight::Index;
using headlight::LinearOptions;
using headlight::Module;
using headlight::Observer;
static_assert(sizeof(headlight::MultiHeadAttention) > 0);
struct Subclass758 : headlight::MultiHeadAttention {
  headlight::Tensor forward(const headlight::Tensor&, const headlight::AttentionInputs&) override;
  Type<void> use_755(Type<headlight::Editor> a0) { return change_queries(std::move(a0)); }
  Type<void> use_756(Type<headlight::Editor> a0) { return change_keys(std::move(a0)); }
  Type<void> use_757(Type<headlight::Editor> a0) { return change_scores(std::move(a0)); }
};
static_assert(std::derived_from<headlight::MultiHeadAttention, headlight::SequenceLayer>);
Type<headlight::MultiHeadAttention> use_759(Type<const headlight::TransformerConfig&> a0) {
  return headlight::MultiHeadAttention(a0);
}
Type<headlight::Tensor> use_760(headlight::MultiHeadAttention& self, Type<const headlight::Tensor&> a0,
                                Type<const headlight::AttentionInputs&> a1) {
  return self.forward(a0, a1);
}
Type<headlight::Tensor> use_761(const headlight::MultiHeadAttention& self, Type<headlight::Index> a0) {
  return self.w_q(std::move(a0));
}
Type<headlight::Tensor> use_762(const headlight::MultiHeadAttention& self, Type<headlight::Index> a0) {
  return self.w_k(std::move(a0));
}
Type<headlight::Tensor> use_763(const headlight::MultiHeadAttention& self, Type<headlight::Index> a0) {
  return self.w_v(std::move(a0));
}
Type<headlight::Tensor> use_764(const headlight::MultiHeadAttention& self, Type<headlight::Index> a0) {
  return self.w_o(std::move(a0));
}
Type<const headlight::Index&> use_765(headlight::MultiHeadAttention& self) { return self.heads; }
Type<const headlight::Index&> use_766(headlight::MultiHeadAttention& self) { return self.kv_heads; }
Type<const headlight::Index&> use_767(headlight::MultiHeadAttention& self) { return self.d_head; }
Type<headlight::Linear&> use_768(headlight::MultiHeadAttention& self) { return self.qkv; }
Type<headlight::Linear&> use_769(headlight::MultiHeadAttention& self) { return self.out; }
}  // namespace headlight::released_nn_attention
