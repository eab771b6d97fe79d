#include <headlight/data/detail/tokenizer_folder.h>

#include <headlight/autograd/error.h>
#include <headlight/data/detail/io.h>
#include <headlight/data/files.h>
#include <headlight/data/text.h>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>
#include <set>

namespace headlight::detail {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr const char* gpt2_marker = "<|endoftext|>";
constexpr const char* qwen2_split_pattern =
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*)"
    R"(|\s*[\r\n]+|\s+(?!\S)|\s+)";
constexpr const char* special_list = "additional_special_tokens";
// In the order in which new ones get their ids.
constexpr std::array standard_special_keys = {"bos_token", "eos_token", "unk_token", "sep_token",
                                              "pad_token", "cls_token", "mask_token"};

bool folder_has(const fs::path& folder, const char* name) {
  std::error_code ignored;
  return fs::exists(folder / name, ignored);
}

json optional_object(const fs::path& folder, const char* name) {
  if (!folder_has(folder, name)) return json::object();
  json object = read_json_file(folder / name);
  if (!object.is_object()) throw InputError(shown(folder / name) + ": expected a JSON object");
  return object;
}

// Without the "Fast" that many have.
std::string tokenizer_class(const json& config, const fs::path& folder) {
  json name = json_member(config, "tokenizer_class");
  if (!name.is_string()) {
    const json model = optional_object(folder, "config.json");
    name = json_member(model, "tokenizer_class");
    for (const auto& [model_type, usual] : {std::pair{"gpt2", "GPT2Tokenizer"},
                                            {"gpt_neox", "GPTNeoXTokenizer"},
                                            {"qwen2", "Qwen2Tokenizer"},
                                            {"qwen3", "Qwen2Tokenizer"}}) {
      if (!name.is_string() && json_member(model, "model_type") == model_type) name = usual;
    }
  }
  const std::string text = name.is_string() ? name.get<std::string>() : "";
  return text.ends_with("Fast") ? text.substr(0, text.size() - 4) : text;
}

bool is_gpt_class(const json& config) {
  return config.at("tokenizer_class") == "GPT2Tokenizer" ||
         config.at("tokenizer_class") == "GPTNeoXTokenizer";
}

// The others build their pre-tokenizer from tokenizer_config.json.
bool takes_file_as_it_is(const json& config) {
  const json& name = config.at("tokenizer_class");
  return name == json("") || name == "PreTrainedTokenizer" || name == "TokenizersBackend" ||
         name == "LlamaTokenizer" || name == "BloomTokenizer";
}

// transformers 5 renamed the list, to a key that had held an object of named tokens.
void rename_special_list(json& settings) {
  if (!json_member(settings, "extra_special_tokens").is_array()) return;
  if (!settings["extra_special_tokens"].empty()) settings[special_list] = settings["extra_special_tokens"];
  settings.erase("extra_special_tokens");
}

std::vector<json> named_special_tokens(const json& config) {
  std::vector<json> tokens;
  tokens.reserve(config.size());
  for (const char* key : standard_special_keys) tokens.push_back(json_member(config, key));
  for (const auto& item : config.items()) {
    if (item.key().ends_with("_token")) tokens.push_back(item.value());
  }
  for (const json& token : json_member(config, "extra_special_tokens")) tokens.push_back(token);
  return tokens;
}

// The "added_tokens" of a tokenizer.json, which grow as in the `tokenizers` package: a token keeps the id
// that it has, and a new one takes the next, whatever id a file gives it.
class AddedTokenList {
 public:
  AddedTokenList(const json& root, Index limit)
      : vocabulary_(json_member(json_member(root, "model"), "vocab")), limit_(limit) {
    for (const json& id : vocabulary_) reserve(id);
    for (const json& entry : json_member(root, "added_tokens")) {
      reserve(json_member(entry, "id"));
      if (entry.is_object()) places_[token_text(entry)] = entries_.size();  // the parser refuses any other
      entries_.push_back(entry);
    }
  }

  bool has(const std::string& text) const { return places_.contains(text); }
  bool is_in_vocabulary(const std::string& text) const { return vocabulary_.contains(text); }

  // Adds the token, or replaces its settings.
  void set(const json& token, bool special) {
    const std::string text = token_text(token);
    if (text.empty()) return;
    special = special || json_member(token, "special") == true;
    json entry = {{"content", text}, {"special", special}, {"normalized", !special},
                  {"lstrip", false}, {"rstrip", false},    {"single_word", false}};
    for (const char* key : {"normalized", "lstrip", "rstrip", "single_word"}) {
      if (json_member(token, key).is_boolean()) entry[key] = token[key];
    }
    if (has(text)) return entries_[places_[text]].update(entry);
    if (!is_in_vocabulary(text) && next_id_ >= limit_) return;
    entry["id"] = is_in_vocabulary(text) ? vocabulary_[text] : json(next_id_++);
    places_[text] = entries_.size();
    entries_.push_back(std::move(entry));
  }

  void split_special_tokens() {
    for (json& entry : entries_) {
      if (json_member(entry, "special") == true) entry[split_token_key] = true;
    }
  }

  const json& entries() const { return entries_; }

 private:
  void reserve(const json& id) {
    if (id.is_number_unsigned() && id < max_vocabulary) next_id_ = std::max(next_id_, id.get<Index>() + 1);
  }

  const json& vocabulary_;
  Index limit_;
  Index next_id_ = 0;
  json entries_ = json::array();
  std::map<std::string, std::size_t> places_;
};

// The tokens of added_tokens_decoder, or else those of added_tokens.json that are new, in the order of their
// ids.
std::multimap<double, json> listed_tokens(const json& config, const fs::path& folder,
                                          const AddedTokenList& known) {
  std::multimap<double, json> tokens;
  if (config.contains("added_tokens_decoder")) {
    for (const auto& item : config["added_tokens_decoder"].items())
      tokens.emplace(std::strtoull(item.key().c_str(), nullptr, 10), item.value());
    return tokens;
  }
  const json ids = optional_object(folder, "added_tokens.json");
  for (const auto& item : ids.items()) {
    if (!item.value().is_number_unsigned()) {
      throw InputError(fmt::format("{}: the id of {} must be a whole number",
                                   shown(folder / "added_tokens.json"), excerpt(item.key())));
    }
    if (!known.has(item.key())) tokens.emplace(item.value().get<double>(), item.key());
  }
  return tokens;
}

json added_tokens_of(const json& root, const json& config, const fs::path& folder,
                     const TokenizerFolderOptions& options) {
  std::vector<json> special = named_special_tokens(config);
  for (const json& token : json_member(config, special_list)) special.push_back(token);
  std::set<std::string> special_texts;
  for (const json& token : special) special_texts.insert(token_text(token));

  AddedTokenList added(root, options.vocabulary);
  for (const auto& [id, token] : listed_tokens(config, folder, added))
    added.set(token, special_texts.contains(token_text(token)));
  // vocab.json does not say which tokens are markers, so without the other files GPT-2's rule holds.
  if (options.from_pair && added.is_in_vocabulary(gpt2_marker)) special.emplace_back(gpt2_marker);
  for (const json& token : special) {
    if (config.at("tokenizer_class") == "Qwen2Tokenizer") {
      added.set(token_text(token), true);  // that class adds each one again, with no stripping
    } else if (!added.has(token_text(token))) {
      added.set(token, true);
    }
  }
  if (json_member(config, "split_special_tokens") == true) added.split_special_tokens();
  return added.entries();
}

// Returns whether that changed it.
bool set_prefix_space(json& splitter, bool wanted) {
  const json& steps = json_member(splitter, "pretokenizers");
  const json& last = steps.is_array() && !steps.empty() ? steps.back() : splitter;
  if (json_member(last, "type") != "ByteLevel" || (json_member(last, "add_prefix_space") != false) == wanted)
    return false;
  // Alone, as transformers has it: after another splitter it would add a space to every piece.
  splitter = {
      {"type", "ByteLevel"}, {"add_prefix_space", wanted}, {"trim_offsets", true}, {"use_regex", true}};
  return true;
}

json qwen2_splitter(bool prefix_space) {
  const json split = {{"type", "Split"},
                      {"pattern", {{"Regex", qwen2_split_pattern}}},
                      {"behavior", "Isolated"},
                      {"invert", false}};
  const json bytes = {{"type", "ByteLevel"},
                      {"add_prefix_space", prefix_space},
                      {"trim_offsets", true},
                      {"use_regex", false}};
  return {{"type", "Sequence"}, {"pretokenizers", json::array({split, bytes})}};
}

// Returns whether that changed `root`.
bool apply_tokenizer_config(json& root, const fs::path& folder, const TokenizerFolderOptions& options) {
  const json config = read_tokenizer_config(folder);
  bool changed = false;
  const json& prefix_space = json_member(config, "add_prefix_space");
  const json& splitter = json_member(root, "pre_tokenizer");
  if (options.from_pair || is_gpt_class(config) ||
      (!takes_file_as_it_is(config) && prefix_space.is_boolean() && !splitter.contains("pretokenizers"))) {
    changed = set_prefix_space(root["pre_tokenizer"], prefix_space == true);
  }
  const bool is_qwen2 = config.at("tokenizer_class") == "Qwen2Tokenizer";
  if (options.from_pair && is_qwen2) root["pre_tokenizer"] = qwen2_splitter(prefix_space == true);
  if (options.from_pair && (is_qwen2 || config.at("tokenizer_class") == "GPTNeoXTokenizer"))
    root["normalizer"] = {{"type", "NFC"}};
  json added = added_tokens_of(root, config, folder, options);
  if (added.empty() || added == json_member(root, "added_tokens")) return changed;
  root["added_tokens"] = std::move(added);
  return true;
}

}  // namespace

std::string token_text(const json& token) {
  const json& text = token.is_object() ? json_member(token, "content") : token;
  return text.is_string() ? text.get<std::string>() : "";
}

json read_tokenizer_config(const fs::path& folder) {
  json config = optional_object(folder, "tokenizer_config.json");
  rename_special_list(config);
  if (!config.contains("added_tokens_decoder")) {  // which replaced the older files
    json special = optional_object(folder, "special_tokens_map.json");
    rename_special_list(special);
    if (config.contains(special_list)) special.erase(special_list);
    config.update(special);
  }
  config["tokenizer_class"] = tokenizer_class(config, folder);
  if (is_gpt_class(config)) {
    for (const char* key : {"bos_token", "eos_token", "unk_token"}) config.emplace(key, gpt2_marker);
  }
  if (config["tokenizer_class"] == "GPTNeoXTokenizer") config.emplace("pad_token", "<|padding|>");
  if (config["tokenizer_class"] == "Qwen2Tokenizer") {
    for (const char* key : {"eos_token", "unk_token", "pad_token"}) config.emplace(key, gpt2_marker);
  }
  return config;
}

bool splits_as_qwen2(const Tokenizer& tokenizer) {
  return tokenizer.to_json().find(json(qwen2_split_pattern).dump()) != std::string::npos;
}

Tokenizer read_tokenizer_folder(const fs::path& folder, const TokenizerFolderOptions& options) {
  if (!options.from_pair && !folder_has(folder, "tokenizer.json")) {
    if (!folder_has(folder, "vocab.json")) {
      throw InputError(shown(folder) +
                       " has no tokenizer: neither tokenizer.json nor vocab.json with merges.txt");
    }
    return read_tokenizer_folder(folder, {.from_pair = true, .vocabulary = options.vocabulary});
  }
  const std::string source = options.from_pair ? shown(folder / "vocab.json") + " with merges.txt"
                                               : shown(folder / "tokenizer.json");
  std::string text = options.from_pair ? vocab_and_merges_json(folder)
                                       : read_text_file(folder / "tokenizer.json", tokenizer_limits.bytes);
  json root = parse_json(text, source, tokenizer_limits);
  const json& added = json_member(root, "added_tokens");
  // Anything else takes no added tokens, or is broken and gets the parser's message.
  const bool is_bpe = json_member(root, "model").contains("merges") && (added.is_array() || added.is_null());
  if (!is_bpe || !(apply_tokenizer_config(root, folder, options) || options.from_pair))
    return TokenizerAccess::make(tokenizer_model(root, std::move(text), source));
  return Tokenizer::from_json(root.dump(), source);  // as a model file will read it back, limits included
}

}  // namespace headlight::detail
