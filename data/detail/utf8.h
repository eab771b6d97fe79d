#pragma once

#include <string>
#include <string_view>

namespace headlight::detail {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

struct Character {
  enum class Status { valid, invalid, unfinished };  // unfinished: the text ends inside it

  char32_t code = 0;
  std::size_t size = 1;  // in bytes; of a bad character, the longest start that could have been good
  Status status = Status::valid;

  bool valid() const { return status == Status::valid; }
};

Character first_character(std::string_view text);  // `text` is not empty
std::size_t valid_utf8_prefix(std::string_view text);
std::string to_utf8(char32_t code);
bool is_white_space(char32_t code);

// Drops byte-order marks from the start, and makes every line end in \n.
void clean_text(std::string& text);

// Removes the first line from `text`, and returns it without its line end and trailing blanks.
std::string_view take_line(std::string_view& text);

}  // namespace headlight::detail
