#include <headlight/nn/layers.h>

namespace headlight::released_nn_layers {
template <class T>
using Type = T;
using headlight::DType;
using headlight::Error;
using headlight::Index;
using headlight::Module;
using headlight::Observer;
static_assert(sizeof(headlight::LinearOptions) > 0);
Type<bool&> use_878(headlight::LinearOptions& self) { return self.bias; }
Type<double&> use_879(headlight::LinearOptions& self) { return self.init_std; }
Type<headlight::LinearOptions> use_880(Type<bool> a0, Type<double> a1) {
  return {std::move(a0), std::move(a1)};
}
Type<headlight::LinearOptions> use_881(Type<bool> a0, Type<double> a1) {
  return {.bias = std::move(a0), .init_std = std::move(a1)};
}
static_assert(sizeof(headlight::Linear) > 0);
struct Subclass882 : headlight::Linear {
  headlight::Tensor forward(const headlight::Tensor&) override;
};
static_assert(std::derived_from<headlight::Linear, headlight::Layer>);
Type<headlight::Linear> use_883(Type<headlight::Index> a0, Type<headlight::Index> a1) {
  return headlight::Linear(std::move(a0), std::move(a1));
}
Type<headlight::Linear> use_884(Type<headlight::Index> a0, Type<headlight::Index> a1,
                                Type<const headlight::LinearOptions&> a2) {
  return headlight::Linear(std::move(a0), std::move(a1), a2);
}
Type<headlight::Tensor> use_885(headlight::Linear& self, Type<const headlight::Tensor&> a0) {
  return self.forward(a0);
}
Type<headlight::Tensor&> use_886(headlight::Linear& self) { return self.weight; }
Type<headlight::Tensor&> use_887(headlight::Linear& self) { return self.bias; }
static_assert(sizeof(headlight::Embedding) > 0);
struct Subclass888 : headlight::Embedding {
  headlight::Tensor forward(const headlight::Tensor&) override;
};
static_assert(std::derived_from<headlight::Embedding, headlight::Layer>);
Type<headlight::Embedding> use_889(Type<headlight::Index> a0, Type<headlight::Index> a1) {
  return headlight::Embedding(std::move(a0), std::move(a1));
}
Type<headlight::Embedding> use_890(Type<headlight::Index> a0, Type<headlight::Index> a1, Type<double> a2) {
  return headlight::Embedding(std::move(a0), std::move(a1), std::move(a2));
}
Type<headlight::Tensor> use_891(headlight::Embedding& self, Type<const headlight::Tensor&> a0) {
  return self.forward(a0);
}
Type<headlight::Tensor&> use_892(headlight::Embedding& self) { return self.weight; }
static_assert(sizeof(headlight::Norm) > 0);
static_assert(std::derived_from<headlight::Norm, headlight::Layer>);
Type<headlight::Tensor&> use_893(headlight::Norm& self) { return self.weight; }
Type<headlight::Tensor&> use_894(headlight::Norm& self) { return self.bias; }
Type<const double&> use_895(headlight::Norm& self) { return self.epsilon; }
Type<const bool&> use_896(headlight::Norm& self) { return self.centers; }
static_assert(sizeof(headlight::LayerNorm) > 0);
struct Subclass897 : headlight::LayerNorm {
  headlight::Tensor forward(const headlight::Tensor&) override;
};
static_assert(std::derived_from<headlight::LayerNorm, headlight::Norm>);
Type<headlight::LayerNorm> use_898(Type<headlight::Index> a0) { return headlight::LayerNorm(std::move(a0)); }
Type<headlight::LayerNorm> use_899(Type<headlight::Index> a0, Type<double> a1, Type<bool> a2) {
  return headlight::LayerNorm(std::move(a0), std::move(a1), std::move(a2));
}
Type<headlight::Tensor> use_900(headlight::LayerNorm& self, Type<const headlight::Tensor&> a0) {
  return self.forward(a0);
}
static_assert(sizeof(headlight::RMSNorm) > 0);
struct Subclass901 : headlight::RMSNorm {
  headlight::Tensor forward(const headlight::Tensor&) override;
};
static_assert(std::derived_from<headlight::RMSNorm, headlight::Norm>);
Type<headlight::RMSNorm> use_902(Type<headlight::Index> a0) { return headlight::RMSNorm(std::move(a0)); }
Type<headlight::RMSNorm> use_903(Type<headlight::Index> a0, Type<double> a1) {
  return headlight::RMSNorm(std::move(a0), std::move(a1));
}
Type<headlight::Tensor> use_904(headlight::RMSNorm& self, Type<const headlight::Tensor&> a0) {
  return self.forward(a0);
}
static_assert(sizeof(headlight::Dropout) > 0);
struct Subclass905 : headlight::Dropout {
  headlight::Tensor forward(const headlight::Tensor&) override;
};
static_assert(std::derived_from<headlight::Dropout, headlight::Layer>);
Type<headlight::Dropout> use_906(Type<double> a0) { return headlight::Dropout(std::move(a0)); }
Type<headlight::Tensor> use_907(headlight::Dropout& self, Type<const headlight::Tensor&> a0) {
  return self.forward(a0);
}
}  // namespace headlight::released_nn_layers
