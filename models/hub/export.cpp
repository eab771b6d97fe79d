#include <headlight/models/hub/hub.h>

#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/data/files.h>
#include <headlight/data/safetensors.h>
#include <headlight/models/hub/detail/carried.h>
#include <headlight/models/hub/detail/weights.h>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <map>

namespace headlight {
namespace {

namespace fs = std::filesystem;
using detail::Family;
using detail::HubSettings;

nlohmann::json as_settings(const TransformerConfig& config) {
  return nlohmann::json::parse(to_json(RunConfig{.model = config}));
}

// The settings that would change if the model were written in this family.
std::string misfits(const Family& family, const TransformerConfig& config) {
  TransformerConfig ours = detail::with_implied_sizes(config);
  TransformerConfig theirs = ours;
  HubSettings unused;
  link_config(family, unused, theirs);
  // A bias that we lack is written as zeros.
  ours.norm_bias |= theirs.norm_bias;
  ours.attention_bias |= theirs.attention_bias;
  ours.ffn_bias |= theirs.ffn_bias;

  const nlohmann::json before = as_settings(ours);
  const nlohmann::json after = as_settings(theirs);
  std::string list;
  for (const auto& setting : before.items()) {
    if (setting.value() == after.at(setting.key())) continue;
    list += fmt::format("{}{} = {}", list.empty() ? "" : ", ", setting.key(), setting.value().dump());
  }
  return list;
}

const Family& choose_family(const TransformerConfig& config) {
  if (config.d_model % config.heads != 0) {
    throw InputError(
        fmt::format("transformers needs heads = {} to divide d_model = {}, so this model cannot be "
                    "exported",
                    config.heads, config.d_model));
  }
  std::string reasons;
  for (const Family& family : detail::families()) {
    const std::string list = misfits(family, config);
    if (list.empty()) return family;
    reasons += fmt::format("{}{} cannot have {}", reasons.empty() ? "" : "; ", family.name, list);
  }
  throw InputError("no Hugging Face family has this model's architecture: " + reasons);
}

std::vector<NamedTensor> stored_tensors(const Transformer& model, const Family& family,
                                        const TransformerConfig& config) {
  std::map<std::string, Tensor> parameters;
  for (const NamedTensor& named : model.named_parameters()) parameters[named.name] = named.tensor;
  std::vector<NamedTensor> tensors;
  const std::vector<detail::HubWeight> weights = hub_weights(family, config);
  Work work("converting the weights", std::ssize(weights));
  for (const detail::HubWeight& weight : weights) {
    const Tensor& parameter = parameters[weight.ours];
    Tensor stored = parameter.defined() ? cast(stored_view(parameter, weight.stored, config), DType::f32)
                                        : zeros(weight.shape);
    if (stored.shape() != weight.shape) stored = reshape(stored, weight.shape);
    tensors.push_back({weight.theirs, stored});
    work.advance();
  }
  return tensors;
}

void make_empty_folder(const fs::path& folder) {
  std::error_code error;
  if (fs::exists(folder, error) && !(fs::is_directory(folder, error) && fs::is_empty(folder, error))) {
    throw InputError(folder.string() + " already exists; export into a new or empty folder");
  }
  fs::create_directories(folder, error);
  if (error)
    throw InputError(fmt::format("cannot create the folder {}: {}", folder.string(), error.message()));
}

}  // namespace

std::string export_hub_model(const fs::path& folder, const LoadedModel& model) {
  TransformerConfig config = model.transformer->config();
  const Family& family = choose_family(config);
  HubSettings settings;
  link_config(family, settings, config);
  std::vector<Token> bos(model.bos ? 1 : 0, model.bos.value_or(0));
  std::vector<Token> eos = model.eos;
  settings.link_tokens("bos_token_id", bos, config.vocab);
  settings.link_tokens("eos_token_id", eos, config.vocab);

  std::vector<detail::TextFile> files = detail::carried_files(model, settings);
  files.push_back({"config.json", settings.text()});  // last, so that an unfinished folder does not open
  const std::vector<NamedTensor> tensors = stored_tensors(*model.transformer, family, config);

  make_empty_folder(folder);
  try {
    write_safetensors(folder / "model.safetensors", tensors);
    for (const detail::TextFile& file : files) write_file(folder / file.name, file.text);
  } catch (...) {  // leave it empty, so that a second try is not refused
    std::error_code ignored;
    fs::remove(folder / "model.safetensors", ignored);
    for (const detail::TextFile& file : files) fs::remove(folder / file.name, ignored);
    throw;
  }
  return std::string(family.name);
}

}  // namespace headlight
