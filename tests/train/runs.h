// Runs small enough to train in milliseconds, and ways to compare them.
#pragma once

#include <headlight/data/files.h>
#include <headlight/models/model_file.h>
#include <headlight/train/run.h>

#include <algorithm>

#include "support/checks.h"
#include "support/runtime.h"

namespace headlight::testing {

namespace fs = std::filesystem;

inline RunConfig tiny_config() {
  return {.model = {.vocab = 20, .context = 12, .d_model = 16, .heads = 2, .d_ff = 24, .dropout = 0.1},
          .steps = 12,
          .batch = 5,
          .warmup = 2,
          .probe_every = 4,
          .checkpoint_every = 4,
          .keep_checkpoints = 0};
}

inline RunConfig tiny_text_config(const fs::path& file) {
  std::string text;
  for (int line = 0; line < 80; ++line) text += "line " + std::to_string(line * line) + " of the café\n";
  write_file(file, text);
  RunConfig config = tiny_config();
  config.task = "text";
  config.data = file.string();
  config.model.vocab = 0;
  return config;
}

inline RunResult train_quietly(const fs::path& folder, const RunConfig& config) {
  return Run(folder, config, {.quiet = true}).train();
}

inline bool same_weights(const Module& first, const Module& second) {
  const std::vector<Tensor> left = first.parameters();
  const std::vector<Tensor> right = second.parameters();
  return std::equal(left.begin(), left.end(), right.begin(), right.end(), same_bits);
}

inline bool same_weights(const fs::path& first, const fs::path& second) {
  return same_weights(*load_model(first).transformer, *load_model(second).transformer);
}

inline bool same_log(const fs::path& first, const fs::path& second) {
  return read_file(first / "log.jsonl") == read_file(second / "log.jsonl");
}

inline std::vector<std::string> file_names(const fs::path& folder) {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder))
    names.push_back(entry.path().filename());
  std::sort(names.begin(), names.end());
  return names;
}

inline bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

}  // namespace headlight::testing
