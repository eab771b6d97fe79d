#include <headlight/models/model_file.h>

#include <headlight/autograd/host.h>
#include <headlight/models/detail/format.h>
#include <headlight/models/detail/stored_model.h>
#include <headlight/models/hub/hub.h>

namespace headlight {
namespace {

namespace fs = std::filesystem;

// Calls `read` on the Headlight file that `model` names. Returns false if it names a Hugging Face model.
bool read_own(const std::string& model, const std::function<void(const fs::path&)>& read) {
  if (model.empty()) throw InputError("the model's name is empty; give a run folder or a checkpoint");
  std::error_code ignored;
  if (fs::is_regular_file(model, ignored)) {
    if (model.ends_with(".safetensors"))
      throw InputError(model + " holds weights alone; name its folder, which has config.json too");
    read(model);
    return true;
  }
  const detail::RunFolder folder{model};
  if (detail::is_present(detail::sweep_file(folder.root)))
    throw InputError(model + " holds a sweep, which has its own report.html; name one of the runs in it");
  if (!folder.is_run()) return false;

  // While a finished run is being extended, its checkpoints overtake its model.h5.
  const std::vector<detail::CheckpointFile> checkpoints = folder.checkpoints();
  try {
    if (detail::is_present(folder.model()) &&
        (checkpoints.empty() || detail::read_model_header(folder.model()).step >= checkpoints.front().step)) {
      read(folder.model());
      return true;
    }
  } catch (const detail::UnusableModelError&) {
    throw;
  } catch (const InputError& error) {
    if (checkpoints.empty()) throw;
    throw error.within("", "; `" + spelled_command("train", {{"resume", model}}) + "` writes it again");
  }
  if (!detail::read_newest_good(folder, read))
    throw InputError("the run in " + model + " has no model.h5 and no checkpoint yet");
  return true;
}

void write_loadable(const fs::path& file, const SequenceLayer& model, const TransformerConfig& config,
                    const LoadedModel& about) {
  if (config.architecture.empty() && dynamic_cast<const Transformer*>(&model) == nullptr) {
    throw InputError(
        "nothing could load this model; call register_architecture, and set config.architecture to that name",
        "architecture");
  }
  detail::write_model_file(file, model, config, about);
}

}  // namespace

SequenceLayer& LoadedModel::module() const { return transformer ? *transformer : *own; }

const TransformerConfig& LoadedModel::config() const {
  return transformer ? transformer->config() : own_config;
}

Transformer& LoadedModel::require_transformer(const std::string& purpose) const {
  if (transformer) return *transformer;
  throw InputError(purpose + " needs a Transformer, and this model has the architecture \"" +
                       own_config.architecture + "\"",
                   "architecture");
}

const Tokenizer& LoadedModel::require_tokenizer() const {
  if (tokenizer) return *tokenizer;
  throw InputError(tokenizer_error.empty()
                       ? "this model has no tokenizer, so it takes no text; give token ids with " +
                             spelled("tokens")
                       : tokenizer_error);
}

LoadedModel load_model(const std::string& model) {
  LoadedModel loaded;
  if (!read_own(model, [&](const fs::path& file) { loaded = detail::read_model_file(file); }))
    loaded = load_hub_model(find_hub_model(model));
  if (const std::optional<std::string> name = detail::first_non_finite(loaded.module()))
    throw InputError(model + " is damaged or has diverged: " + *name + " is not finite");
  return loaded;
}

RunConfig load_model_settings(const std::string& model) {
  RunConfig config;
  if (!read_own(model, [&](const fs::path& file) { config = detail::read_model_header(file).config; })) {
    config.model = read_hub_config(find_hub_model(model));
  }
  return config;
}

RunConfig fine_tune_config(const std::string& model) {
  RunConfig config = preset("fine-tune");
  config.from = model;
  config.model.dropout = load_model_settings(model).model.dropout;
  return config;
}

void save_model(const fs::path& file, const Transformer& model, const std::optional<Tokenizer>& tokenizer,
                std::optional<Token> bos) {
  detail::write_model_file(file, model, model.config(), {.tokenizer = tokenizer, .bos = bos});
}

void save_model(const fs::path& file, const SequenceLayer& model, const TransformerConfig& config,
                const std::optional<Tokenizer>& tokenizer, std::optional<Token> bos) {
  write_loadable(file, model, config, {.tokenizer = tokenizer, .bos = bos});
}

void save_model(const fs::path& file, const LoadedModel& model) {
  write_loadable(file, model.module(), model.config(), model);
}

}  // namespace headlight
