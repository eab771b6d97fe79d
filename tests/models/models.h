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
