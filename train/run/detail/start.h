// Where a run begins: new weights, another model's, a fork's checkpoint, or its own.
#pragma once

#include <headlight/models/detail/stored_model.h>
#include <headlight/train/run.h>

namespace headlight::detail {

struct Start {
  RunConfig config;   // with the vocabulary and the paths filled in
  LoadedModel model;  // its run_folder is a fork's parent's
  Task task;
  std::vector<NamedTensor> optimizer;  // empty for a new one
  std::filesystem::path checkpoint;    // the run's own at this step, if it has one yet
};

// Neither writes anything.
Start new_start(RunConfig config, const RunOptions& options);
Start resumed_start(const RunFolder& folder, const RunOptions& options,
                    const std::vector<SettingChange>& changes);

Checkpoint read_fork_source(const std::filesystem::path& source);  // a checkpoint, or a run's newest good one

}  // namespace headlight::detail
