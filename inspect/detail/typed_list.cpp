#include <headlight/inspect/detail/typed_list.h>

#include <algorithm>

namespace headlight::detail {
namespace {

constexpr std::string_view blanks = " \t\r\n";

std::string_view without_blanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

bool is_between(std::string_view text, char open, char close) {
  return text.size() >= 2 && text.front() == open && text.back() == close;
}

}  // namespace

std::string_view without_brackets(std::string_view list) {
  list = without_blanks(list);
  while (is_between(list, '[', ']') || is_between(list, '(', ')'))
    list = without_blanks(list.substr(1, list.size() - 2));
  return list;
}

std::vector<std::string> list_items(std::string_view text) {
  std::vector<std::string> items;
  const bool is_cut_off = without_blanks(text).ends_with(',');
  text = without_brackets(text);
  do {
    std::string_view item = text.substr(0, text.find_first_of(", \t\r\n"));
    text = without_blanks(text.substr(item.size()));
    if (text.starts_with(',')) text = without_blanks(text.substr(1));
    if (is_between(item, '\'', '\'') || is_between(item, '"', '"')) item = item.substr(1, item.size() - 2);
    items.emplace_back(item);
  } while (!text.empty());
  if (is_cut_off) items.emplace_back();
  return items;
}

}  // namespace headlight::detail
