#include <headlight/nn/block.h>

namespace headlight::released_nn_block {
template <class T>
using Type = T;
using headlight::Activation;
using headlight::DType;
using headlight::Error;
using headlight::Index;
using headlight::LinearOptions;
using headlight::Module;
using headlight::Observer;
static_assert(sizeof(headlight::Block) > 0);
struct Subclass770 : headlight::Block {
  headlight::Tensor forward(const headlight::Tensor&, const headlight::AttentionInputs&) override;
};
static_assert(std::derived_from<headlight::Block, headlight::SequenceLayer>);
Type<headlight::Block> use_771(Type<const headlight::TransformerConfig&> a0) { return headlight::Block(a0); }
Type<headlight::Block> use_772(Type<const headlight::TransformerConfig&> a0, Type<headlight::Index> a1) {
  return headlight::Block(a0, std::move(a1));
}
Type<headlight::Tensor> use_773(headlight::Block& self, Type<const headlight::Tensor&> a0,
                                Type<const headlight::AttentionInputs&> a1) {
  return self.forward(a0, a1);
}
Type<headlight::Norm&> use_774(headlight::Block& self) { return self.ln1; }
Type<headlight::SequenceLayer&> use_775(headlight::Block& self) { return self.attn; }
Type<headlight::Norm* const&> use_776(headlight::Block& self) { return self.ln2; }
Type<headlight::Layer* const&> use_777(headlight::Block& self) { return self.mlp; }
Type<std::unique_ptr<Norm>> use_778(Type<const headlight::TransformerConfig&> a0) {
  return headlight::make_norm(a0);
}
}  // namespace headlight::released_nn_block
