#include <headlight/data/files.h>

#include <headlight/autograd/error.h>
#include <headlight/data/detail/compression.h>
#include <headlight/data/detail/descriptors.h>
#include <headlight/data/detail/io.h>
#include <headlight/data/text.h>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <utility>

namespace headlight {
namespace fs = std::filesystem;
using detail::shown;
using detail::throw_write_error;

namespace {

constexpr int max_held_files = 64;  // well within the lowest usual limit on open files, which is 256
std::atomic<int> held_files = 0;

[[noreturn]] void throw_read_error(const std::string& name, int error_number) {
  if (error_number == ENOENT) throw InputError(fmt::format("cannot read {}: no such file", name));
  if (error_number == EISDIR)
    throw InputError(fmt::format("cannot read {}: it is a folder, not a file", name));
  throw InputError(fmt::format("cannot read {}: {}", name, std::strerror(error_number)));
}

using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

Stream open_stream(const fs::path& path) {
  Stream file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) {
    const int error_number = errno;
    throw_read_error(shown(path), error_number);
  }
  return file;
}

// Renaming over /dev/null, or over the link /dev/stdout, would replace it.
bool is_stream(const fs::path& path) {
  std::error_code ignored;
  const bool in_system_folder = path.native().starts_with("/dev/") || path.native().starts_with("/proc/");
  return fs::is_other(path, ignored) || (in_system_folder && fs::is_symlink(path, ignored));
}

// Not the temporary file itself, which HDF5 locks too where HDF5_USE_FILE_LOCKING tells it to.
fs::path lock_file_of(fs::path temporary) { return temporary.replace_extension(".lock.tmp"); }

// Waits for any other holder of the same file. If that one has removed it, starts again.
int open_exclusively(const fs::path& path) {
  while (true) {
    const int descriptor = ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (descriptor < 0) return descriptor;
    while (::flock(descriptor, LOCK_EX) != 0) {
      if (errno != EINTR) return descriptor;  // a file system without locks
    }
    struct stat opened {};
    struct stat named {};
    if (::fstat(descriptor, &opened) != 0) return descriptor;
    if (::stat(path.c_str(), &named) == 0 && named.st_ino == opened.st_ino) return descriptor;
    ::close(descriptor);
  }
}

// Makes a rename durable. Some file systems cannot, and the file is in place either way.
void sync_folder_of(const fs::path& path) {
  const int folder = ::open(path.has_parent_path() ? path.parent_path().c_str() : ".", O_RDONLY | O_CLOEXEC);
  if (folder < 0) return;
  ::fsync(folder);
  ::close(folder);
}

}  // namespace

namespace detail {

std::string shown(const fs::path& path) { return path.empty() ? "\"\"" : printable(path.native()); }

void throw_write_error(const fs::path& path, int error_number) {
  const auto message = [&](std::string_view cause) {
    return fmt::format("cannot write {}: {}", shown(path), cause);
  };
  switch (error_number) {
    case ENOSPC:
    case EDQUOT:
      throw Error(message("no space is left on the disk; free some, or write elsewhere"));
    case EACCES:
    case EPERM:
    case EROFS:
      throw InputError(message("the folder is read-only or permission is denied; choose another"));
    case ENOENT:
    case ENOTDIR:
      throw InputError(message("its folder does not exist"));
    case EISDIR:
      throw InputError(message("it is a folder; name a file"));
    default:
      throw Error(message(std::strerror(error_number)));
  }
}

void refuse_lfs_pointer(std::string_view start, const std::string& source) {
  if (start.starts_with("version https://git-lfs")) {
    throw InputError(source +
                     " is a Git LFS pointer, not the file itself; run `git lfs pull` in its repository");
  }
}

InputFile::InputFile(const fs::path& path)
    : name_(shown(path)), descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) throw_read_error(name_, errno);
  struct stat status {};
  if (::fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    ::close(descriptor_);
    if (S_ISDIR(status.st_mode)) throw_read_error(name_, EISDIR);
    throw InputError(
        fmt::format("cannot read {}: this format needs a regular file, not a pipe or device", name_));
  }
  size_ = status.st_size;
  if (++held_files <= max_held_files) return;
  --held_files;
  ::close(std::exchange(descriptor_, -1));
  std::error_code ignored;
  path_ = fs::absolute(path, ignored);
  modified_ = fs::last_write_time(path_, ignored);
}

InputFile::~InputFile() {
  if (!is_held()) return;
  ::close(descriptor_);
  --held_files;
}

const fs::path& InputFile::unchanged_path() const {
  std::error_code ignored;
  if (fs::file_size(path_, ignored) != size_ || fs::last_write_time(path_, ignored) != modified_)
    throw InputError(name_ + " has changed or gone since it was opened");
  return path_;
}

void InputFile::read(std::uint64_t offset, void* destination, std::size_t bytes) const {
  const Stream reopened = is_held() ? Stream(nullptr, std::fclose) : open_stream(unchanged_path());
  const int descriptor = reopened ? ::fileno(reopened.get()) : descriptor_;
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t got =
        ::pread(descriptor, static_cast<char*>(destination) + done, bytes - done, offset + done);
    if (got == 0) throw InputError(name_ + " has become shorter since it was opened");
    if (got < 0 && errno != EINTR) throw_read_error(name_, errno);
    if (got > 0) done += got;
  }
}

std::string InputFile::read_up_to(std::uint64_t offset, std::size_t bytes) const {
  std::string text(offset < size_ ? std::min<std::uint64_t>(bytes, size_ - offset) : 0, '\0');
  read(offset, text.data(), text.size());
  return text;
}

}  // namespace detail

std::string read_file(const fs::path& path, std::uint64_t max_bytes) {
  const Stream file = open_stream(path);
  const auto check_size = [&](std::uint64_t size) {
    if (size > max_bytes) {
      throw InputError(
          fmt::format("{} is too large: the limit for such a file is {} bytes", shown(path), max_bytes));
    }
  };
  std::string bytes;
  if (struct stat status{}; ::fstat(::fileno(file.get()), &status) == 0 && S_ISREG(status.st_mode)) {
    check_size(status.st_size);
    bytes.reserve(status.st_size);
  }
  char block[1 << 16];
  while (std::feof(file.get()) == 0) {
    const std::size_t got = std::fread(block, 1, sizeof block, file.get());
    if (std::ferror(file.get()) != 0) {
      const int error_number = errno;
      throw_read_error(shown(path), error_number);
    }
    check_size(bytes.size() + got);
    bytes.append(block, got);
  }
  return bytes;
}

std::string read_text_file(const fs::path& path, std::uint64_t max_bytes, const std::string& encoding) {
  std::string bytes = detail::unpack(read_file(path, max_bytes), shown(path), max_bytes);
  detail::refuse_lfs_pointer(bytes, shown(path));
  return decode_text(std::move(bytes), shown(path), encoding);
}

AtomicFile::AtomicFile(fs::path path) : path_(std::move(path)) {
  detail::reserve_standard_descriptors();
  std::error_code ignored;
  if (!path_.has_filename() || fs::is_directory(path_, ignored)) throw_write_error(path_, EISDIR);
  if (is_stream(path_)) {
    descriptor_ = ::open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (descriptor_ < 0) throw_write_error(path_, errno);
    return;
  }
  temporary_ = path_.parent_path() / ("." + path_.filename().native().substr(0, 240) + ".tmp");
  lock_ = open_exclusively(lock_file_of(temporary_));
  if (lock_ < 0) throw_write_error(path_, errno);
  descriptor_ = ::open(temporary_.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0666);
  if (descriptor_ < 0) {
    const int error_number = errno;
    release();
    throw_write_error(path_, error_number);
  }
}

AtomicFile::~AtomicFile() {
  if (descriptor_ < 0) return;
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
  release();
}

void AtomicFile::release() {
  if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
  if (lock_ < 0) return;
  ::unlink(lock_file_of(temporary_).c_str());
  ::close(std::exchange(lock_, -1));
}

void AtomicFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) throw_write_error(path_, errno);
    if (written > 0) bytes.remove_prefix(written);
  }
}

void AtomicFile::commit() {
  if (!temporary_.empty()) {
    if (::fsync(descriptor_) != 0 || ::rename(temporary_.c_str(), path_.c_str()) != 0) {
      throw_write_error(path_, errno);
    }
    sync_folder_of(path_);
  }
  release();
}

void write_file(const fs::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace headlight
