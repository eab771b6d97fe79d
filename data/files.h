// Reading whole files, and writing them so that a crash leaves the old contents or the new.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace headlight {

constexpr std::uint64_t max_text_bytes = std::uint64_t{1} << 30;

// A file that is missing, unreadable or larger than `max_bytes` is an InputError. Pipes are read too.
std::string read_file(const std::filesystem::path& path, std::uint64_t max_bytes = max_text_bytes);

// read_file(), then decode_text() of text.h. gzip, zstd and xz are unpacked, to at most `max_bytes`.
std::string read_text_file(const std::filesystem::path& path, std::uint64_t max_bytes = max_text_bytes,
                           const std::string& encoding = "");

// Writes to `.NAME.tmp` beside `path`. commit() syncs that to the disk and renames it; without a commit it
// is removed. What a killed writer leaves is reused by the next one. The folder must exist.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path path);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void write(std::string_view bytes);
  void commit();

 private:
  friend class Hdf5Writer;

  void release();

  std::filesystem::path path_;
  std::filesystem::path temporary_;  // empty when `path_` is a device or a pipe, which is written directly
  int descriptor_ = -1;
  int lock_ = -1;
};

// A whole AtomicFile in one call.
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace headlight
