#include <headlight/data/detail/compression.h>

#include <headlight/autograd/error.h>
#include <headlight/autograd/host.h>
#include <headlight/data/detail/io.h>
#include <headlight/data/files.h>
#include <headlight/data/text.h>
#include <headlight/data/typed_text.h>

#include <archive.h>
#include <fmt/format.h>
#include <zlib.h>

#include <cerrno>
#include <memory>

namespace headlight::detail {
namespace {

struct Codec {
  std::string_view start;
  std::string_view name;
  int filter;
  int (*support)(archive*);
};

constexpr Codec codecs[] = {
    {"\x1F\x8B", "gzip", ARCHIVE_FILTER_GZIP, archive_read_support_filter_gzip},
    {"\x28\xB5\x2F\xFD", "zstd", ARCHIVE_FILTER_ZSTD, archive_read_support_filter_zstd},
    {"\x50\x2A\x4D\x18", "zstd", ARCHIVE_FILTER_ZSTD, archive_read_support_filter_zstd},  // as pzstd starts
    {"\xFD\x37zXZ", "xz", ARCHIVE_FILTER_XZ, archive_read_support_filter_xz},
};

const Codec* codec_of(std::string_view bytes) {
  for (const Codec& codec : codecs) {
    if (bytes.starts_with(codec.start)) return &codec;
  }
  return nullptr;
}

class Unpacker {
 public:
  Unpacker(std::string_view bytes, const std::string& source, std::uint64_t max_bytes)
      : codec_(*codec_of(bytes)), source_(source), max_bytes_(max_bytes) {
    // A libarchive that was built without the codec warns here, and would run a program in its place.
    if (codec_.support(new_reader().get()) != ARCHIVE_OK) {
      throw InputError(fmt::format("{} is compressed with {}, which this libarchive lacks; unpack it first",
                                   source, codec_.name));
    }
    // One named filter: left to choose, the library unpacks layer within layer, whose work no limit sees.
    check(archive_read_append_filter(reader_.get(), codec_.filter));
    check(archive_read_support_format_raw(reader_.get()));
    check(archive_read_support_format_empty(reader_.get()));
    check(archive_read_open_memory(reader_.get(), bytes.data(), bytes.size()));
    // A failure in the first block passes for empty contents, but leaves its message.
    if (archive_error_string(reader_.get()) != nullptr) check(ARCHIVE_FATAL);
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(reader_.get(), &entry);
    is_empty_ = status == ARCHIVE_EOF;
    if (!is_empty_) check(status);
  }

  // Empty at the end.
  std::string_view next_block() {
    if (is_empty_) return {};
    const void* block = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    const int status = archive_read_data_block(reader_.get(), &block, &size, &offset);
    if (status == ARCHIVE_EOF) return {};
    check(status);
    if (offset + size > max_bytes_) refuse_size("it unpacks to more than that");
    work_.advance(static_cast<std::int64_t>(size));
    return {static_cast<const char*>(block), size};
  }

 private:
  using Reader = std::unique_ptr<archive, int (*)(archive*)>;

  static Reader new_reader() {
    Reader reader(archive_read_new(), archive_read_free);
    if (!reader) throw std::bad_alloc();
    return reader;
  }

  [[noreturn]] void refuse_size(std::string_view cause) const {
    throw InputError(fmt::format("{} is too large: the limit for such a file is {} bytes, and {}", source_,
                                 max_bytes_, cause));
  }

  void check(int status) const {
    if (status == ARCHIVE_OK) return;
    const char* message = archive_error_string(reader_.get());
    const std::string_view cause = message != nullptr ? message : "it ends early";
    if (archive_errno(reader_.get()) == ENOMEM || cause.find("memory") != std::string_view::npos) {
      refuse_size(
          "its compression window is past the limit of 128 MiB for zstd, or of the free address space for "
          "xz; unpack it first");
    }
    throw InputError(
        fmt::format("{} is cut off or damaged: {} cannot unpack it ({}); fetch or compress it again", source_,
                    codec_.name, printable(cause)));
  }

  const Codec& codec_;
  const std::string& source_;
  std::uint64_t max_bytes_;
  Reader reader_ = new_reader();
  bool is_empty_ = false;
  Work work_{"unpacking"};
};

std::size_t unpacked_size(std::string_view bytes, const std::string& source, std::uint64_t max_bytes) {
  Unpacker unpacker(bytes, source, max_bytes);
  std::size_t size = 0;
  while (const std::size_t more = unpacker.next_block().size()) size += more;
  return size;
}

// libarchive skips this check. A file ends with the CRC and the size of its last member, usually its only
// one.
bool matches_gzip_trailer(std::string_view bytes, std::string_view contents) {
  constexpr std::size_t smallest_file = 20;
  if (bytes.size() < smallest_file) return false;
  const auto size = load_unaligned<std::uint32_t>(&bytes[bytes.size() - 4]);
  if (size > contents.size()) return false;
  const auto* member = reinterpret_cast<const Bytef*>(contents.data() + contents.size() - size);
  return crc32(0, member, size) == load_unaligned<std::uint32_t>(&bytes[bytes.size() - 8]);
}

}  // namespace

bool is_packed(std::string_view start) { return codec_of(start) != nullptr; }

std::string unpack_start(std::string_view bytes, const std::string& source, std::size_t size) {
  Unpacker unpacker(bytes, source, std::max<std::uint64_t>(size, max_text_bytes));
  std::string start;
  start.reserve(size);
  while (start.size() < size) {
    const std::string_view block = unpacker.next_block();
    if (block.empty()) break;
    start += block.substr(0, size - start.size());
  }
  return start;
}

std::string unpack(std::string bytes, const std::string& source, std::uint64_t max_bytes) {
  if (!is_packed(bytes)) return bytes;
  std::string contents = unpack_start(bytes, source, unpacked_size(bytes, source, max_bytes));
  if (codec_of(bytes)->filter == ARCHIVE_FILTER_GZIP && !matches_gzip_trailer(bytes, contents))
    throw InputError(source +
                     " is cut off or damaged: it does not end with its checksum; fetch or compress it again");
  return contents;
}

std::string unpacked_name(const std::filesystem::path& path) {
  std::string name = fold_case(path.filename().native());
  for (const std::string_view extension : {".gz", ".gzip", ".zst", ".zstd", ".xz"}) {
    if (name.ends_with(extension)) return name.substr(0, name.size() - extension.size());
  }
  return name;
}

}  // namespace headlight::detail
