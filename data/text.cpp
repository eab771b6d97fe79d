#include <headlight/data/text.h>

#include <headlight/data/detail/utf8.h>

#include <fmt/format.h>

namespace headlight {
namespace {

using detail::Character;
using detail::first_character;

bool is_invisible_control(char32_t code) {
  return (code >= 0x80 && code < 0xA0) || code == 0x61C || code == 0x200E || code == 0x200F ||
         (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069) || code == 0xFEFF;
}

}  // namespace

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
