// Small models that cover the options between them. Every dimension has a different size.
#pragma once

#include <headlight/autograd/ops.h>
#include <headlight/autograd/random.h>
#include <headlight/autograd/tape.h>
#include <headlight/nn/transformer.h>

#include "support/checks.h"

namespace headlight::testing {

constexpr Index batch = 5;
constexpr Index length = 7;

inline TransformerConfig small_config() {
  return {.vocab = 11,
          .context = 9,
          .layers = 2,
          .d_model = 24,
          .heads = 4,
          .d_ff = 20,
          .init_std = 0.2,
          .ffn_output_init = 1};
}

inline std::vector<TransformerConfig> varied_configs() {
  std::vector<TransformerConfig> all(7, small_config());
  all[1].positions = Positions::learned;
  all[1].tied = all[1].attention_bias = all[1].ffn_bias = true;
  all[1].activation = Activation::gelu_tanh;
  all[2].kv_heads = 2;
  all[2].d_head = 10;
  all[2].rotary_dims = 4;
  all[2].norm = NormKind::rms;
  all[2].activation = Activation::swiglu;
  all[2].layout = BlockLayout::parallel;
  all[3].kv_heads = 1;
  all[3].positions = Positions::sinusoidal;
  all[3].layout = BlockLayout::post_norm;
  all[3].activation = Activation::silu;
  all[3].norm_bias = false;
  all[4].positions = Positions::none;
  all[4].d_ff = 0;
  all[5].kv_heads = 2;
  all[5].sliding_window = 3;
  all[5].full_layers = 1;
  all[5].qk_norm = all[5].learned_sink = all[5].attention_bias = true;
  all[5].attention_output_bias = false;
  all[5].rotary_scale = 8;
  all[5].rotary_original_context = 16;
  all[6].d_value = 13;
  all[6].sliding_window = 2;
  all[6].score_cap = 1.5;
  all[6].norm = NormKind::none;
  return all;
}

inline Tensor some_tokens(std::uint64_t seed = 1) {
  const RandomScope stream(seed);
  return randint({batch, length}, small_config().vocab);
}

// The logits, then every parameter's gradient, as one vector.
inline Tensor logits_and_gradients(Transformer& model, const Tensor& tokens = some_tokens()) {
  model.zero_grad();
  Tape tape;
  const Tensor logits = model(tokens);
  tape.backward(cross_entropy(logits, tokens));
  std::vector<Tensor> parts{reshape(logits, {-1})};
  for (const Tensor& parameter : model.parameters()) parts.push_back(reshape(parameter.grad(), {-1}));
  return concat(parts, 0);
}

}  // namespace headlight::testing
