#include <headlight/nn/own_settings.h>

#include <headlight/autograd/error.h>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mutex>

namespace headlight {
namespace {

struct Declaration {
  OwnSetting setting;
  std::vector<std::pair<std::string TransformerConfig::*, std::string>> owners;

  bool is_used_by(const TransformerConfig& config) const {
    return std::any_of(owners.begin(), owners.end(), [&](const auto& owner) {
      return owner.first == nullptr || config.*owner.first == owner.second;
    });
  }
};

using Declarations = std::map<std::string, Declaration, std::less<>>;

struct DeclarationTable {
  std::mutex mutex;
  Declarations entries;
};

DeclarationTable& declaration_table() {
  static DeclarationTable instance;
  return instance;
}

template <class Use>
auto with_declarations(const Use& use) {
  const std::lock_guard lock(declaration_table().mutex);
  return use(declaration_table().entries);
}

const char* type_in_words(const SettingValue& value) {
  return std::array{"true or false", "a whole number", "a number", "text"}.at(value.index());
}

void check_setting_key(const std::string& key) {
  constexpr std::size_t longest = 64;
  if (key.empty() || key.size() > longest || key[0] < 'a' || key[0] > 'z' ||
      key.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
    throw InputError(
        fmt::format("\"{}\" cannot name a setting; use up to {} lower-case letters, digits and "
                    "underscores, beginning with a letter",
                    key, longest));
  }
}

SettingValue default_of(std::string_view key) {
  return with_declarations([&](const Declarations& declarations) {
    const auto found = declarations.find(key);
    if (found != declarations.end()) return found->second.setting.initial;
    throw InputError(fmt::format("the setting \"{}\" is not declared; give it to the call that registers its "
                                 "layer, or to declare_settings",
                                 key),
                     std::string(key));
  });
}

}  // namespace

template <SettingType T>
T TransformerConfig::setting(std::string_view key) const {
  const auto given = own_settings.find(key);
  const SettingValue value = given != own_settings.end() ? given->second : default_of(key);
  if (const T* exact = std::get_if<T>(&value)) return *exact;
  if constexpr (std::is_same_v<T, double>) {
    if (const Index* whole = std::get_if<Index>(&value)) return static_cast<double>(*whole);
  }
  throw InputError(
      fmt::format("the setting {} should be {}, but is {}", key, type_in_words(T()), type_in_words(value)),
      std::string(key));
}

template bool TransformerConfig::setting(std::string_view) const;
template Index TransformerConfig::setting(std::string_view) const;
template double TransformerConfig::setting(std::string_view) const;
template std::string TransformerConfig::setting(std::string_view) const;

void detail::declare_settings(const std::vector<OwnSetting>& settings, std::string TransformerConfig::*place,
                              const std::string& name) {
  for (const OwnSetting& setting : settings) check_setting_key(setting.key);
  with_declarations([&](Declarations& declarations) {
    for (const OwnSetting& setting : settings) {
      Declaration& declaration = declarations[setting.key];
      std::erase(declaration.owners, std::pair(place, name));
      if (!declaration.owners.empty() && declaration.setting.initial != setting.initial) {
        throw InputError(
            fmt::format("the setting {} is declared twice, with different defaults; give both the "
                        "same default, or rename one",
                        setting.key),
            setting.key);
      }
      declaration.setting = setting;
      declaration.owners.emplace_back(place, name);
    }
  });
}

void declare_settings(const std::vector<OwnSetting>& settings) {
  detail::declare_settings(settings, nullptr, "");
}

std::vector<OwnSetting> declared_settings() {
  return with_declarations([](const Declarations& declarations) {
    std::vector<OwnSetting> settings;
    settings.reserve(declarations.size());
    for (const auto& [key, declaration] : declarations) settings.push_back(declaration.setting);
    return settings;
  });
}

void fill_own_settings(TransformerConfig& config) {
  with_declarations([&](const Declarations& declarations) {
    // A block or a model of the user's own may build any registered layer.
    const bool may_use_any = !config.block.empty() || !config.architecture.empty();
    for (const auto& [key, declaration] : declarations) {
      if (may_use_any || declaration.is_used_by(config))
        config.own_settings.emplace(key, declaration.setting.initial);
    }
  });
}

std::vector<std::string> detail::unused_settings(const TransformerConfig& config) {
  TransformerConfig used = config;
  used.own_settings.clear();
  fill_own_settings(used);
  std::vector<std::string> keys;
  for (const OwnSetting& setting : declared_settings()) {
    const auto given = config.own_settings.find(setting.key);
    if (given != config.own_settings.end() && given->second != setting.initial &&
        !used.own_settings.contains(setting.key))
      keys.push_back(setting.key);
  }
  return keys;
}

}  // namespace headlight
