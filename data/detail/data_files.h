// Which files of a folder are data, and what each is for.
#pragma once

#include <headlight/data/detail/reading_notes.h>
#include <headlight/data/tasks.h>

namespace headlight::detail {

struct DataFile {
  std::filesystem::path path;
  bool is_validation = false;
};

// At least one file; either all are token files or none is. Those for validation come last, and otherwise
// they are in order of their paths.
std::vector<DataFile> choose_data_files(const std::filesystem::path& path, const FileOptions& options,
                                        ReadingNotes& notes);

}  // namespace headlight::detail
