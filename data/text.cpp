#include <headlight/data/text.h>

#include <headlight/autograd/error.h>
#include <headlight/data/detail/utf8.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight {
namespace {

using namespace std::string_view_literals;
using detail::Character;
using detail::first_character;

// Files that get mistaken for text, by their first bytes.
constexpr std::pair<std::string_view, std::string_view> other_formats[] = {
    {"\xFF\xFE\0\0"sv, "UTF-32 text; save it as UTF-8"},
    {"\0\0\xFE\xFF"sv, "UTF-32 text; save it as UTF-8"},
    {"\x1F\x8B", "compressed with gzip; unpack it first"},
    {"\x28\xB5\x2F\xFD", "compressed with zstd; unpack it first"},
    {"\xFD\x37zXZ", "compressed with xz; unpack it first"},
    {"PK\x03\x04", "a zip archive or an office document; unpack it, or save it as plain text"},
    {"%PDF-", "a PDF document; save it as plain text"},
    {"PAR1\x15", "a Parquet table; convert it to JSON Lines"},
    {"\x89HDF", "an HDF5 file, not text"},
    {"\x93NUMPY", "a NumPy array, not text"},
};

enum class ByteOrder { none, little, big };

// Without a mark, UTF-16 shows as zero bytes on one side: spaces, digits and line ends have them.
ByteOrder utf16_order(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE")) return ByteOrder::little;
  if (bytes.starts_with("\xFE\xFF")) return ByteOrder::big;
  if (bytes.size() % 2 != 0) return ByteOrder::none;
  const std::string_view start = bytes.substr(0, 4096);
  std::size_t zeros[2] = {0, 0};
  for (std::size_t i = 0; i < start.size(); ++i) zeros[i % 2] += start[i] == '\0';
  if (std::max(zeros[0], zeros[1]) * 32 <= start.size()) return ByteOrder::none;
  return zeros[1] > 4 * zeros[0]   ? ByteOrder::little
         : zeros[0] > 4 * zeros[1] ? ByteOrder::big
                                   : ByteOrder::none;
}

std::size_t line_at(std::string_view text, std::size_t at) {
  return 1 + std::count(text.begin(), text.begin() + at, '\n');
}

std::string from_utf16(std::string_view bytes, ByteOrder order, const std::string& source) {
  const auto unit = [&](std::size_t at) -> char32_t {
    const auto first = static_cast<unsigned char>(bytes[at]);
    const auto second = static_cast<unsigned char>(bytes[at + 1]);
    return order == ByteOrder::little ? second << 8 | first : first << 8 | second;
  };
  std::string text;
  const auto broken = [&] {
    return InputError(fmt::format("{} line {}: the UTF-16 text is broken or cut off; save it again as UTF-8",
                                  source, line_at(text, text.size())));
  };
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    if (at + 2 > bytes.size()) throw broken();
    char32_t code = unit(at);
    if (code >= 0xD800 && code < 0xE000) {
      at += 2;
      if (code >= 0xDC00 || at + 2 > bytes.size() || unit(at) >> 10 != 0xDC00 >> 10) throw broken();
      code = 0x10000 + ((code & 0x3FF) << 10 | (unit(at) & 0x3FF));
    }
    text += detail::to_utf8(code);
  }
  return text;
}

bool is_invisible_control(char32_t code) {
  return (code >= 0x80 && code < 0xA0) || code == 0x61C || code == 0x200E || code == 0x200F ||
         (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069) || code == 0xFEFF;
}

}  // namespace

std::string decode_text(std::string bytes, const std::string& source) {
  for (const auto& [signature, description] : other_formats) {
    if (bytes.starts_with(signature)) throw InputError(fmt::format("{} is {}", source, description));
  }
  if (const ByteOrder order = utf16_order(bytes); order != ByteOrder::none) {
    bytes = from_utf16(bytes, order, source);
  }
  if (bytes.ends_with('\x1A')) bytes.pop_back();  // DOS's end-of-file mark
  detail::clean_text(bytes);

  if (const std::size_t at = bytes.find('\0'); at != std::string::npos) {
    throw InputError(
        fmt::format("{} line {}: a zero byte, as in binary data, UTF-32, or UTF-16 with no byte-order mark; "
                    "save it as UTF-8 text without any",
                    source, line_at(bytes, at)));
  }
  if (const std::size_t at = detail::valid_utf8_prefix(bytes); at < bytes.size()) {
    throw InputError(fmt::format(
        "{} line {}: byte 0x{:02X} is not valid UTF-8. The file may be cut off, or in another encoding "
        "such as Windows-1252 or Latin-1; convert it, as with `iconv -f WINDOWS-1252 -t UTF-8`",
        source, line_at(bytes, at), static_cast<unsigned char>(bytes[at])));
  }
  return bytes;
}

bool is_utf8(std::string_view text) { return detail::valid_utf8_prefix(text) == text.size(); }

std::string to_valid_utf8(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const Character character = first_character(bytes);
    text += character.valid() ? bytes.substr(0, character.size) : "\xEF\xBF\xBD";
    bytes.remove_prefix(character.size);
  }
  return text;
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const Character character = first_character(text);
    const std::string_view bytes = text.substr(0, character.size);
    if (bytes == "\n" || bytes == "\r" || bytes == "\t") {
      shown += bytes == "\n" ? "\\n" : bytes == "\r" ? "\\r" : "\\t";
    } else if (!character.valid() || character.code < 0x20 || character.code == 0x7F) {
      for (const char byte : bytes) shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    } else if (is_invisible_control(character.code)) {
      shown += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(character.code));
    } else {
      shown += bytes;
    }
    text.remove_prefix(character.size);
  }
  return shown;
}

std::string excerpt(std::string_view text, std::size_t max_characters) {
  std::size_t end = 0;
  for (std::size_t i = 0; i < max_characters && end < text.size(); ++i) {
    end += first_character(text.substr(end)).size;
  }
  return fmt::format("\"{}{}\"", printable(text.substr(0, end)), end < text.size() ? "..." : "");
}

}  // namespace headlight
