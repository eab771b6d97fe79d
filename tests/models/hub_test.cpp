#include <headlight/autograd/host.h>
#include <headlight/data/files.h>
#include <headlight/data/safetensors.h>
#include <headlight/models/hub/hub.h>
#include <headlight/models/settings.h>
#include <headlight/nn/registry.h>

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

#include <map>

#include "models.h"
#include "support/checks.h"

using namespace headlight;
using namespace headlight::testing;
namespace fs = std::filesystem;

namespace {

Tensor logits_of(const LoadedModel& model) { return (*model.transformer)(reshape(arange(18), {2, 9})); }

// An exported model, to be changed and opened again.
struct Exported {
  explicit Exported(const TransformerConfig& config) : model(random_model(config)) {
    family = export_hub_model(folder.path(), model);
    const SafetensorsReader reader(folder.path());
    for (const std::string& name : reader.names()) tensors[name] = reader.read(name);
  }

  void patch_config(const std::string& patch) const {
    auto config = nlohmann::json::parse(read_file(folder / "config.json"));
    config.merge_patch(nlohmann::json::parse(patch));
    write_file(folder / "config.json", config.dump());
  }

  void save_tensors() const {
    std::vector<NamedTensor> list;
    list.reserve(tensors.size());
    for (const auto& [name, tensor] : tensors) list.push_back({name, tensor});
    write_safetensors(folder / "model.safetensors", list);
  }

  void rename(const std::string& from, const std::string& to) {
    tensors[to] = tensors.at(from);
    tensors.erase(from);
  }

  LoadedModel load() const { return load_hub_model(folder.path()); }
  bool loads_unchanged() const { return same_bits(logits_of(load()), logits_of(model)); }

  void check_refused(const char* file, const char* cause) const {
    CHECK_THROWS_WITH_AS(load(), doctest::Contains(file), InputError);
    CHECK_THROWS_WITH_AS(load(), doctest::Contains(cause), InputError);
  }

  ScratchFolder folder;
  LoadedModel model;
  std::string family;
  std::map<std::string, Tensor> tensors;
};

TransformerConfig with_settings(const TransformerConfig& model, const std::vector<SettingChange>& changes) {
  RunConfig config{.model = model};
  apply_changes(config, changes);
  return config.model;
}

TransformerConfig read_written_config(const std::string& type, const std::string& settings) {
  const ScratchFolder folder;
  write_file(folder / "config.json", R"({"model_type": ")" + type + "\", " + settings + "}");
  return read_hub_config(folder.path());
}

std::string export_warnings(const LoadedModel& model) {
  std::string warnings;
  const HostScope host({.message = [&](const Message& message) { warnings += message.text; }});
  const ScratchFolder folder;
  export_hub_model(folder.path(), model);
  return warnings;
}

}  // namespace

TEST_CASE("each family gives back the settings and the bits that went in") {
  TransformerConfig biased_llama = llama_config();
  biased_llama.tied = biased_llama.attention_bias = biased_llama.ffn_bias = true;
  const std::pair<TransformerConfig, std::string> cases[] = {
      {gpt2_config(), "GPT-2"},
      {llama_config(), "Llama"},
      {biased_llama, "Llama"},
      {scaled_llama_config(), "Llama"},
      {neox_config(), "GPT-NeoX"},
      {with_settings(neox_config(), {{"rotary_scale", "3"}}), "GPT-NeoX"},
      {mistral_config(), "Mistral"},
      {with_settings(llama_config(), {{"d_model", "22"}}), "Mistral"},
      {qwen2_config(), "Qwen2"},
      {with_settings(qwen2_config(), {{"sliding_window", "3"}}), "Qwen2"},
      {qwen3_config(), "Qwen3"},
      {with_settings(scaled_llama_config(), {{"qk_norm", "true"}, {"attention_bias", "true"}}), "Qwen3"}};
  for (const auto& [config, family] : cases) {
    const Exported exported(config);
    CHECK(exported.family == family);
    CHECK(read_hub_config(exported.folder.path()) == config);
    CHECK(exported.loads_unchanged());
    CHECK_FALSE(exported.load().transformer->training());
  }
}

TEST_CASE("every count of rotary features survives being stored as a share") {
  for (Index dims = 2; dims < 94; dims += 2) {
    const Exported exported(
        {.vocab = 2, .layers = 1, .d_model = 94, .heads = 1, .d_ff = 1, .rotary_dims = dims});
    CHECK(read_hub_config(exported.folder.path()).rotary_dims == dims);
  }
}

TEST_CASE("tensors are stored as transformers has them") {
  const auto row = [](const Exported& exported, const char* name, Index index) {
    return select(exported.model.transformer->parameter(name), 0, index);
  };
  const char* qkv = "blocks.1.attn.qkv.weight";
  const Exported gpt2(gpt2_config());
  CHECK(same_bits(select(gpt2.tensors.at("transformer.h.1.attn.c_proj.weight"), 1, 5),
                  row(gpt2, "blocks.1.attn.out.weight", 5)));
  CHECK_FALSE(gpt2.tensors.contains("lm_head.weight"));
  const Exported llama(llama_config());  // 40 rows of queries, then 20 of keys
  CHECK(same_bits(select(llama.tensors.at("model.layers.1.self_attn.v_proj.weight"), 0, 3),
                  row(llama, qkv, 63)));
  const Exported neox(
      neox_config());  // the third head's first key is row 2 * 24 + 8 there, and 24 + 2 * 8 here
  CHECK(same_bits(select(neox.tensors.at("gpt_neox.layers.1.attention.query_key_value.weight"), 0, 56),
                  row(neox, qkv, 40)));
}

TEST_CASE("the presets export with zeros for the biases that they lack, and with their tokenizer") {
  for (const auto& [name, family] : {std::pair{"induction", "GPT-NeoX"}, {"char", "GPT-2"}}) {
    TransformerConfig config = preset(name).model;
    config.vocab = 64;
    LoadedModel model = random_model(config);
    model.tokenizer = Tokenizer::characters("naïve\n");
    model.bos = 0;
    model.eos = {3, 4};
    const ScratchFolder folder;
    CHECK(export_hub_model(folder / "a b/é", model) == family);
    const LoadedModel loaded = load_hub_model(folder / "a b/é");
    CHECK(relative_error(logits_of(loaded), logits_of(model)) < 1e-4);
    CHECK(loaded.require_tokenizer().encode("vïa\n") == model.tokenizer->encode("vïa\n"));
    CHECK(loaded.bos == model.bos);
    CHECK(loaded.eos == model.eos);
  }
}

TEST_CASE("an attention-only model exports with a feed-forward layer of zeros") {
  for (const TransformerConfig& config :
       {gpt2_config(), llama_config(), neox_config(), qwen3_config(),
        with_settings(mistral_config(), {{"layout", "parallel"}, {"ffn_bias", "true"}})}) {
    const Exported exported(with_settings(config, {{"d_ff", "0"}}));
    CHECK(relative_error(logits_of(exported.load()), logits_of(exported.model)) < 1e-5);
  }
}

TEST_CASE("whatever setting is changed, an export computes the same or is refused by that setting's name") {
  const std::vector<SettingChange> changes = {{"d_value", "6"},
                                              {"sliding_window", "3"},
                                              {"full_layers", "1"},
                                              {"full_layers", "2"},
                                              {"qk_norm", "true"},
                                              {"learned_sink", "true"},
                                              {"score_cap", "0.5"},
                                              {"attention_bias", "true"},
                                              {"attention_output_bias", "false"},
                                              {"ffn_bias", "true"},
                                              {"norm", "none"},
                                              {"norm_bias", "false"},
                                              {"rotary_scale", "9"},
                                              {"rotary_dims", "2"},
                                              {"rotary_original_context", "7"},
                                              {"rotary_low_turns", "0.5"},
                                              {"rotary_low_turns", "0"},
                                              {"rotary_high_turns", "2"}};
  for (const TransformerConfig& base : {gpt2_config(), neox_config(), scaled_llama_config(), mistral_config(),
                                        qwen2_config(), qwen3_config()}) {
    for (const SettingChange& change : changes) {
      INFO(change.key);
      const LoadedModel model = random_model(with_settings(base, {change}));
      const ScratchFolder folder;
      try {
        export_hub_model(folder.path(), model);
      } catch (const InputError& error) {
        CHECK(error.what() == doctest::Contains((change.key + " = " + change.value).c_str()));
        continue;
      }
      CHECK(relative_error(logits_of(load_hub_model(folder.path())), logits_of(model)) < 1e-5);
    }
  }
}

TEST_CASE("an export of another class is refused, or warns of what it leaves out") {
  const ScratchFolder folder;
  struct Echo : SequenceLayer {
    Tensor forward(const Tensor& tokens, const AttentionInputs& /*inputs*/) override { return tokens; }
  };
  const LoadedModel own{.own = std::make_unique<Echo>(), .own_config = {.architecture = "echo"}};
  CHECK_THROWS_WITH_AS(export_hub_model(folder / "out", own), doctest::Contains("architecture \"echo\""),
                       InputError);
  register_feed_forward("unchanged", [](const Tensor& x) { return x; });
  CHECK_THROWS_WITH_AS(export_hub_model(folder / "out", random_model({.feed_forward = "unchanged"})),
                       doctest::Contains("feed_forward = unchanged"), InputError);
  CHECK(fs::is_empty(folder.path()));

  struct Derived : Transformer {
    using Transformer::Transformer;
  };
  CHECK(export_warnings({.transformer = std::make_unique<Derived>(llama_config())}).find("derives from") !=
        std::string::npos);
  CHECK(export_warnings(random_model(llama_config())).empty());
}

TEST_CASE("a Qwen2 export warns if AutoTokenizer would split its text differently") {
  LoadedModel model = random_model(with_settings(qwen2_config(), {{"vocab", "256"}}));
  model.tokenizer = Tokenizer::bytes();
  CHECK(export_warnings(model).find("PreTrainedTokenizerFast") != std::string::npos);

  const ScratchFolder folder;
  export_hub_model(folder.path(), random_model(model.config()));
  write_file(folder / "vocab.json", R"({"1": 0, "2": 1, "12": 2})");
  write_file(folder / "merges.txt", "1 2\n");
  const LoadedModel qwen = load_hub_model(folder.path());
  CHECK(qwen.require_tokenizer().encode("12") == std::vector<Token>{0, 1});  // Qwen2 keeps digits apart
  CHECK(export_warnings(qwen).empty());
}

TEST_CASE("an export names the setting that does not fit, and writes nothing") {
  const std::pair<TransformerConfig, const char*> cases[] = {
      {{.kv_heads = 2}, "GPT-NeoX cannot have kv_heads = 2"},
      {{.d_head = 6}, "GPT-NeoX cannot have d_head = 6"},
      {{.heads = 3, .d_head = 6}, "GPT-NeoX cannot have heads = 3, which does not divide d_model = 64"},
      {{.heads = 70, .d_head = 2}, "heads = 70"},
      {{.heads = 64, .positions = Positions::none}, "writes has positions = none"},
      {{.causal = false}, "writes has causal = false"},
      {{.positions = Positions::sinusoidal}, "writes has positions = sinusoidal"},
      {{.activation = Activation::swiglu}, "Llama cannot have norm = layer;"},
      {{.layout = BlockLayout::post_norm}, "writes has layout = post_norm"},
      {{.d_ff = 0, .layout = BlockLayout::post_norm}, "writes has layout = post_norm"},
      {{.rotary_dims = 4, .activation = Activation::swiglu, .norm = NormKind::rms},
       "Llama cannot have rotary_dims = 4;"},
      {{.d_value = 6}, "writes has d_value = 6"},
      {{.learned_sink = true, .score_cap = 30}, "writes has learned_sink = true, score_cap = 30"},
      {{.sliding_window = 4}, "GPT-NeoX cannot have sliding_window = 4"}};
  const ScratchFolder folder;
  for (const auto& misfit : cases) {
    CHECK_THROWS_WITH_AS(export_hub_model(folder / "out", random_model(misfit.first)),
                         doctest::Contains(misfit.second), InputError);
  }
  CHECK(fs::is_empty(folder.path()));
}

TEST_CASE("an export never overwrites") {
  const Exported exported(neox_config());
  for (const fs::path& taken : {exported.folder.path(), exported.folder / "config.json"}) {
    CHECK_THROWS_WITH_AS(export_hub_model(taken, random_model(gpt2_config())),
                         doctest::Contains("already exists"), InputError);
  }
  CHECK(exported.loads_unchanged());
}

TEST_CASE("the forms that files take in the wild load alike") {
  Exported gpt2(gpt2_config());
  SUBCASE("no prefix, and mask buffers") {
    for (const auto& [name, tensor] : std::map(gpt2.tensors))
      gpt2.rename(name, name.substr(name.find('.') + 1));
    gpt2.tensors["h.0.attn.bias"] = ones({1, 1, 19, 19}, DType::i32);
  }
  SUBCASE("a tied matrix stored twice") {
    gpt2.tensors["lm_head.weight"] = gpt2.tensors["transformer.wte.weight"];
  }
  SUBCASE("a tied matrix stored as the output") { gpt2.rename("transformer.wte.weight", "lm_head.weight"); }
  SUBCASE("special tokens past a small vocabulary") {
    gpt2.patch_config(R"({"bos_token_id": 50256, "eos_token_id": [50256, 2]})");
    CHECK_FALSE(gpt2.load().bos.has_value());
    CHECK(gpt2.load().eos == std::vector<Token>{2});
  }
  gpt2.save_tensors();
  CHECK(gpt2.loads_unchanged());
}

TEST_CASE("rotary settings are read where each version of transformers puts them") {
  for (const char* patch : {R"({"rope_parameters": null})", R"({"rotary_emb_base": 7, "rotary_pct": 1})"}) {
    const Exported neox(neox_config());
    neox.patch_config(patch);
    CHECK(neox.loads_unchanged());
  }
  for (const char* patch : {R"({"rope_parameters": null})", R"({"rope_theta": null})"}) {
    const Exported llama(llama_config());
    llama.patch_config(patch);
    CHECK(llama.loads_unchanged());
  }
  for (const char* patch :
       {R"({"rope_parameters": null})", R"({"rope_scaling": null, "rope_theta": null})"}) {
    const Exported scaled(scaled_llama_config());
    scaled.patch_config(patch);
    CHECK(read_hub_config(scaled.folder.path()) == scaled_llama_config());
  }
}

TEST_CASE("the original context comes from the top, else from the scaling, else is the model's own") {
  const auto original = [](const std::string& inside, const std::string& top) {
    return read_written_config("llama",
                               R"("rope_scaling": {"type": "llama3", "factor": 8, "low_freq_factor": 1,
        "high_freq_factor": 4)" + inside +
                                   "}" + top)
        .rotary_original_context;
  };
  const std::string key = R"(, "original_max_position_embeddings": )";
  CHECK(original(key + "50", key + "60") == 60);
  CHECK(original(key + "50", "") == 50);
  CHECK(original("", "") == 2048);
}

TEST_CASE("windows are read as each family spells them") {
  const std::string on = R"("use_sliding_window": true, )";
  const std::string two_layers =
      R"("num_hidden_layers": 2, "layer_types": ["full_attention", "sliding_attention"])";
  const std::tuple<const char*, std::string, Index, Index> cases[] = {
      {"mistral", R"("use_sliding_window": false)", 4096, 0},
      {"mistral", R"("sliding_window": null)", 0, 0},
      {"mistral", two_layers, 4096, 1},
      {"llama", R"("sliding_window": 7)", 0, 0},
      {"qwen2", R"("sliding_window": 7, "max_window_layers": 1)", 0, 0},
      {"qwen2", R"("use_sliding_window": true)", 4096, 28},
      {"qwen2", on + R"("sliding_window": null)", 0, 0},
      {"qwen2", on + R"("sliding_window": 7, "max_window_layers": 0)", 7, 0},
      {"qwen3", on + R"("max_window_layers": 40, "layer_types": null)", 0, 0},
      {"qwen3", on + R"("max_window_layers": 0, )" + two_layers, 4096, 1}};
  for (const auto& [type, settings, window, full_layers] : cases) {
    const TransformerConfig config = read_written_config(type, settings);
    CHECK(config.sliding_window == window);
    CHECK(config.full_layers == full_layers);
  }
}

TEST_CASE("a missing size has its family's default") {
  const auto sizes = [](const char* type, const char* settings) {
    const TransformerConfig config = read_written_config(type, settings);
    return std::vector{config.vocab, config.context, config.d_ff, config.kv_head_count(), config.head_size()};
  };
  const char* heads = R"("num_attention_heads": 64)";
  CHECK(sizes("llama", heads) == std::vector<Index>{32000, 2048, 11008, 64, 64});
  CHECK(sizes("mistral", heads) == std::vector<Index>{32000, 131072, 14336, 8, 64});
  CHECK(sizes("qwen2", heads) == std::vector<Index>{151936, 32768, 22016, 32, 64});
  CHECK(sizes("qwen3", heads) == std::vector<Index>{151936, 32768, 22016, 32, 128});
  CHECK(sizes("qwen2", R"("num_attention_heads": 64, "num_key_value_heads": null)")[3] == 64);
}

TEST_CASE("keys, aliases, empty values and defaults are read as transformers reads them") {
  const auto read = read_written_config;
  const TransformerConfig aliased = read("gpt2", R"("num_attention_heads": 4, "n_embd": 8, "hidden_size": 16,
      "num_hidden_layers": 3, "max_position_embeddings": 9, "n_inner": null)");
  CHECK(std::vector{aliased.heads, aliased.d_model, aliased.layers, aliased.context, aliased.d_ff} ==
        std::vector<Index>{4, 16, 3, 9, 64});
  CHECK(aliased.dropout == 0.1);
  CHECK(read("gpt2", R"("activation_function": "gelu_accurate")").activation == Activation::gelu_tanh);
  CHECK(read("gpt_neox", R"("use_parallel_residual": null)").layout == BlockLayout::pre_norm);
  CHECK_THROWS_WITH_AS(read("gpt2", R"("scale_attn_weights": null)"),
                       doctest::Contains("scale_attn_weights is null"), InputError);

  const TransformerConfig neox = read("gpt_neox", R"("rope_theta": 7, "partial_rotary_factor": 0.5)");
  CHECK(neox.rotary_base == 10000);  // only its own names count at the top
  CHECK(neox.rotary_dims == 24);
  CHECK(read("llama", R"("rope_scaling": {}, "rope_parameters": {"rope_theta": 7})").rotary_base == 7);
  CHECK(read("llama", R"("rope_scaling": {"rope_type": "default", "type": "linear"}, "rope_theta": 7,
                         "rope_parameters": {"rope_type": "yarn", "rope_theta": 9})")
            .rotary_base == 7);
  const TransformerConfig llama =
      read("llama", R"("num_key_value_heads": null, "head_dim": null, "quantization_config": {})");
  CHECK(llama.kv_head_count() == 32);
  CHECK(llama.head_size() == 128);
}

TEST_CASE("a special token that config.json leaves out is the family's, and a null one is none") {
  const Exported llama(llama_config());
  CHECK_FALSE(llama.load().bos.has_value());
  CHECK(llama.load().eos.empty());
  llama.patch_config(R"({"bos_token_id": null, "eos_token_id": null})");  // a patch's null removes the key
  CHECK(llama.load().bos == 1);
  CHECK(llama.load().eos == std::vector<Token>{2});

  const Exported qwen(qwen3_config());
  qwen.patch_config(R"({"bos_token_id": null, "eos_token_id": null})");
  CHECK_FALSE(qwen.load().bos.has_value());
  CHECK(qwen.load().eos.empty());
}

TEST_CASE("an unsupported or inconsistent config is refused by name") {
  const std::tuple<TransformerConfig, const char*, const char*> cases[] = {
      {gpt2_config(), R"({"model_type": "bert"})", "model_type is \"bert\""},
      {gpt2_config(), R"({"model_type": null})", "model_type is missing"},
      {gpt2_config(), R"({"model_type": "\u001b[2J"})", "u001b[2J"},
      {gpt2_config(), R"({"scale_attn_weights": false})", "scale_attn_weights"},
      {gpt2_config(), R"({"scale_attn_by_inverse_layer_idx": true})", "scale_attn_by_inverse_layer_idx"},
      {gpt2_config(), R"({"add_cross_attention": true})", "add_cross_attention"},
      {gpt2_config(), R"({"activation_function": "quick_gelu"})", "activation_function is \"quick_gelu\""},
      {gpt2_config(), R"({"quantization_config": {"bits": 4}})", "quantization_config"},
      {gpt2_config(), R"({"n_head": 0})", "n_head is 0"},
      {gpt2_config(), R"({"n_head": 5})", "5 heads do not divide"},
      {gpt2_config(), R"({"n_embd": "24"})", "n_embd is \"24\""},
      {gpt2_config(), R"({"n_embd": 18446744073709551615})", "n_embd"},
      {gpt2_config(), R"({"eos_token_id": "end"})", "eos_token_id"},
      {gpt2_config(), R"({"n_layer": 3})", "transformer.h.2.ln_1.weight is missing"},
      {gpt2_config(), R"({"n_layer": 1})", "has no place"},
      {gpt2_config(), R"({"tie_word_embeddings": false})", "lm_head.weight is missing"},
      {gpt2_config(), R"({"vocab_size": 60000000, "n_embd": 999999})", "has shape [37, 24]"},
      {llama_config(), R"({"rope_scaling": {"rope_type": "llama3"}})", "rope_scaling.factor is missing"},
      {scaled_llama_config(), R"({"rope_scaling": {"factor": "8"}})", "rope_scaling.factor"},
      {scaled_llama_config(), R"({"rope_scaling": {"high_freq_factor": 0.25}})", "high_freq_factor is 0.25"},
      {mistral_config(), R"({"sliding_window": 0})", "sliding_window is 0"},
      {mistral_config(), R"({"layer_types": ["sliding_attention", "full_attention"]})", "layer_types"},
      {qwen2_config(), R"({"rope_scaling": {"type": "yarn", "factor": 4}})", "rope_scaling.type is \"yarn\""},
      {qwen3_config(), R"({"layer_types": ["full_attention", "linear_attention"]})", "linear_attention"},
      {qwen3_config(), R"({"layer_types": ["full_attention"]})", "each of the 2 layers"},
      {qwen3_config(), R"({"use_sliding_window": false})", "gives it no window"},
      {qwen3_config(), R"({"max_window_layers": -1})", "max_window_layers is -1"},
      {qwen3_config(), R"({"rope_parameters": {"full_attention": {"rope_theta": 7}}})",
       "rope_parameters.full_attention"},
      {qwen3_config(), R"({"model_type": "mistral"})", "has no place"},
      {llama_config(), R"({"rope_scaling": {"type": "linear"}})", "rope_scaling.type"},
      {llama_config(), R"({"rope_parameters": {"rope_type": "yarn"}})", "rope_parameters.rope_type"},
      {llama_config(), R"({"rope_parameters": 3})", "rope_parameters is 3"},
      {llama_config(), R"({"partial_rotary_factor": 0.5})", "partial_rotary_factor"},
      {llama_config(), R"({"rope_interleaved": true})", "rope_interleaved"},
      {llama_config(), R"({"hidden_act": "gelu"})", "hidden_act"},
      {llama_config(), R"({"tie_word_embeddings": true})", "differs from the embedding"},
      {llama_config(), R"({"per_layer_config": {"0": {"rms_norm_eps": 1}}})", "per_layer_config"},
      {neox_config(), R"({"head_dim": 16})", "head_dim is 16"},
      {neox_config(), R"({"attention_bias": false})", "has no place"},
      {neox_config(), R"({"rope_parameters": null, "rotary_pct": 0})", "rotary_pct is 0"}};
  for (const auto& [config, patch, cause] : cases) {
    const Exported exported(config);
    exported.patch_config(patch);
    exported.check_refused("config.json", cause);
  }
}

TEST_CASE("a bad file is refused with its name and the cause") {
  Exported exported(llama_config());
  const fs::path weights = exported.folder / "model.safetensors";
  SUBCASE("truncated") {
    fs::resize_file(weights, fs::file_size(weights) - 5);
    exported.check_refused("model.safetensors", "truncated");
  }
  SUBCASE("a Git LFS pointer") {
    write_file(weights, "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 548105171\n");
    exported.check_refused("model.safetensors", "LFS");
  }
  SUBCASE("only a pickle") {
    fs::rename(weights, exported.folder / "pytorch_model.bin");
    exported.check_refused("pytorch_model.bin", "pickle");
  }
  SUBCASE("no weights") {
    fs::remove(weights);
    exported.check_refused(exported.folder.path().c_str(), "no model.safetensors");
  }
  SUBCASE("a missing tensor") {
    exported.tensors.erase("model.layers.1.self_attn.k_proj.weight");
    exported.save_tensors();
    exported.check_refused("model.safetensors", "model.layers.1.self_attn.k_proj.weight is missing");
  }
  SUBCASE("a config that is not an object") {
    write_file(exported.folder / "config.json", "[1]");
    exported.check_refused("config.json", "object");
  }
  SUBCASE("a tokenizer larger than the vocabulary") {
    write_file(exported.folder / "tokenizer.json", Tokenizer::bytes().to_json());
    exported.check_refused("tokenizer.json", "token id 255 is past");
  }
  SUBCASE("a tokenizer that cannot be read fails only where text needs it") {
    write_file(exported.folder / "tokenizer.json", "{");
    CHECK(exported.loads_unchanged());
    CHECK_THROWS_WITH_AS(exported.load().require_tokenizer(), doctest::Contains("tokenizer.json"),
                         InputError);
  }
}
