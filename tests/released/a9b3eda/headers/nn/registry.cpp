#include <headlight/nn/registry.h>

namespace headlight::released_nn_registry {
template <class T>
using Type = T;
using headlight::Activation;
using headlight::DType;
using headlight::Error;
using headlight::Index;
using headlight::Module;
using headlight::Observer;
using headlight::register_attention;
using headlight::register_block;
using headlight::register_feed_forward;
Type<std::unique_ptr<SequenceLayer>> use_946(Type<const headlight::TransformerConfig&> a0,
                                             Type<headlight::Index> a1) {
  return headlight::make_attention(a0, std::move(a1));
}
Type<std::unique_ptr<Layer>> use_947(Type<const headlight::TransformerConfig&> a0,
                                     Type<headlight::Index> a1) {
  return headlight::make_feed_forward(a0, std::move(a1));
}
Type<std::unique_ptr<SequenceLayer>> use_948(Type<const headlight::TransformerConfig&> a0,
                                             Type<headlight::Index> a1) {
  return headlight::make_block(a0, std::move(a1));
}
}  // namespace headlight::released_nn_registry
