#include <headlight/nn/transformer.h>

namespace headlight::released_nn_transformer {
template <class T>
using Type = T;
using headlight::Activation;
using headlight::DType;
using headlight::Error;
using headlight::Index;
using headlight::LinearOptions;
using headlight::Module;
using headlight::Observer;
static_assert(sizeof(headlight::Transformer) > 0);
struct Subclass949 : headlight::Transformer {
  headlight::Tensor forward(const headlight::Tensor&, const headlight::AttentionInputs&) override;
};
static_assert(std::derived_from<headlight::Transformer, headlight::SequenceLayer>);
Type<headlight::Transformer> use_950(Type<const headlight::TransformerConfig&> a0) {
  return headlight::Transformer(a0);
}
Type<headlight::Transformer> use_951(Type<const headlight::TransformerConfig&> a0, Type<std::uint64_t> a1) {
  return headlight::Transformer(a0, std::move(a1));
}
Type<headlight::Tensor> use_952(headlight::Transformer& self, Type<const headlight::Tensor&> a0,
                                Type<const headlight::AttentionInputs&> a1) {
  return self.forward(a0, a1);
}
Type<headlight::Tensor> use_953(headlight::Transformer& self, Type<const headlight::Tensor&> a0) {
  return self.residual(a0);
}
Type<headlight::Tensor> use_954(headlight::Transformer& self, Type<const headlight::Tensor&> a0,
                                Type<const headlight::AttentionInputs&> a1) {
  return self.residual(a0, a1);
}
Type<headlight::Tensor> use_955(headlight::Transformer& self, Type<const headlight::Tensor&> a0) {
  return self.logits(a0);
}
Type<const headlight::TransformerConfig&> use_956(const headlight::Transformer& self) {
  return self.config();
}
Type<headlight::SequenceLayer&> use_957(const headlight::Transformer& self, Type<headlight::Index> a0) {
  return self.block(std::move(a0));
}
Type<headlight::MultiHeadAttention*> use_958(const headlight::Transformer& self, Type<headlight::Index> a0) {
  return self.attention(std::move(a0));
}
Type<headlight::Norm&> use_959(const headlight::Transformer& self) { return self.final_norm(); }
Type<headlight::Tensor> use_960(const headlight::Transformer& self) { return self.embedding_matrix(); }
Type<headlight::Tensor> use_961(const headlight::Transformer& self) { return self.output_matrix(); }
}  // namespace headlight::released_nn_transformer
