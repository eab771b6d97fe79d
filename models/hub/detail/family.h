// How a family of Hugging Face models maps onto a Transformer. Import and export use the same mapping.
#pragma once

#include <headlight/models/hub/detail/settings.h>

#include <optional>

namespace headlight::detail {

// How their tensor holds our parameter, whose matrices are [out, in].
enum class Stored {
  as_is,
  transposed,
  queries,  // only these rows of our packed projection
  keys,
  values,
  head_by_head,  // our packed projection, as the first head's Q, K and V, then the second head's, and so on
};

// A module's weight, and its bias if the config gives it one. '#' stands for the layer.
struct ModuleName {
  std::string_view ours;
  std::string_view theirs;
  Stored stored = Stored::as_is;
};

struct Family {
  std::string_view name;
  std::string_view model_type;
  std::string_view python_class;

  // Links the settings that the family has, and assigns those that it fixes at other than our defaults.
  void (*link)(HubSettings& file, TransformerConfig& config);

  bool heads_divide_width = true;  // or transformers refuses the model

  std::optional<Token> bos;  // where config.json names none
  std::optional<Token> eos;

  std::string_view prefix;  // of every name but the output matrix's; a file may leave it out
  std::vector<ModuleName> modules;
  std::vector<std::string_view> buffers;  // the endings of stored tensors that are not parameters
};

const std::vector<Family>& families();

// Links the whole of a config.json: what all families share, then the family's own. Read into a default
// config.
void link_config(const Family& family, HubSettings& file, TransformerConfig& config);

// The same model, with 0 for each size that follows from the others, and the default for each setting that
// the others leave without effect.
TransformerConfig simplified(TransformerConfig config);

}  // namespace headlight::detail
