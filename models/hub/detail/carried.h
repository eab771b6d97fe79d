// The settings of a Hugging Face folder that Headlight does not use, on their way through a model to its
// export. LoadedModel::hub_settings holds them; docs/formats.md gives the keys.
#pragma once

#include <headlight/models/hub/detail/settings.h>
#include <headlight/models/model_file.h>

namespace headlight::detail {

// For a model that has its tokenizer already. If it has no EOS, it gets the tokenizer's.
void read_carried_settings(const std::filesystem::path& folder, LoadedModel& model);

struct TextFile {
  std::string name;
  std::string text;
};

// An export's files for the tokenizer and for generation. What belongs in config.json is added to `config`.
std::vector<TextFile> carried_files(const LoadedModel& model, HubSettings& config);

}  // namespace headlight::detail
