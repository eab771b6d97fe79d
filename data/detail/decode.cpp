// From a file's bytes to clean UTF-8.
#include <headlight/autograd/error.h>
#include <headlight/autograd/host.h>
#include <headlight/data/detail/signatures.h>
#include <headlight/data/detail/utf8.h>
#include <headlight/data/text.h>

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <memory>

namespace headlight {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view name_the_text = "name a file of text instead";
constexpr detail::Signature signatures[] = {
    {"\x1F\x8B\x08", "compressed with gzip", "unpack it first"},
    {"\x28\xB5\x2F\xFD", "compressed with zstd", "unpack it first"},
    {"\xFD\x37zXZ", "compressed with xz", "unpack it first"},
    {"BZh91AY&SY", "compressed with bzip2", "unpack it first"},
    {"PK\x03\x04", "a zip archive or an office document", "unpack it, or save it as plain text or CSV"},
    {"\xD0\xCF\x11\xE0", "an office document", "save it as plain text or CSV"},
    {"%PDF-", "a PDF document", "save it as plain text"},
    {"PAR1\x15", "a Parquet table", "convert it to JSON Lines"},
    {"\x89HDF", "an HDF5 file", "name it .h5"},
    {"\x93NUMPY", "a NumPy array", "name it .npy"},
    {"\x89PNG", "a PNG image", name_the_text},
    {"\xFF\xD8\xFF\xE0", "a JPEG image", name_the_text},
    {"\xFF\xD8\xFF\xE1", "a JPEG image", name_the_text},
};

bool has_utf32_mark(std::string_view bytes) {
  return bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv);
}

// Empty for UTF-8. Without a mark, UTF-16 shows as zero bytes on one side: spaces, digits and line ends have
// them.
std::string encoding_of(std::string_view bytes, const std::string& named) {
  if (has_utf32_mark(bytes)) return named;
  if (bytes.starts_with(detail::byte_order_mark)) return "";
  if (bytes.starts_with("\xFF\xFE")) return "UTF-16LE";
  if (bytes.starts_with("\xFE\xFF")) return "UTF-16BE";
  if (!named.empty() || bytes.size() % 2 != 0) return named;
  const std::string_view start = bytes.substr(0, 4096);
  std::size_t zeros[2] = {0, 0};
  for (std::size_t i = 0; i < start.size(); ++i) zeros[i % 2] += start[i] == '\0';
  if (std::max(zeros[0], zeros[1]) * 32 <= start.size()) return "";
  return zeros[1] > 4 * zeros[0] ? "UTF-16LE" : zeros[0] > 4 * zeros[1] ? "UTF-16BE" : "";
}

struct Conversion {
  std::string text;  // up to the error
  int error = 0;     // EILSEQ for a bad character, EINVAL for one that is cut off
};

Conversion convert_to_utf8(std::string_view bytes, const std::string& encoding) {
  // A slash would start options such as //IGNORE, which drop text silently.
  const bool is_name = encoding.find('/') == std::string::npos;
  iconv_t opened = is_name ? iconv_open("UTF-8", encoding.c_str()) : nullptr;
  if (!is_name || reinterpret_cast<std::intptr_t>(opened) == -1) {
    throw InputError(fmt::format(
        "the encoding {} is unknown; `iconv -l` lists the names, such as windows-1252, latin1 and shift_jis",
        excerpt(encoding)));
  }
  const std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)> converter(opened, iconv_close);
  Conversion result;
  char* input = const_cast<char*>(bytes.data());
  std::size_t input_left = bytes.size();
  for (bool flushed = false; !flushed && result.error == 0;) {
    flushed = input_left == 0;  // some encodings hold a letter back until they know that no accent follows
    char block[1 << 14];
    char* output = block;
    std::size_t room = sizeof block;
    const std::size_t status = iconv(opened, flushed ? nullptr : &input, &input_left, &output, &room);
    if (status == static_cast<std::size_t>(-1) && errno != E2BIG) result.error = errno;
    result.text.append(block, output);
  }
  return result;
}

std::size_t line_at(std::string_view text, std::size_t at) {
  return 1 + std::count(text.begin(), text.begin() + at, '\n');
}

}  // namespace

std::optional<detail::Signature> detail::find_signature(std::string_view start) {
  for (const Signature& signature : signatures) {
    if (start.starts_with(signature.start)) return signature;
  }
  return std::nullopt;
}

bool detail::is_binary(std::string_view start, const std::string& encoding) {
  if (start.find('\0') == std::string_view::npos || has_utf32_mark(start)) return false;
  const std::string found = encoding_of(start, encoding);
  if (found.empty()) return true;
  const Conversion converted = convert_to_utf8(start, found);
  return converted.error == EILSEQ || converted.text.find('\0') != std::string::npos;
}

std::string decode_text(std::string bytes, const std::string& source, const std::string& encoding) {
  if (const std::optional<detail::Signature> other = detail::find_signature(bytes))
    throw InputError(fmt::format("{} is {}; {}", source, other->kind, other->remedy));
  if (encoding.empty() && has_utf32_mark(bytes))
    throw InputError(
        source + " is UTF-32 text; save it as UTF-8, or give " + spelled("encoding", "utf-32") + " for data",
        "encoding");

  int error = 0;
  const std::string found = encoding_of(bytes, encoding);
  if (!found.empty()) {
    Conversion converted = convert_to_utf8(bytes, found);
    bytes = std::move(converted.text);
    error = converted.error;
  }
  if (bytes.ends_with('\x1A')) bytes.pop_back();  // DOS's end-of-file mark
  detail::clean_text(bytes);

  if (error != 0) {
    throw InputError(
        fmt::format("{} line {}: the {} text is broken or cut off; {}", source, line_at(bytes, bytes.size()),
                    found == encoding ? printable(found) : "UTF-16",
                    found == encoding ? "check " + spelled("encoding") + ", or save it as UTF-8"
                                      : "save it again as UTF-8"),
        found == encoding ? "encoding" : "");
  }
  if (const std::size_t at = bytes.find('\0'); at != std::string::npos) {
    throw InputError(
        fmt::format("{} line {}: a zero byte, as in binary data, UTF-32, or UTF-16 with no byte-order mark; "
                    "save it as UTF-8 text without any",
                    source, line_at(bytes, at)));
  }
  if (const std::size_t at = detail::valid_utf8_prefix(bytes); at < bytes.size()) {
    throw InputError(
        fmt::format("{} line {}: byte 0x{:02X} is not valid UTF-8. The file may be cut off, or in another "
                    "encoding such as "
                    "Windows-1252 or Latin-1; save it as UTF-8, or name the encoding of data, as in {}",
                    source, line_at(bytes, at), static_cast<unsigned char>(bytes[at]),
                    spelled("encoding", "windows-1252")),
        "encoding");
  }
  return bytes;
}

}  // namespace headlight
