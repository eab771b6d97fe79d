// What the readers and writers of files share.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <string>

namespace headlight::detail {

static_assert(std::endian::native == std::endian::little,
              "the binary formats are read on little-endian CPUs");

template <class T>
T load_unaligned(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

std::string shown(const std::filesystem::path& path);  // safe in a message

[[noreturn]] void throw_write_error(const std::filesystem::path& path, int error_number);

// A clone made without Git LFS has a few lines of text in place of each large file.
void refuse_lfs_pointer(std::string_view start, const std::string& source);

// A regular file, read at any offset by any thread. Unlike a mapping, it adds nothing to the resident
// memory, and a file that shrinks meanwhile is an error rather than a signal. Only so many are held open
// at once; any further one is opened for each read, and must not change.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);
  ~InputFile();
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  const std::string& name() const { return name_; }
  std::uint64_t size() const { return size_; }
  void read(std::uint64_t offset, void* destination, std::size_t bytes) const;
  std::string read_up_to(std::uint64_t offset, std::size_t bytes) const;

  bool is_held() const { return descriptor_ >= 0; }
  const std::filesystem::path& unchanged_path() const;  // of one that is not held

 private:
  std::string name_;
  std::uint64_t size_ = 0;
  int descriptor_ = -1;
  std::filesystem::path path_;
  std::filesystem::file_time_type modified_;
};

}  // namespace headlight::detail
