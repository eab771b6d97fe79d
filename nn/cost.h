// What a model of standard layers costs, by formula: nothing is allocated.
#pragma once

#include <headlight/nn/config.h>

namespace headlight {

struct ModelCost {
  Index parameters = 0;
  Index embedding_parameters = 0;  // tokens, positions and an untied output
  Index attention_parameters_per_layer = 0;
  Index ffn_parameters_per_layer = 0;
  Index kv_cache_values_per_token = 0;

  // Matrix FLOPs at full context, counting only the keys that attention sees. Training takes three
  // times as many.
  double forward_flops_per_token = 0;
  double activation_bytes_per_token = 0;  // an estimate of what an f32 training step holds at its peak
};

// Throws an InputError if the config names a layer or an architecture of your own, which has no formula.
ModelCost model_cost(const TransformerConfig& config);

// For estimates: counts such layers as the standard ones that they replace.
ModelCost stock_model_cost(const TransformerConfig& config);

}  // namespace headlight
