// What `inspect` and `eval` have in common.
#pragma once

#include <headlight/models/model_file.h>
#include <headlight/report/display.h>

#include "command.h"

namespace headlight::cli {

struct AblationFlags {
  void declare(Flags& flags);
  std::vector<Head> heads(const Transformer& model) const;

  std::optional<std::string> list;
  bool zero = false;
};

struct DataFlags {
  void declare(Flags& flags, const std::string& help);
  void check() const;
  Task task(const LoadedModel& model) const;  // all of the file, as validation rows

  std::optional<std::filesystem::path> file;
  std::optional<Index> context;
  std::string field;
  std::string encoding;
};

// The task of the run that trained the model. If its data cannot be had, a note says so.
std::optional<Task> task_if_any(const LoadedModel& model);

// For stdout, with the model's tokenizer.
DisplayOptions display_options(const LoadedModel& model);

}  // namespace headlight::cli
