#include <headlight/nn/feed_forward.h>

namespace headlight::released_nn_feed_forward {
template <class T>
using Type = T;
using headlight::Activation;
using headlight::DType;
using headlight::Error;
using headlight::Index;
using headlight::LinearOptions;
using headlight::Module;
using headlight::Observer;
static_assert(sizeof(headlight::FeedForward) > 0);
struct Subclass863 : headlight::FeedForward {
  headlight::Tensor forward(const headlight::Tensor&) override;
};
static_assert(std::derived_from<headlight::FeedForward, headlight::Layer>);
Type<headlight::FeedForward> use_864(Type<const headlight::TransformerConfig&> a0) {
  return headlight::FeedForward(a0);
}
Type<headlight::Tensor> use_865(headlight::FeedForward& self, Type<const headlight::Tensor&> a0) {
  return self.forward(a0);
}
Type<headlight::Linear* const&> use_866(headlight::FeedForward& self) { return self.gate; }
Type<headlight::Linear&> use_867(headlight::FeedForward& self) { return self.up; }
Type<headlight::Linear&> use_868(headlight::FeedForward& self) { return self.down; }
}  // namespace headlight::released_nn_feed_forward
