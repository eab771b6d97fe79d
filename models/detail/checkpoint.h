// The HDF5 layout that model.h5 and checkpoints share. docs/formats.md describes it.
#pragma once

#include <headlight/models/detail/run_folder.h>
#include <headlight/models/model_file.h>
#include <headlight/optim/optimizer.h>

namespace headlight::detail {

// With an optimizer the file is a checkpoint.
void write_model_file(const std::filesystem::path& file, const Transformer& model, const LoadedModel& about,
                      const Optimizer* optimizer = nullptr);

std::optional<std::string> first_non_finite(const Transformer& model);  // the name of a parameter

LoadedModel read_model_file(const std::filesystem::path& file);

// Without the weights and the tokenizer.
struct ModelHeader {
  RunConfig config;
  std::optional<Index> step;  // absent if no run trained it
  std::string data_fingerprint;
};
ModelHeader read_model_header(const std::filesystem::path& file);

struct Checkpoint {
  std::filesystem::path file;
  LoadedModel model;
  std::vector<NamedTensor> optimizer;  // empty at step 0, where the optimizer is new
};
Checkpoint read_checkpoint(const std::filesystem::path& file);

// Calls `read` on the checkpoints, newest first, until one is not refused as damaged, and warns of those
// that were. Throws if all are. Returns false if the folder has none.
bool read_newest_good(const RunFolder& folder, const std::function<void(const std::filesystem::path&)>& read);

// Keeps the first checkpoint, those at 1, 2, 4, 8 ... intervals, and the `keep` newest. 0 keeps all.
void prune_checkpoints(const RunFolder& folder, Index keep);

}  // namespace headlight::detail
