#include <headlight/nn/cost.h>

namespace headlight::released_nn_cost {
template <class T>
using Type = T;
using headlight::Activation;
using headlight::Index;
static_assert(sizeof(headlight::ModelCost) > 0);
Type<headlight::Index&> use_853(headlight::ModelCost& self) { return self.parameters; }
Type<headlight::Index&> use_854(headlight::ModelCost& self) { return self.embedding_parameters; }
Type<headlight::Index&> use_855(headlight::ModelCost& self) { return self.attention_parameters_per_layer; }
Type<headlight::Index&> use_856(headlight::ModelCost& self) { return self.ffn_parameters_per_layer; }
Type<headlight::Index&> use_857(headlight::ModelCost& self) { return self.kv_cache_values_per_token; }
Type<double&> use_858(headlight::ModelCost& self) { return self.forward_flops_per_token; }
Type<double&> use_859(headlight::ModelCost& self) { return self.activation_bytes_per_token; }
Type<headlight::ModelCost> use_860(Type<headlight::Index> a0, Type<headlight::Index> a1,
                                   Type<headlight::Index> a2, Type<headlight::Index> a3,
                                   Type<headlight::Index> a4, Type<double> a5, Type<double> a6) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3),
          std::move(a4), std::move(a5), std::move(a6)};
}
Type<headlight::ModelCost> use_861(Type<headlight::Index> a0, Type<headlight::Index> a1,
                                   Type<headlight::Index> a2, Type<headlight::Index> a3,
                                   Type<headlight::Index> a4, Type<double> a5, Type<double> a6) {
  return {.parameters = std::move(a0),
          .embedding_parameters = std::move(a1),
          .attention_parameters_per_layer = std::move(a2),
          .ffn_parameters_per_layer = std::move(a3),
          .kv_cache_values_per_token = std::move(a4),
          .forward_flops_per_token = std::move(a5),
          .activation_bytes_per_token = std::move(a6)};
}
Type<headlight::ModelCost> use_862(Type<const headlight::TransformerConfig&> a0) {
  return headlight::model_cost(a0);
}
}  // namespace headlight::released_nn_cost
