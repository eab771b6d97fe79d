// What a Hugging Face model folder holds.
#pragma once

#include <filesystem>

namespace headlight::detail {

// Follows links, as a cache's snapshots are made of them.
inline bool has_file(const std::filesystem::path& folder, const char* name) {
  std::error_code ignored;
  return std::filesystem::exists(folder / name, ignored);
}

// The `hf download` command if the folder is a snapshot in the cache, and otherwise empty.
std::string download_command(const std::filesystem::path& folder);

// Whether the cache has noted that a snapshot's repository has no such file.
bool is_known_to_lack(const std::filesystem::path& folder, const char* name);

}  // namespace headlight::detail
