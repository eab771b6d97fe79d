// The flags that `inspect` and `circuit` choose prompt pairs with.
#pragma once

#include <headlight/inspect/pair_metric.h>
#include <headlight/models/model_file.h>

#include "command.h"

namespace headlight::cli {

struct PairFlags {
  void declare(Flags& flags, const std::string& group);
  bool given() const { return file || metric_name || own_metric; }
  void check() const;

  // The file's, or else pairs of the task's validation rows.
  PromptPairs pairs(const LoadedModel& model, const std::optional<Task>& own_task,
                    const std::string& encoding) const;
  PairMetric metric(const PromptPairs& pairs) const;

  std::optional<std::filesystem::path> file;
  bool bos = false;
  std::optional<std::string> metric_name;
  std::optional<PairMetric> own_metric;  // a call's
};

}  // namespace headlight::cli
