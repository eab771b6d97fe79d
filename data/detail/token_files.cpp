// Arrays of token ids on disk: .bin of nanoGPT and llm.c, .npy and HDF5.
#include <headlight/autograd/host.h>
#include <headlight/data/detail/io.h>
#include <headlight/data/detail/signatures.h>
#include <headlight/data/detail/token_array.h>
#include <headlight/data/detail/utf8.h>
#include <headlight/data/hdf5.h>
#include <headlight/data/text.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <utility>

namespace headlight::detail {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr std::string_view hdf5_magic = "\x89HDF\r\n\x1A\n";
constexpr std::size_t max_npy_header_bytes = 1 << 16;
constexpr std::size_t llmc_header_bytes = 1024;
constexpr std::int32_t llmc_magic_16 = 20240520;
constexpr std::int32_t llmc_magic_32 = 20240801;
constexpr std::int32_t llmc_magic_evaluation = 20240522;

struct Layout {
  std::uint64_t offset = 0;
  std::uint64_t count = 0;
  std::size_t width = 2;
  bool is_signed = false;
  bool big_endian = false;
  std::vector<std::uint64_t> shape;
};

[[noreturn]] void fail(const InputFile& file, std::string_view cause) {
  throw InputError(fmt::format("{}: {}", file.name(), cause));
}

template <class Sizes>
bool has_rows(const Sizes& shape) {
  return std::count_if(shape.begin(), shape.end(), [](auto size) { return size > 1; }) > 1;
}

template <class Sizes>
void warn_of_rows(TokenArray& array, const Sizes& shape) {
  if (!has_rows(shape)) return;
  array.warnings.push_back(
      fmt::format("its rows of {} are joined into one run of tokens, so a window may span two rows and any "
                  "padding is trained on",
                  *(shape.end() - 1)));
}

void check_size(const InputFile& file, const Layout& layout) {
  const std::uint64_t bytes = file.size() - layout.offset;
  if (bytes % layout.width == 0 && bytes / layout.width == layout.count) return;
  fail(file, fmt::format("its header promises {} tokens of {} bytes, but {} bytes follow; the file is {}",
                         layout.count, layout.width, bytes,
                         bytes / layout.width < layout.count ? "truncated" : "damaged"));
}

// Read as uint16, wider ids give a value near zero in every second place, and larger ones between.
bool seems_wider_than_16_bits(std::string_view start) {
  const std::size_t pairs = start.size() / 4;
  const auto half = [&](std::size_t i) { return load_unaligned<std::uint16_t>(start.data() + 2 * i); };
  int highest = 0;
  for (std::size_t i = 0; i < pairs; ++i) highest = std::max<int>(highest, half(2 * i + 1));
  std::size_t larger = 0;
  for (std::size_t i = 0; i < pairs; ++i) larger += half(2 * i) > (highest <= 3 ? 3 : 4 * highest);
  return pairs >= 32 && highest < 16 && 8 * larger > pairs;
}

// Ids have bytes below 32 among them, which text has not.
bool seems_to_be_text(std::string_view start) {
  const auto is_control = [](unsigned char byte) { return byte < ' ' && (byte < '\t' || byte > '\r'); };
  const auto is_ascii = [](unsigned char byte) { return byte < 0x80; };
  if (start.size() < 32 || std::any_of(start.begin(), start.end(), is_control)) return false;
  return valid_utf8_prefix(start) + 4 > start.size() ||
         10 * std::count_if(start.begin(), start.end(), is_ascii) > 9 * std::ssize(start);
}

// A bare .bin has no header to check, so anything would pass for uint16 ids.
void refuse_other_contents(const InputFile& file, std::string_view start) {
  if (const std::optional<Signature> other = find_signature(start))
    fail(file, fmt::format("this is {}, not a file of tokens", other->kind));
  if (start.size() >= llmc_header_bytes) {
    // Each kind of llm.c's files starts with a date of 2024 and a small version.
    const auto magic = load_unaligned<std::int32_t>(start.data());
    if (magic == llmc_magic_evaluation)
      fail(file,
           "this is an evaluation file of llm.c, with multiple-choice examples; name a file of training "
           "tokens");
    if (magic / 10'000 == 2024 && load_unaligned<std::uint32_t>(start.data() + 4) < 16)
      fail(file, fmt::format("this is a model, tokenizer or other file of llm.c (magic {}), not its tokens",
                             magic));
  }
  if (seems_to_be_text(start))
    fail(file, "it holds text, not uint16 tokens; name it .txt, or .jsonl if it has records");
  if (file.size() % 4 == 0 && seems_wider_than_16_bits(start)) {
    fail(
        file,
        "it seems to hold 32- or 64-bit tokens, but a .bin without a header must be uint16; save it as .npy");
  }
}

Layout bin_layout(const InputFile& file, std::string_view start, Index rules) {
  const std::int32_t magic = start.size() >= 4 ? load_unaligned<std::int32_t>(start.data()) : 0;
  if (magic == llmc_magic_16 || magic == llmc_magic_32) {
    if (start.size() < llmc_header_bytes) fail(file, "the file is truncated within its llm.c header");
    Layout layout{llmc_header_bytes, load_unaligned<std::uint32_t>(start.data() + 8),
                  magic == llmc_magic_16 ? 2U : 4U};
    check_size(file, layout);
    return layout;
  }
  if (start.starts_with("PK\x03\x04"))
    fail(file, "this is a zip archive, such as a PyTorch model, not a file of tokens");
  if (rules > 1) refuse_other_contents(file, start);
  if (file.size() % 2 != 0)
    fail(file, "it has an odd number of bytes, so it is truncated or does not hold uint16 tokens");
  return {0, file.size() / 2};
}

// The header is a Python literal: {'descr': '<u2', 'fortran_order': False, 'shape': (3, 4), }
class NpyHeader {
 public:
  NpyHeader(const InputFile& file, std::string text) : file_(file), text_(std::move(text)) {
    std::erase_if(text_,
                  [](char character) { return character == ' ' || character == '\t' || character == '\n'; });
    std::replace(text_.begin(), text_.end(), '"', '\'');
  }

  void read_type(Layout& layout) const {
    const std::string_view rest = after("'descr':");
    const std::string_view type = rest.starts_with('\'') ? rest.substr(1, rest.find('\'', 1) - 1) : rest;
    const auto among = [&](std::size_t i, std::string_view choices) {
      return choices.find(type[i]) != std::string_view::npos;
    };
    if (type.size() != 3 || !among(0, "<>|=") || !among(1, "iu") || !among(2, "1248")) {
      fail(file_,
           fmt::format("its dtype is {}, but tokens are integers; convert it, as with .astype('int32')",
                       excerpt(type, 20)));
    }
    layout.big_endian = type[0] == '>';
    layout.is_signed = type[1] == 'i';
    layout.width = type[2] - '0';
  }

  void read_shape(Layout& layout) const {
    std::string_view rest = after("'shape':(");
    std::uint64_t count = 1;
    while (!rest.starts_with(')')) {
      std::uint64_t size = 0;
      const auto result = std::from_chars(rest.data(), rest.data() + rest.size(), size);
      if (result.ec != std::errc() || __builtin_mul_overflow(count, size, &count)) {
        fail(file_, "the shape in its .npy header is malformed or too large");
      }
      layout.shape.push_back(size);
      rest.remove_prefix(result.ptr - rest.data());
      if (rest.starts_with('L')) rest.remove_prefix(1);  // written by Python 2
      if (rest.starts_with(',')) rest.remove_prefix(1);
    }
    if (has_rows(layout.shape) && !after("'fortran_order':").starts_with("False")) {
      fail(file_, "the array is in Fortran order; save np.ascontiguousarray(tokens)");
    }
    layout.count = count;
  }

 private:
  std::string_view after(std::string_view key) const {
    const std::size_t at = text_.find(key);
    if (at == std::string::npos) fail(file_, fmt::format("its .npy header is malformed: it lacks {}", key));
    return std::string_view(text_).substr(at + key.size());
  }

  const InputFile& file_;
  std::string text_;
};

Layout npy_layout(const InputFile& file, std::string_view start) {
  if (!start.starts_with(npy_magic)) fail(file, "this is not a .npy file; write it with numpy.save");
  if (start.size() < 12) fail(file, "the file is truncated within its header");
  const int version = static_cast<unsigned char>(start[6]);
  if (version < 1 || version > 3)
    fail(file, fmt::format("version {} of the .npy format is not supported", version));
  const std::uint64_t prefix = version == 1 ? 10 : 12;
  const std::uint64_t length =
      version == 1 ? load_unaligned<std::uint16_t>(&start[8]) : load_unaligned<std::uint32_t>(&start[8]);
  if (length > max_npy_header_bytes)
    fail(file, fmt::format("its header is longer than the limit of {} bytes", max_npy_header_bytes));
  if (prefix + length > file.size()) fail(file, "the file is truncated within its header");
  const NpyHeader header(file, file.read_up_to(prefix, length));
  Layout layout{.offset = prefix + length};
  header.read_type(layout);
  header.read_shape(layout);
  check_size(file, layout);
  return layout;
}

template <class Stored>
void read_as(const InputFile& file, const Layout& layout, Index first, std::span<Token> tokens) {
  constexpr std::size_t block_size = 1 << 12;
  char block[block_size * sizeof(Stored)];
  for (std::size_t done = 0; done < tokens.size(); done += block_size) {
    const std::size_t count = std::min(block_size, tokens.size() - done);
    file.read(layout.offset + (first + done) * sizeof(Stored), block, count * sizeof(Stored));
    for (std::size_t i = 0; i < count; ++i) {
      char* bytes = block + i * sizeof(Stored);
      if (layout.big_endian) std::reverse(bytes, bytes + sizeof(Stored));
      const auto value = load_unaligned<Stored>(bytes);
      if (!std::in_range<Token>(value)) {
        fail(file, fmt::format("the token id {} at position {} is outside any vocabulary", value,
                               first + done + i));
      }
      tokens[done + i] =
          static_cast<Token>(value);  // NOLINT(bugprone-signed-char-misuse): int8 is a number here
    }
  }
}

template <class Unsigned>
auto reader_for(const Layout& layout) {
  return layout.is_signed ? read_as<std::make_signed_t<Unsigned>> : read_as<Unsigned>;
}

TokenArray open_hdf5(const std::filesystem::path& path, const std::shared_ptr<const InputFile>& input,
                     std::string dataset) {
  const Hdf5Reader file(path);
  std::vector<std::string> names = file.names();
  const auto listed = [&] { return excerpt(fmt::format("{}", fmt::join(names, ", ")), 200); };
  if (dataset.empty()) dataset = names.size() == 1 ? names[0] : "tokens";
  if (!file.contains(dataset))
    throw InputError(
        fmt::format("{} has no dataset {}; it holds {}", shown(path), excerpt(dataset), listed()));
  file.read_integers(dataset, 0, {});  // refuses what is not an array of integers

  const auto read = [held = input->is_held() ? std::optional(file) : std::nullopt, input, dataset](
                        Index first, std::span<Token> tokens) {
    (held ? *held : Hdf5Reader(input->unchanged_path())).read_integers(dataset, first, tokens);
  };
  TokenArray array{shown(path), file.shape(dataset).count(), read,
                   fmt::format("tokens (dataset {})", excerpt(dataset))};
  const Shape shape = file.shape(dataset);
  array.shape.assign(shape.begin(), shape.end());
  warn_of_rows(array, shape);
  std::erase(names, dataset.substr(0, dataset.find('/')));
  if (!names.empty()) {
    array.warnings.push_back(
        fmt::format("only {} is read, and each token's target is the next one; not used: {}",
                    excerpt(dataset), listed()));
  }
  return array;
}

}  // namespace

std::string lowercase_extension(const std::filesystem::path& path) {
  std::string extension = path.extension();
  for (char& character : extension) {
    if (character >= 'A' && character <= 'Z') character += 'a' - 'A';
  }
  return extension;
}

bool is_token_file(const std::filesystem::path& path) {
  const std::string extension = lowercase_extension(path);
  return extension == ".bin" || extension == ".npy" || extension == ".h5" || extension == ".hdf5";
}

TokenArray open_token_file(const std::filesystem::path& path, const FileOptions& options) {
  const auto file = std::make_shared<const InputFile>(path);
  const std::string start = file->read_up_to(0, 4096);
  refuse_lfs_pointer(start, file->name());
  const std::string extension = lowercase_extension(path);
  if (start.starts_with(hdf5_magic) || extension == ".h5" || extension == ".hdf5")
    return open_hdf5(path, file, options.field);

  const Layout layout = start.starts_with(npy_magic) || extension == ".npy"
                            ? npy_layout(*file, start)
                            : bin_layout(*file, start, options.rules);
  const auto read = layout.width == 1   ? reader_for<std::uint8_t>(layout)
                    : layout.width == 2 ? reader_for<std::uint16_t>(layout)
                    : layout.width == 4 ? reader_for<std::uint32_t>(layout)
                                        : reader_for<std::uint64_t>(layout);
  TokenArray array{file->name(), static_cast<Index>(layout.count),
                   [=](Index first, std::span<Token> tokens) { read(*file, layout, first, tokens); },
                   fmt::format("{}int{} tokens", layout.is_signed ? "" : "u", 8 * layout.width)};
  array.shape.assign(layout.shape.begin(), layout.shape.end());
  warn_of_rows(array, layout.shape);
  if (!options.field.empty())
    array.warnings.push_back(spelled("field") + " is not used, because the file is one array");
  return array;
}

}  // namespace headlight::detail
