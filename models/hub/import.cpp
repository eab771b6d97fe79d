#include <headlight/models/hub/hub.h>

#include <headlight/autograd/runtime.h>
#include <headlight/data/detail/tokenizer_folder.h>
#include <headlight/models/detail/memory.h>
#include <headlight/models/hub/detail/carried.h>
#include <headlight/models/hub/detail/folder.h>
#include <headlight/models/hub/detail/weight_file.h>

#include <fmt/format.h>

#include <future>

namespace headlight {
namespace {

namespace fs = std::filesystem;
using detail::Family;
using detail::has_file;
using detail::HubSettings;

constexpr const char* conversion =
    "convert them in Python, with transformers' AutoModelForCausalLM.from_pretrained(MODEL).save_pretrained("
    "FOLDER) and the same for AutoTokenizer, and open that folder";

fs::path config_file(const fs::path& folder) {
  if (has_file(folder, "config.json")) return folder / "config.json";
  const std::string command = detail::download_command(folder);
  const char* no_model = "it is neither a run folder nor a Hugging Face model folder";
  throw InputError(fmt::format("{} has no config.json; {}", folder.string(),
                               command.empty() || detail::is_known_to_lack(folder, "config.json")
                                   ? no_model
                                   : "finish the download with: " + command +
                                         "\nIf that brings none, it is not a transformers model"));
}

const Family& family_of(HubSettings& file) {
  std::string model_type;
  file.link("model_type", model_type, "");
  std::string known;
  for (const Family& family : detail::families()) {
    if (family.model_type == model_type) return family;
    known += fmt::format("{}{}", known.empty() ? "" : ", ", family.model_type);
  }
  file.refuse("model_type", "the architectures that Headlight opens are " + known);
}

TransformerConfig read_config(HubSettings& file, const fs::path& folder) {
  TransformerConfig config;
  detail::link_config(family_of(file), file, config);
  try {
    config.validate();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", config_file(folder).string(), error.what()));
  }
  return config;
}

fs::path weight_file(const fs::path& folder) {
  for (const char* name : {"model.safetensors", "model.safetensors.index.json"}) {
    if (has_file(folder, name)) return folder / name;
  }
  for (const char* name : {"pytorch_model.bin", "pytorch_model.bin.index.json"}) {
    if (has_file(folder, name)) {
      throw InputError(
          fmt::format("{}: the weights are only in a pickle, which can run code and which Headlight does not "
                      "open; it needs "
                      "safetensors, so {}",
                      (folder / name).string(), conversion));
    }
  }
  const std::string command = detail::download_command(folder);
  std::string remedy = "Headlight reads weights from it, or from its shards and their index";
  if (detail::is_known_to_lack(folder, "model.safetensors") &&
      detail::is_known_to_lack(folder, "model.safetensors.index.json")) {
    remedy = fmt::format("the repository has no safetensors. If its weights are a pickle, {}", conversion);
  } else if (!command.empty()) {
    remedy = fmt::format(
        "finish the download with: {}\nIf that brings none, the repository may have no safetensors. If its "
        "weights are a pickle (pytorch_model.bin), {}",
        command, conversion);
  }
  throw InputError(fmt::format("{} has no model.safetensors; {}", folder.string(), remedy));
}

// A model is useful without its tokenizer, so a failure is kept until text needs one.
void read_tokenizer(const fs::path& folder, Index vocab, LoadedModel& model) {
  try {
    if (has_file(folder, "tokenizer.json") || has_file(folder, "vocab.json") ||
        has_file(folder, "merges.txt")) {
      model.tokenizer = detail::read_tokenizer_folder(folder, {.vocabulary = vocab});
    } else if (has_file(folder, "tokenizer.model")) {
      model.tokenizer_error =
          (folder / "tokenizer.model").string() + ": Headlight does not read SentencePiece tokenizers";
    }
  } catch (const InputError& error) {
    model.tokenizer_error = error.what();
  }
}

void read_special_tokens(HubSettings& file, const fs::path& folder, Index vocab, LoadedModel& model) {
  const Family& family = family_of(file);
  std::vector<Token> bos(family.bos ? 1 : 0, family.bos.value_or(0));
  file.link_tokens("bos_token_id", bos, vocab);
  if (!bos.empty()) model.bos = bos.front();
  if (family.eos) model.eos = {*family.eos};
  file.link_tokens("eos_token_id", model.eos, vocab);
  if (has_file(folder, "generation_config.json")) {
    std::vector<Token> stops;
    HubSettings(folder / "generation_config.json").link_tokens("eos_token_id", stops, vocab);
    if (!stops.empty()) model.eos = stops;
  }
}

}  // namespace

TransformerConfig read_hub_config(const fs::path& folder) {
  HubSettings file(config_file(folder));
  return read_config(file, folder);
}

LoadedModel load_hub_model(const fs::path& folder) {
  HubSettings file(config_file(folder));
  const TransformerConfig config = read_config(file, folder);
  const detail::WeightFile weights(weight_file(folder), family_of(file), config);
  detail::require_memory_for_weights(config, folder.string());

  LoadedModel model;
  read_special_tokens(file, folder, config.vocab, model);
  auto tokenizer = std::async(threads() > 1 ? std::launch::async : std::launch::deferred,
                              [&] { read_tokenizer(folder, config.vocab, model); });
  {
    const detail::SkipInitialization skip;
    model.transformer = std::make_unique<Transformer>(config);
  }
  weights.read_into(*model.transformer);
  model.transformer->eval();
  tokenizer.get();
  if (model.tokenizer && model.tokenizer->size() > config.vocab) {
    const char* name = has_file(folder, "tokenizer.json") ? "tokenizer.json" : "vocab.json";
    throw InputError(
        fmt::format("{}: token id {} is past the model's vocabulary; vocab_size in config.json is {}",
                    (folder / name).string(), model.tokenizer->size() - 1, config.vocab));
  }
  detail::read_carried_settings(folder, model);
  return model;
}

}  // namespace headlight
