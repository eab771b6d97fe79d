#include <headlight/nn/cost.h>

namespace headlight {

ModelCost model_cost(const TransformerConfig& config) {
  config.validate();
  const Index d = config.d_model;
  const Index query_width = config.heads * config.head_size();
  const Index kv_width = 2 * config.kv_head_count() * config.head_size();
  const bool has_ffn = config.d_ff > 0;
  const Index ffn_inputs = config.activation == Activation::swiglu ? 2 : 1;
  const Index attention_weights = d * (2 * query_width + kv_width);
  const Index ffn_weights = (ffn_inputs + 1) * d * config.d_ff;
  const Index norm = config.norm == NormKind::layer && config.norm_bias ? 2 * d : d;

  ModelCost cost;
  cost.attention_parameters_per_layer =
      attention_weights + (config.attention_bias ? query_width + kv_width + d : 0);
  cost.ffn_parameters_per_layer =
      ffn_weights + (config.ffn_bias && has_ffn ? ffn_inputs * config.d_ff + d : 0);
  cost.embedding_parameters = (config.tied ? 1 : 2) * config.vocab * d +
                              (config.positions == Positions::learned ? config.context * d : 0);
  const Index block =
      cost.attention_parameters_per_layer + cost.ffn_parameters_per_layer + (has_ffn ? 2 : 1) * norm;
  cost.parameters = cost.embedding_parameters + config.layers * block + norm;
  cost.kv_cache_values_per_token = config.layers * kv_width;

  // A weight costs one multiply-add for each token. So does each feature of each visible key and value.
  const Index mixing = (config.causal ? 1 : 2) * config.context * query_width;
  cost.forward_flops_per_token =
      2 * static_cast<double>(config.layers * (attention_weights + ffn_weights + mixing) + d * config.vocab);

  // What the tape keeps of each block; then the logits with their gradient, and the gradients in flight.
  const Index turned = config.positions == Positions::rotary ? query_width + kv_width / 2 : 0;
  const Index per_sublayer = config.dropout > 0 ? 4 * d : 3 * d;
  const Index kept = per_sublayer + 2 * query_width + kv_width + turned +
                     (has_ffn ? per_sublayer + 2 * ffn_inputs * config.d_ff : 0);
  cost.activation_bytes_per_token =
      4 * static_cast<double>(config.layers * kept + 2 * config.vocab + 5 * d + config.d_ff);
  return cost;
}

}  // namespace headlight
