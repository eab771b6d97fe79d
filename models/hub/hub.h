// Hugging Face model folders: GPT-2, Llama, GPT-NeoX, Mistral, Qwen2 and Qwen3. Nothing here downloads.
#pragma once

#include <headlight/models/model_file.h>

namespace headlight {

// A folder is returned as it is. Anything else is looked up in the local Hugging Face cache, as
// "owner/name" or "owner/name@revision". If it is missing, the InputError gives the download command.
std::filesystem::path find_hub_model(const std::string& model);

TransformerConfig read_hub_config(const std::filesystem::path& folder);  // needs no weights

// The weights become f32. Every tensor's name and shape is checked before the model is allocated.
LoadedModel load_hub_model(const std::filesystem::path& folder);

// Writes a Transformer in the family that has its architecture, and returns that family's name. If none has,
// the InputError names the settings that do not fit. The folder must be new or empty.
std::string export_hub_model(const std::filesystem::path& folder, const LoadedModel& model);

}  // namespace headlight
