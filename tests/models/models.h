// Small models in which every dimension has its own size and every parameter matters.
#pragma once

#include <headlight/autograd/ops.h>
#include <headlight/autograd/random.h>
#include <headlight/models/model_file.h>

namespace headlight::testing {

inline TransformerConfig neox_config() {
  return {.vocab = 37,
          .context = 19,
          .layers = 2,
          .d_model = 24,
          .heads = 3,
          .d_ff = 20,
          .rotary_base = 300,
          .rotary_dims = 4,
          .layout = BlockLayout::parallel,
          .attention_bias = true,
          .ffn_bias = true};
}

inline TransformerConfig gpt2_config() {
  return {.vocab = 37,
          .context = 19,
          .layers = 2,
          .d_model = 24,
          .heads = 3,
          .d_ff = 20,
          .tied = true,
          .positions = Positions::learned,
          .activation = Activation::gelu_tanh,
          .norm_epsilon = 1e-3,
          .attention_bias = true,
          .ffn_bias = true,
          .dropout = 0.25};
}

inline TransformerConfig llama_config() {
  return {.vocab = 37,
          .context = 19,
          .layers = 2,
          .d_model = 24,
          .heads = 4,
          .kv_heads = 2,
          .d_head = 10,
          .d_ff = 28,
          .rotary_base = 500,
          .activation = Activation::swiglu,
          .norm = NormKind::rms};
}

inline TransformerConfig scaled_llama_config() {
  TransformerConfig config = llama_config();
  config.rotary_scale = 6;
  config.rotary_original_context = 12;
  config.rotary_low_turns = 0.25;
  config.rotary_high_turns = 1.5;
  return config;
}

inline TransformerConfig mistral_config() {
  TransformerConfig config = llama_config();
  config.sliding_window = 5;
  return config;
}

inline TransformerConfig qwen2_config() {
  TransformerConfig config = llama_config();
  config.attention_bias = true;
  config.attention_output_bias = false;
  return config;
}

inline TransformerConfig qwen3_config() {
  TransformerConfig config = mistral_config();
  config.full_layers = 1;
  config.qk_norm = true;
  return config;
}

inline LoadedModel random_model(const TransformerConfig& config) {
  LoadedModel model{.transformer = std::make_unique<Transformer>(config)};
  const RandomScope random(1);
  for (Tensor& parameter : model.transformer->parameters()) {
    parameter.assign(detach(parameter) + randn(parameter.shape()) * 0.3);
  }
  model.transformer->eval();
  return model;
}

}  // namespace headlight::testing
