#pragma once

#include <headlight/autograd/shape.h>

#include <filesystem>
#include <fstream>
#include <string_view>

namespace headlight {

// Writes an event file for `tensorboard --logdir FOLDER`. It replaces the one that an earlier writer left in
// the folder, so a resumed run adds its earlier steps again.
class TensorBoardWriter {
 public:
  explicit TensorBoardWriter(const std::filesystem::path& folder);  // creates the folder

  void add_scalar(std::string_view tag, double value, Index step);  // a '/' in the tag groups the charts
  void flush();

 private:
  void add_event(Index step, const std::string& content);
  void check() const;

  std::filesystem::path path_;
  std::ofstream file_;
};

}  // namespace headlight
