#include <headlight/models/hub/detail/carried.h>

#include <headlight/data/detail/tokenizer_folder.h>
#include <headlight/data/files.h>
#include <headlight/data/text.h>
#include <headlight/models/hub/detail/folder.h>

#include <nlohmann/json.hpp>

#include <map>

namespace headlight::detail {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::uint64_t max_template_bytes = 1 << 20;
constexpr JsonLimits carried_limits{.bytes = std::size_t{64} << 20, .values = 4'000'000, .depth = 66};

// The template files in the form that tokenizer_config.json has for them, or null if there are none.
Json read_chat_templates(const fs::path& folder) {
  std::map<std::string, std::string> templates;
  if (has_file(folder, "chat_template.jinja"))
    templates["default"] = read_text_file(folder / "chat_template.jinja", max_template_bytes);
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder / "additional_chat_templates", ignored)) {
    const fs::path& file = entry.path();
    if (file.extension() == ".jinja" && fs::exists(file, ignored))
      templates[to_valid_utf8(file.stem().string())] = read_text_file(file, max_template_bytes);
  }
  if (templates.size() == 1 && templates.contains("default")) return templates["default"];
  Json list;
  for (const auto& [name, text] : templates) list.push_back({{"name", name}, {"template", text}});
  return list;
}

Json carried_tokenizer_config(const fs::path& folder) {
  Json config = read_tokenizer_config(folder);
  // These lead to code or files that an export does not have.
  for (const char* key : {"auto_map", "tokenizer_class", "processor_class", "name_or_path", "tokenizer_file",
                          "special_tokens_map_file", "vocab_file", "merges_file", "fast_tokenizer_files"})
    config.erase(key);
  // A special token's settings are in the tokenizer by now, and the files spell them in different ways.
  for (const auto& item : config.items()) {
    if (item.key().ends_with("_token") && item.value().is_object()) item.value() = token_text(item.value());
    if (item.key().ends_with("_special_tokens") && item.value().is_structured()) {
      for (Json& token : item.value()) token = token_text(token);
    }
  }
  if (Json templates = read_chat_templates(folder); !templates.is_null())
    config["chat_template"] = std::move(templates);
  return config;
}

Json exported_tokenizer_config(const LoadedModel& model, const Tokenizer& tokenizer, const Json& carried) {
  Json config = {{"model_input_names", {"input_ids", "attention_mask"}},
                 {"clean_up_tokenization_spaces", false}};
  if (carried.is_object()) config.update(carried);
  const auto name_if_special = [&](const char* key, Token token) {
    if (tokenizer.is_special(token)) config.emplace(key, tokenizer.decode({&token, 1}));
  };
  if (model.bos) name_if_special("bos_token", *model.bos);
  if (!model.eos.empty()) name_if_special("eos_token", model.eos.front());
  for (const std::vector<AddedToken>& group : TokenizerAccess::model(tokenizer).added) {
    for (const AddedToken& added : group) {
      if (added.is_split) config["split_special_tokens"] = true;
    }
  }
  // The generic class takes tokenizer.json as it is; a family's own class would rebuild parts of it.
  config["tokenizer_class"] = "PreTrainedTokenizerFast";
  config["model_max_length"] = model.transformer->config().context;
  return config;
}

}  // namespace

void read_carried_settings(const fs::path& folder, LoadedModel& model) {
  Json carried = Json::object();
  const Json config = read_json_file(folder / "config.json");
  if (json_member(config, "pad_token_id").is_number_integer())
    carried["pad_token_id"] = config["pad_token_id"];
  if (has_file(folder, "generation_config.json"))
    carried["generation_config"] = read_json_file(folder / "generation_config.json");
  if (model.tokenizer) {
    const Json& tokenizer_config = carried["tokenizer_config"] = carried_tokenizer_config(folder);
    const std::optional<Token> eos =
        model.tokenizer->find(token_text(json_member(tokenizer_config, "eos_token")));
    if (model.eos.empty() && eos) model.eos = {*eos};
  }
  if (!carried.empty()) model.hub_settings = carried.dump();
}

std::vector<TextFile> carried_files(const LoadedModel& model, HubSettings& config) {
  const Json carried =
      model.hub_settings.empty() ? Json() : parse_json(model.hub_settings, "hub_settings", carried_limits);
  if (const Json& pad = json_member(carried, "pad_token_id"); pad.is_number_integer())
    config.add("pad_token_id", pad.dump());

  std::vector<TextFile> files;
  if (model.tokenizer) {
    const Json settings =
        exported_tokenizer_config(model, *model.tokenizer, json_member(carried, "tokenizer_config"));
    files.push_back({"tokenizer.json", model.tokenizer->to_json()});
    files.push_back({"tokenizer_config.json", settings.dump(2) + "\n"});
  }
  if (Json generation = json_member(carried, "generation_config"); generation.is_object()) {
    // transformers stops on this file's EOS, whatever config.json has.
    if (!model.eos.empty())
      generation["eos_token_id"] = model.eos.size() == 1 ? Json(model.eos[0]) : Json(model.eos);
    files.push_back({"generation_config.json", generation.dump(2) + "\n"});
  }
  return files;
}

}  // namespace headlight::detail
