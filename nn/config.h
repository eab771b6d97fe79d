#pragma once

#include <headlight/autograd/shape.h>

#include <string>

namespace headlight {

enum class Activation { gelu, gelu_tanh, relu, silu, swiglu };
enum class NormKind { layer, rms };
enum class Positions { learned, sinusoidal, rotary, none };

enum class BlockLayout {
  pre_norm,   // x += attn(ln1(x)); x += mlp(ln2(x))
  post_norm,  // x = ln1(x + attn(x)); x = ln2(x + mlp(x))
  parallel,   // x += attn(ln1(x)) + mlp(ln2(x))
};

// Describes a model, and each of its parts: every module reads the settings that concern it.
// The defaults are the induction toy's.
struct TransformerConfig {
  Index vocab = 64;
  Index context = 64;
  Index layers = 2;
  Index d_model = 64;
  Index heads = 4;
  Index kv_heads = 0;  // 0 for as many as heads; 1 is multi-query
  Index d_head = 0;    // 0 for d_model / heads
  Index d_ff = 256;    // 0 for attention only

  bool causal = true;
  bool tied = false;  // the output matrix is the embedding
  Positions positions = Positions::rotary;
  double rotary_base = 10000;
  Index rotary_dims = 0;  // 0 for the whole head
  Activation activation = Activation::gelu;
  BlockLayout layout = BlockLayout::pre_norm;
  NormKind norm = NormKind::layer;
  double norm_epsilon = 1e-5;
  bool norm_bias = true;  // LayerNorm only
  bool attention_bias = false;
  bool ffn_bias = false;
  double dropout = 0;  // on the embeddings, and on what each layer adds to the residual stream

  double init_std = 0.09;
  double attention_output_init = 1;  // factors on init_std for the projections into the residual stream
  double ffn_output_init = 0.1;

  // Names from nn/registry.h, to use a layer of your own. Empty for the standard one.
  std::string attention;
  std::string feed_forward;
  std::string block;

  Index head_size() const { return d_head > 0 ? d_head : d_model / heads; }
  Index kv_head_count() const { return kv_heads > 0 ? kv_heads : heads; }
  bool has_custom_layers() const { return !attention.empty() || !feed_forward.empty() || !block.empty(); }

  void validate() const;  // throws an InputError that names the setting
  bool operator==(const TransformerConfig&) const = default;
};

}  // namespace headlight
