#pragma once

#include <headlight/autograd/shape.h>

#include <concepts>
#include <map>
#include <string>
#include <string_view>
#include <variant>

namespace headlight {

enum class Activation { gelu, gelu_tanh, relu, silu, swiglu };
enum class NormKind { layer, rms, none };
enum class Positions { learned, sinusoidal, rotary, none };

enum class BlockLayout {
  pre_norm,   // x += attn(ln1(x)); x += mlp(ln2(x))
  post_norm,  // x = ln1(x + attn(x)); x = ln2(x + mlp(x))
  parallel,   // x += attn(ln1(x)) + mlp(ln2(x))
};

using SettingValue = std::variant<bool, Index, double, std::string>;

template <class T>
concept SettingType = std::same_as<T, bool> || std::same_as<T, Index> || std::same_as<T, double> ||
    std::same_as<T, std::string>;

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
  std::string architecture;  // a whole model in place of Transformer, for runs and model files

  // Values for the settings that your layers declare. One that is left out has its declared default.
  std::map<std::string, SettingValue, std::less<>> own_settings;

  Index d_value = 0;                  // the width of a head's values; 0 for that of its keys
  Index sliding_window = 0;           // keys that a query sees, its own included; 0 for all
  Index full_layers = 0;              // so many first layers have no window
  bool qk_norm = false;               // an RMS norm on each head's queries and keys, before the rotary turn
  bool learned_sink = false;          // each head has a logit that takes attention and gives no value
  double score_cap = 0;               // scores become cap * tanh(score / cap); 0 for no cap
  bool attention_output_bias = true;  // false keeps attention_bias to queries, keys and values

  // Llama 3's scaling. A rotary frequency that turns fewer than rotary_low_turns times over the original
  // context is divided by rotary_scale, one above rotary_high_turns is kept, and those between are blended.
  double rotary_scale = 1;
  Index rotary_original_context = 8192;
  double rotary_low_turns = 1;
  double rotary_high_turns = 4;

  // A declared setting, as bool, Index, double or std::string: config.setting<Index>("experts").
  template <SettingType T>
  T setting(std::string_view key) const;

  Index head_size() const { return d_head > 0 ? d_head : d_model / heads; }
  Index value_size() const { return d_value > 0 ? d_value : head_size(); }
  Index window_of(Index layer) const { return layer < full_layers ? 0 : sliding_window; }  // 0 for none
  Index kv_head_count() const { return kv_heads > 0 ? kv_heads : heads; }
  bool has_custom_layers() const {
    return !attention.empty() || !feed_forward.empty() || !block.empty() || !architecture.empty();
  }

  void validate() const;  // throws an InputError that names the setting
  bool operator==(const TransformerConfig&) const = default;
};

}  // namespace headlight
