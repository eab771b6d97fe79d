#include "settings.h"

#include "host.h"

#include <headlight/data/typed_text.h>
#include <headlight/nn/own_settings.h>
#include <headlight/train/task.h>

namespace headlight::python {
namespace {

nb::object value_of(const Setting& setting) {
  const std::string text = setting.get();
  nb::object decoded = nb::steal(PyUnicode_DecodeFSDefault(text.c_str()));  // it may be a path
  if (setting.kind == Setting::Kind::boolean) return nb::bool_(text == "true");
  if (setting.kind == Setting::Kind::integer) return nb::int_(decoded);
  if (setting.kind == Setting::Kind::real) return nb::float_(decoded);
  return decoded;
}

bool is_of_model(const Setting& setting) {
  return setting.group == Setting::Group::model || setting.group == Setting::Group::own;
}

SettingValues model_values(const TransformerConfig& model) {
  RunConfig config{.model = model};
  nb::dict values;
  for (const Setting& setting : settings_of(config)) {
    if (is_of_model(setting)) values[setting.key.c_str()] = value_of(setting);
  }
  return values;
}

TransformerConfig changed(const TransformerConfig& model, const SettingTexts& changes) {
  const InPythonWords words;
  RunConfig config{.model = model};
  const std::vector<Setting> settings = settings_of(config);
  for (const auto& [key, text] : changes) {
    const Setting& setting = find_setting(settings, key);
    if (!is_of_model(setting)) throw InputError(key + " is a setting of a run, and not of a model", key);
    set_setting(config, key, text);
  }
  config.model.validate();
  return config.model;
}

Task preset_task(nb::handle watcher, const std::string& name, const SettingTexts& texts) {
  std::vector<SettingChange> changes;
  changes.reserve(texts.size());
  for (const auto& [key, text] : texts) changes.push_back({key, text});
  const LongCall call(watcher);
  RunConfig config = preset(name);
  apply_changes(config, changes);
  return make_task(config);
}

}  // namespace

SettingValues values_of(RunConfig config) {
  nb::dict values;
  for (const Setting& setting : settings_of(config)) values[setting.key.c_str()] = value_of(setting);
  return values;
}

void bind_settings(nb::module_& core) {
  nb::class_<TransformerConfig>(core, "Config")
      .def(nb::init<>())
      .def("changed", changed)
      .def("values", model_values)
      .def_prop_ro("head_size", &TransformerConfig::head_size)
      .def_prop_ro("value_size", &TransformerConfig::value_size)
      .def_prop_ro("kv_head_count", &TransformerConfig::kv_head_count);
  nb::class_<OwnSetting>(core, "OwnSetting").def(nb::init<std::string, SettingValue, std::string>());
  core.def("declare_settings", [](const std::vector<OwnSetting>& settings) { declare_settings(settings); });
  core.def("preset_task", preset_task);
}

}  // namespace headlight::python
