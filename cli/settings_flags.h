// The flags that train, sweep, describe and bench share: a preset, --config, and one flag for each setting.
#pragma once

#include "command.h"

#include <headlight/data/task.h>
#include <headlight/models/settings.h>

namespace headlight::cli {

class SettingsFlags {
 public:
  // Every setting, those that decide the sizes, or those that decide a step's time.
  enum class Scope { all, shape, step };

  void declare_preset(Flags& flags);
  void declare(Flags& flags, const std::optional<Task>& own_task, Scope scope = Scope::all);

  // The preset, or the settings of the run that --fork or --from names, then --config, then the flags.
  RunConfig config() const;
  RunConfig config(const RunConfig& base) const;

  const std::vector<SettingChange>& changes() const { return changes_; }
  bool sets_dropout() const;  // by a flag or --config; if not, a run takes that of its --from
  bool has_base() const { return !preset.empty() || !file_.empty(); }

  std::string preset;

 private:
  std::string implied_preset() const;  // empty if the flags imply none
  RunConfig base() const;
  std::string given(const std::string& key) const;

  std::filesystem::path file_;
  std::vector<SettingChange> changes_;
};

// Throws if the program's own task would overrule the setting.
void check_is_settable(const std::string& key, const std::optional<Task>& own_task);

bool is_preset(const std::string& typed);
std::string preset_help();

}  // namespace headlight::cli
