#include <headlight/autograd/error.h>
#include <headlight/nn/cost.h>

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace headlight {
namespace {

// How many keys the average query sees at full context, summed over the layers.
double keys_seen(const TransformerConfig& config) {
  const auto context = static_cast<double>(config.context);
  double total = 0;
  for (Index layer = 0; layer < config.layers; ++layer) {
    const Index window = config.window_of(layer);
    const double reach = window > 0 ? std::min(static_cast<double>(window), context) : context;
    total += config.causal ? reach - reach * reach / (2 * context) : context;
  }
  return total;
}

}  // namespace

ModelCost model_cost(const TransformerConfig& config) {
  for (const auto& [setting, name] :
       {std::pair("architecture", &config.architecture), std::pair("block", &config.block),
        std::pair("attention", &config.attention), std::pair("feed_forward", &config.feed_forward)}) {
    if (name->empty()) continue;
    throw InputError(
        fmt::format("the size of the custom layer {} has no formula; in a program that registers it, use "
                    "parameter_count()",
                    *name),
        setting);
  }
  return stock_model_cost(config);
}

ModelCost stock_model_cost(const TransformerConfig& config) {
  config.validate();
  const Index d = config.d_model;
  const Index query_width = config.heads * config.head_size();
  const Index key_width = config.kv_head_count() * config.head_size();
  const Index value_width = config.kv_head_count() * config.value_size();
  const Index mixed_width = config.heads * config.value_size();
  const Index packed_width = query_width + key_width + value_width;
  const bool has_ffn = config.d_ff > 0;
  const bool has_norms = config.norm != NormKind::none;
  const Index ffn_inputs = config.activation == Activation::swiglu ? 2 : 1;
  const Index attention_weights = d * (packed_width + mixed_width);
  const Index attention_biases =
      config.attention_bias ? packed_width + (config.attention_output_bias ? d : 0) : 0;
  const Index ffn_weights = (ffn_inputs + 1) * d * config.d_ff;
  const Index norm = (has_norms ? d : 0) + (config.norm == NormKind::layer && config.norm_bias ? d : 0);

  ModelCost cost;
  cost.attention_parameters_per_layer = attention_weights + attention_biases +
                                        (config.qk_norm ? 2 * config.head_size() : 0) +
                                        (config.learned_sink ? config.heads : 0);
  cost.ffn_parameters_per_layer =
      ffn_weights + (config.ffn_bias && has_ffn ? ffn_inputs * config.d_ff + d : 0);
  cost.embedding_parameters = (config.tied ? 1 : 2) * config.vocab * d +
                              (config.positions == Positions::learned ? config.context * d : 0);
  const Index block =
      cost.attention_parameters_per_layer + cost.ffn_parameters_per_layer + (has_ffn ? 2 : 1) * norm;
  cost.parameters = cost.embedding_parameters + config.layers * block + norm;
  cost.kv_cache_values_per_token = config.layers * (key_width + value_width);

  // A weight costs one multiply-add for each token. So does each feature of each visible key and value.
  const Index weights = config.layers * (attention_weights + ffn_weights) + d * config.vocab;
  cost.forward_flops_per_token =
      2 * (static_cast<double>(weights) + keys_seen(config) * static_cast<double>(query_width + mixed_width));

  // What the tape keeps of each block; then the logits with their gradient, and the gradients in flight.
  const Index turned = config.positions == Positions::rotary ? query_width + key_width : 0;
  const Index normed =
      config.qk_norm ? 2 * (query_width + key_width) : 0;  // a contiguous copy, and the result
  const Index per_sublayer = (2 + (has_norms ? 1 : 0) + (config.dropout > 0 ? 1 : 0)) * d;
  const Index kept = per_sublayer + packed_width + mixed_width + turned + normed +
                     (has_ffn ? per_sublayer + 2 * ffn_inputs * config.d_ff : 0);
  cost.activation_bytes_per_token =
      4 * static_cast<double>(config.layers * kept + 2 * config.vocab + 5 * d + config.d_ff);
  return cost;
}

}  // namespace headlight
