// Settings that a program declares for its own layers and objectives. Like the built-in ones they are flags,
// can be swept, and are stored with runs and models. Read one with TransformerConfig::setting.
#pragma once

#include <headlight/nn/config.h>

#include <vector>

namespace headlight {

// As in {"experts", 4, "Experts in each layer"}. The default's type is the setting's.
struct OwnSetting {
  std::string key;
  SettingValue initial;
  std::string help;
};

// For settings that belong to no one layer, such as an objective's. A layer declares its own as it is
// registered.
void declare_settings(const std::vector<OwnSetting>& settings);

std::vector<OwnSetting> declared_settings();  // in the order of their keys

// Writes out the defaults of the settings that this model uses, so that a later change of a default cannot
// change it.
void fill_own_settings(TransformerConfig& config);

namespace detail {
// The settings are in use when the config has `name` in the member `place`, or always if that is null.
void declare_settings(const std::vector<OwnSetting>& settings, std::string TransformerConfig::*place,
                      const std::string& name);

// The keys that the config changes although it names none of the layers that declared them.
std::vector<std::string> unused_settings(const TransformerConfig& config);
}  // namespace detail

}  // namespace headlight
