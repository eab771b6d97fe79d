#include <headlight/data/files.h>

#include <headlight/autograd/error.h>
#include <headlight/data/detail/io.h>
#include <headlight/data/text.h>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <utility>

namespace headlight {
namespace fs = std::filesystem;
using detail::shown;
using detail::throw_write_error;

namespace {

[[noreturn]] void throw_read_error(const std::string& name, int error_number) {
  if (error_number == ENOENT) throw InputError(fmt::format("cannot read {}: no such file", name));
  if (error_number == EISDIR)
    throw InputError(fmt::format("cannot read {}: it is a folder, not a file", name));
  throw InputError(fmt::format("cannot read {}: {}", name, std::strerror(error_number)));
}

// Renaming over /dev/null, or over the link /dev/stdout, would replace it.
bool is_stream(const fs::path& path) {
  std::error_code ignored;
  const bool in_system_folder = path.native().starts_with("/dev/") || path.native().starts_with("/proc/");
  return fs::is_other(path, ignored) || (in_system_folder && fs::is_symlink(path, ignored));
}

// Waits for any other writer of the same file. If that one has renamed or removed it, starts again.
int open_exclusively(const fs::path& path) {
  while (true) {
    const int descriptor = ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (descriptor < 0) return descriptor;
    struct flock lock {};
    lock.l_type = F_WRLCK;
    while (::fcntl(descriptor, F_OFD_SETLKW, &lock) != 0) {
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
}

InputFile::~InputFile() { ::close(descriptor_); }

void InputFile::read(std::uint64_t offset, void* destination, std::size_t bytes) const {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t got =
        ::pread(descriptor_, static_cast<char*>(destination) + done, bytes - done, offset + done);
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
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) {
    const int error_number = errno;
    throw_read_error(shown(path), error_number);
  }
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

std::string read_text_file(const fs::path& path, std::uint64_t max_bytes) {
  std::string bytes = read_file(path, max_bytes);
  detail::refuse_lfs_pointer(bytes, shown(path));
  return decode_text(std::move(bytes), shown(path));
}

AtomicFile::AtomicFile(fs::path path) : path_(std::move(path)) {
  std::error_code ignored;
  if (!path_.has_filename() || fs::is_directory(path_, ignored)) throw_write_error(path_, EISDIR);
  if (is_stream(path_)) {
    descriptor_ = ::open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (descriptor_ < 0) throw_write_error(path_, errno);
    return;
  }
  temporary_ = path_.parent_path() / ("." + path_.filename().native().substr(0, 240) + ".tmp");
  descriptor_ = open_exclusively(temporary_);
  if (descriptor_ < 0) throw_write_error(path_, errno);
  if (::ftruncate(descriptor_, 0) != 0) {
    const int error_number = errno;
    ::close(descriptor_);
    throw_write_error(path_, error_number);
  }
}

AtomicFile::~AtomicFile() {
  if (descriptor_ < 0) return;
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
  ::close(descriptor_);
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
  ::close(std::exchange(descriptor_, -1));
}

void write_file(const fs::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace headlight
