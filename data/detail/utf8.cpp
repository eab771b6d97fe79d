#include <headlight/data/detail/utf8.h>

#include <utf8proc.h>

#include <algorithm>

namespace headlight::detail {
namespace {

constexpr std::size_t longest_character = 4;

// The size of the first character, or a negative number if it is not valid.
utf8proc_ssize_t decode_first(std::string_view text, utf8proc_int32_t& code) {
  return utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
}

// Whether more bytes could make a character of `start`. The lowest or the highest continuation byte would.
bool can_be_completed(std::string_view start) {
  utf8proc_int32_t code = 0;
  return decode_first(std::string(start) + "\x80\x80\x80", code) > 0 ||
         decode_first(std::string(start) + "\xBF\xBF\xBF", code) > 0;
}

}  // namespace

Character first_character(std::string_view text) {
  utf8proc_int32_t code = 0;
  if (const utf8proc_ssize_t size = decode_first(text, code); size > 0)
    return {static_cast<char32_t>(code), static_cast<std::size_t>(size)};
  std::size_t size = 0;
  while (size < text.size() && can_be_completed(text.substr(0, size + 1))) ++size;
  return {0, std::max<std::size_t>(size, 1),
          size == text.size() ? Character::Status::unfinished : Character::Status::invalid};
}

std::size_t valid_utf8_prefix(std::string_view text) {
  std::size_t at = 0;
  while (at < text.size()) {
    const Character character = first_character(text.substr(at));
    if (!character.valid()) break;
    at += character.size;
  }
  return at;
}

std::string to_utf8(char32_t code) {
  utf8proc_uint8_t bytes[longest_character];
  return {bytes, bytes + utf8proc_encode_char(static_cast<utf8proc_int32_t>(code), bytes)};
}

bool is_white_space(char32_t code) {
  const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(code));
  return category == UTF8PROC_CATEGORY_ZS || category == UTF8PROC_CATEGORY_ZL ||
         category == UTF8PROC_CATEGORY_ZP || (code >= '\t' && code <= '\r') || code == 0x85;
}

void clean_text(std::string& text) {
  std::size_t marks = 0;
  while (std::string_view(text).substr(marks).starts_with(byte_order_mark)) marks += byte_order_mark.size();
  text.erase(0, marks);

  std::size_t kept = text.find('\r');
  if (kept == std::string::npos) return;
  for (std::size_t at = kept; at < text.size(); ++at) {
    const std::string_view rest = std::string_view(text).substr(at);
    if (rest.starts_with("\r\n") || rest.starts_with("\r\r\n")) continue;  // the latter if converted twice
    text[kept++] = text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(kept);
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(line.size() < text.size() ? line.size() + 1 : line.size());
  return line.substr(0, line.find_last_not_of(" \t\r") + 1);
}

}  // namespace headlight::detail
