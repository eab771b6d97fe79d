// The flags that train, sweep and describe share: a preset, --config, and one flag for each setting.
#pragma once

#include "command.h"

#include <headlight/models/run_config.h>

namespace headlight::cli {

class SettingsFlags {
 public:
  enum class Scope { all, shape };

  void declare_preset(Flags& flags);
  void declare(Flags& flags, Scope scope = Scope::all);

  // The preset, or the settings of the run that --fork or --from names, then --config, then the flags.
  RunConfig config() const;
  RunConfig config(const RunConfig& base) const;

  const std::vector<SettingChange>& changes() const { return changes_; }
  bool sets_dropout() const;  // by a flag or --config; if not, a run takes that of its --from
  bool has_base() const { return !preset.empty() || !file_.empty(); }

  std::string preset;

 private:
  RunConfig base() const;
  std::string given(const std::string& key) const;

  std::filesystem::path file_;
  std::vector<SettingChange> changes_;
};

bool is_preset(const std::string& typed);
std::string preset_help();

}  // namespace headlight::cli
