// The flags of both `inspect` and `eval`, and how their results are shown.
#pragma once

#include <headlight/models/model_file.h>
#include <headlight/report/display.h>

#include "command.h"

namespace headlight::cli {

struct AblationFlags {
  void declare(Flags& flags);
  std::vector<Head> heads(const ModelView& model) const;

  std::optional<std::string> list;
  bool zero = false;
};

struct DataFlags {
  void declare(Flags& flags, const std::string& help);
  void check() const;
  Task task(const LoadedModel& model) const;  // all of the file, as validation rows

  // How that task's data overlaps with the model's training data, as in "is the data that ..."; or empty.
  std::string training_overlap(const LoadedModel& model, const Task& task) const;

  std::optional<std::filesystem::path> file;
  std::optional<Index> context;
  std::string field;
  std::string encoding;
  std::string answer_field;
  std::optional<Index> answer_from;
};

// With the model's tokenizer. Without a call, it suits stdout.
DisplayOptions display_options(const LoadedModel& model, const CommandCall* call);

}  // namespace headlight::cli
