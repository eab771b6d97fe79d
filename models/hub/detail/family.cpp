#include <headlight/models/hub/detail/family.h>

#include <fmt/format.h>

namespace headlight::detail {
namespace {

void link_gpt2(HubSettings& file, TransformerConfig& config) {
  file.link("vocab_size", config.vocab, 50257);
  file.link(file.or_alias("n_positions", "max_position_embeddings"), config.context, 1024);
  file.link(file.or_alias("n_layer", "num_hidden_layers"), config.layers, 12);
  file.link(file.or_alias("n_embd", "hidden_size"), config.d_model, 768);
  file.link(file.or_alias("n_head", "num_attention_heads"), config.heads, 12);
  file.link("n_inner", config.d_ff, 4 * config.d_model);
  file.link("activation_function", config.activation, Activation::gelu_tanh);
  file.link("layer_norm_epsilon", config.norm_epsilon, 1e-5);
  file.link("tie_word_embeddings", config.tied, true);
  file.link("resid_pdrop", config.dropout, 0.1);
  file.add("embd_pdrop", fmt::format("{}", config.dropout));
  file.add("attn_pdrop", "0.0");
  file.require("scale_attn_weights", true);
  file.require("scale_attn_by_inverse_layer_idx", false);
  file.require("add_cross_attention", false);

  config.kv_heads = config.d_head = 0;
  config.positions = Positions::learned;
  config.attention_bias = config.ffn_bias = true;
}

// What the families that descend from Llama have for a missing key, where they differ.
struct LlamaDefaults {
  Index vocab = 32000;
  Index context = 2048;
  Index d_ff = 11008;
  Index kv_heads = 0;  // 0 if it follows from the other sizes
  Index d_head = 0;
};

void link_like_llama(HubSettings& file, TransformerConfig& config, const LlamaDefaults& defaults) {
  file.link("vocab_size", config.vocab, defaults.vocab);
  file.link("max_position_embeddings", config.context, defaults.context);
  file.link("num_hidden_layers", config.layers, 32);
  file.link("hidden_size", config.d_model, 4096);
  file.link("num_attention_heads", config.heads, 32);
  const bool ungrouped = defaults.kv_heads == 0 || file.is_null("num_key_value_heads");
  file.link("num_key_value_heads", config.kv_heads, ungrouped ? config.heads : defaults.kv_heads);
  file.link("head_dim", config.d_head, defaults.d_head > 0 ? defaults.d_head : config.d_model / config.heads);
  file.link("intermediate_size", config.d_ff, defaults.d_ff);
  file.link("rms_norm_eps", config.norm_epsilon, 1e-6);
  file.link("tie_word_embeddings", config.tied, false);
  file.link_rotary("rope_theta", "rope_theta", config.rotary_base, 10000);
  file.link_rotary_scaling(config);
  file.require_rotary("partial_rotary_factor", 1);
  file.require("rope_interleaved", false);

  Activation gate = Activation::silu;
  file.link("hidden_act", gate, Activation::silu);
  if (gate != Activation::silu)
    file.refuse("hidden_act", "Headlight supports only \"silu\" in a gated layer");

  config.activation = Activation::swiglu;
  config.norm = NormKind::rms;
}

void link_llama(HubSettings& file, TransformerConfig& config) {
  link_like_llama(file, config, {});
  file.link("attention_bias", config.attention_bias, false);
  file.link("mlp_bias", config.ffn_bias, false);
}

void link_mistral(HubSettings& file, TransformerConfig& config) {
  link_like_llama(file, config, {.context = 131072, .d_ff = 14336, .kv_heads = 8});
  file.link_or_null("sliding_window", config.sliding_window, 4096);
  // With this key transformers opens the folder as another family, Ministral, so we never write it.
  if (file.has("layer_types")) file.link_layer_types(config);
}

void link_like_qwen(HubSettings& file, TransformerConfig& config, Index default_d_head) {
  link_like_llama(
      file, config,
      {.vocab = 151936, .context = 32768, .d_ff = 22016, .kv_heads = 32, .d_head = default_d_head});
  bool slides = config.sliding_window > 0;
  file.link("use_sliding_window", slides, false);
  if (slides) {
    file.link_or_null("sliding_window", config.sliding_window, 4096);
    file.link_count("max_window_layers", config.full_layers, 28);
  }
  file.link_layer_types(config);
}

void link_qwen2(HubSettings& file, TransformerConfig& config) {
  link_like_qwen(file, config, 0);
  config.attention_bias = true;
  config.attention_output_bias = false;
}

void link_qwen3(HubSettings& file, TransformerConfig& config) {
  link_like_qwen(file, config, 128);
  file.link("attention_bias", config.attention_bias, false);
  config.qk_norm = true;
}

void link_gpt_neox(HubSettings& file, TransformerConfig& config) {
  file.link("vocab_size", config.vocab, 50432);
  file.link("max_position_embeddings", config.context, 2048);
  file.link("num_hidden_layers", config.layers, 44);
  file.link("hidden_size", config.d_model, 6144);
  file.link("num_attention_heads", config.heads, 64);
  file.link("intermediate_size", config.d_ff, 24576);
  file.link("hidden_act", config.activation, Activation::gelu);
  file.link("layer_norm_eps", config.norm_epsilon, 1e-5);
  file.link("attention_bias", config.attention_bias, true);
  file.link("tie_word_embeddings", config.tied, false);
  file.link("hidden_dropout", config.dropout, 0);
  file.link_rotary("rope_theta", "rotary_emb_base", config.rotary_base, 10000);
  const Index head_size = config.d_model / config.heads;
  file.link_rotary_dims("partial_rotary_factor", "rotary_pct", config.rotary_dims, head_size, 0.25);
  Index rotary_head = head_size;  // transformers takes the share of this
  file.link("head_dim", rotary_head, head_size);
  if (rotary_head != head_size) file.refuse("head_dim", "it must be hidden_size / num_attention_heads");
  file.link_rotary_scaling(config);

  bool parallel = config.layout == BlockLayout::parallel;
  file.link("use_parallel_residual", parallel, true);
  config.layout = parallel ? BlockLayout::parallel : BlockLayout::pre_norm;

  config.kv_heads = config.d_head = 0;
  config.ffn_bias = true;
}

std::vector<ModuleName> llama_modules(std::initializer_list<ModuleName> more = {}) {
  std::vector<ModuleName> modules = {{"embed", "embed_tokens"},
                                     {"blocks.#.ln1", "layers.#.input_layernorm"},
                                     {"blocks.#.attn.qkv", "layers.#.self_attn.q_proj", Stored::queries},
                                     {"blocks.#.attn.qkv", "layers.#.self_attn.k_proj", Stored::keys},
                                     {"blocks.#.attn.qkv", "layers.#.self_attn.v_proj", Stored::values},
                                     {"blocks.#.attn.out", "layers.#.self_attn.o_proj"},
                                     {"blocks.#.ln2", "layers.#.post_attention_layernorm"},
                                     {"blocks.#.mlp.gate", "layers.#.mlp.gate_proj"},
                                     {"blocks.#.mlp.up", "layers.#.mlp.up_proj"},
                                     {"blocks.#.mlp.down", "layers.#.mlp.down_proj"},
                                     {"ln_final", "norm"},
                                     {"unembed", "lm_head"}};
  modules.insert(modules.end(), more);
  return modules;
}

}  // namespace

const std::vector<Family>& families() {
  static const std::vector<Family> all = {
      {.name = "GPT-2",
       .model_type = "gpt2",
       .python_class = "GPT2LMHeadModel",
       .link = link_gpt2,
       .bos = 50256,
       .eos = 50256,
       .prefix = "transformer.",
       .modules = {{"embed", "wte"},
                   {"pos_embed", "wpe"},
                   {"blocks.#.ln1", "h.#.ln_1"},
                   {"blocks.#.attn.qkv", "h.#.attn.c_attn", Stored::transposed},
                   {"blocks.#.attn.out", "h.#.attn.c_proj", Stored::transposed},
                   {"blocks.#.ln2", "h.#.ln_2"},
                   {"blocks.#.mlp.up", "h.#.mlp.c_fc", Stored::transposed},
                   {"blocks.#.mlp.down", "h.#.mlp.c_proj", Stored::transposed},
                   {"ln_final", "ln_f"},
                   {"unembed", "lm_head"}},
       .buffers = {".attn.bias", ".attn.masked_bias"}},
      {.name = "Llama",
       .model_type = "llama",
       .python_class = "LlamaForCausalLM",
       .link = link_llama,
       .bos = 1,
       .eos = 2,
       .prefix = "model.",
       .modules = llama_modules(),
       .buffers = {".inv_freq"}},
      {.name = "GPT-NeoX",
       .model_type = "gpt_neox",
       .python_class = "GPTNeoXForCausalLM",
       .link = link_gpt_neox,
       .bos = 0,
       .eos = 2,
       .prefix = "gpt_neox.",
       .modules = {{"embed", "embed_in"},
                   {"blocks.#.ln1", "layers.#.input_layernorm"},
                   {"blocks.#.attn.qkv", "layers.#.attention.query_key_value", Stored::head_by_head},
                   {"blocks.#.attn.out", "layers.#.attention.dense"},
                   {"blocks.#.ln2", "layers.#.post_attention_layernorm"},
                   {"blocks.#.mlp.up", "layers.#.mlp.dense_h_to_4h"},
                   {"blocks.#.mlp.down", "layers.#.mlp.dense_4h_to_h"},
                   {"ln_final", "final_layer_norm"},
                   {"unembed", "embed_out"}},
       .buffers = {".attention.bias", ".attention.masked_bias", ".inv_freq"}},
      {.name = "Mistral",
       .model_type = "mistral",
       .python_class = "MistralForCausalLM",
       .link = link_mistral,
       .heads_divide_width = false,
       .bos = 1,
       .eos = 2,
       .prefix = "model.",
       .modules = llama_modules(),
       .buffers = {".inv_freq"}},
      {.name = "Qwen2",
       .model_type = "qwen2",
       .python_class = "Qwen2ForCausalLM",
       .link = link_qwen2,
       .heads_divide_width = false,
       .prefix = "model.",
       .modules = llama_modules(),
       .buffers = {".inv_freq"}},
      {.name = "Qwen3",
       .model_type = "qwen3",
       .python_class = "Qwen3ForCausalLM",
       .link = link_qwen3,
       .heads_divide_width = false,
       .prefix = "model.",
       .modules = llama_modules({{"blocks.#.attn.q_norm", "layers.#.self_attn.q_norm"},
                                 {"blocks.#.attn.k_norm", "layers.#.self_attn.k_norm"}}),
       .buffers = {".inv_freq"}}};
  return all;
}

void link_config(const Family& family, HubSettings& file, TransformerConfig& config) {
  file.add("model_type", "\"" + std::string(family.model_type) + "\"");
  file.add("architectures", "[\"" + std::string(family.python_class) + "\"]");
  file.add("dtype", "\"float32\"");
  file.require_absent("quantization_config");
  file.require_absent("per_layer_config");
  file.require("is_causal", true);

  // A file spells out the sizes for which we write 0.
  config.kv_heads = config.kv_head_count();
  config.d_head = config.head_size();
  family.link(file, config);
  config = simplified(config);
}

TransformerConfig simplified(TransformerConfig config) {
  if (config.kv_heads == config.heads) config.kv_heads = 0;
  if (config.d_head * config.heads == config.d_model) config.d_head = 0;
  if (config.d_value == config.head_size()) config.d_value = 0;
  if (config.rotary_dims == config.head_size()) config.rotary_dims = 0;

  const TransformerConfig defaults;
  if (config.positions != Positions::rotary) {
    config.rotary_base = defaults.rotary_base;
    config.rotary_dims = defaults.rotary_dims;
    config.rotary_scale = defaults.rotary_scale;
  }
  if (config.rotary_scale == 1) {
    config.rotary_original_context = defaults.rotary_original_context;
    config.rotary_low_turns = defaults.rotary_low_turns;
    config.rotary_high_turns = defaults.rotary_high_turns;
  }
  if (config.sliding_window == 0 || config.full_layers >= config.layers)
    config.sliding_window = config.full_layers = 0;
  if (!config.attention_bias) config.attention_output_bias = defaults.attention_output_bias;
  if (config.norm != NormKind::layer) config.norm_bias = defaults.norm_bias;
  return config;
}

}  // namespace headlight::detail
