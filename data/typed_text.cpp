#include <headlight/data/typed_text.h>

#include <headlight/autograd/error.h>
#include <headlight/data/text.h>

#include <utf8proc.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <memory>
#include <optional>
#include <type_traits>

namespace headlight {
namespace {

constexpr std::string_view blanks = " \t\r\n";

std::string_view without_blanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

bool is_between(std::string_view text, char open, char close) {
  return text.size() >= 2 && text.front() == open && text.back() == close;
}

std::string_view without_brackets(std::string_view list) {
  list = without_blanks(list);
  while (is_between(list, '[', ']') || is_between(list, '(', ')'))
    list = without_blanks(list.substr(1, list.size() - 2));
  return list;
}

// The value of 1e3 or 1000.0. Not of 1.000, which may mean a thousand.
std::optional<double> whole_real(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool is_plain = text.find_first_of("eE") != std::string_view::npos || text.ends_with(".0");
  if (!is_plain || error != std::errc() || end != text.data() + text.size() || value != std::floor(value))
    return std::nullopt;
  return value;
}

}  // namespace

std::string fold_case(std::string_view name) {
  const std::string valid = to_valid_utf8(name);
  utf8proc_uint8_t* folded = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(valid.data()), std::ssize(valid), &folded,
                   static_cast<utf8proc_option_t>(UTF8PROC_CASEFOLD | UTF8PROC_COMPOSE));
  if (size < 0) throw std::bad_alloc();
  const std::unique_ptr<void, void (*)(void*)> owner(folded, std::free);
  return {folded, folded + size};
}

template <class T>
T parse_number(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const std::string quoted = "'" + printable(text.substr(0, 40)) + "'";
  if (error == std::errc::result_out_of_range) throw InputError(quoted + " is out of range");
  if constexpr (std::is_integral_v<T>) {
    if (const std::optional<double> real = whole_real(text); real && (std::is_signed_v<T> || *real >= 0)) {
      constexpr int exact_bits =
          std::min(std::numeric_limits<T>::digits, std::numeric_limits<double>::digits);
      if (std::abs(*real) >= std::ldexp(1, exact_bits)) throw InputError(quoted + " is out of range");
      return static_cast<T>(*real);
    }
  }
  if (error != std::errc() || end != text.data() + text.size() ||
      !std::isfinite(static_cast<double>(value))) {
    const char* expected = std::is_floating_point_v<T> ? "a number"
                           : std::is_signed_v<T>       ? "a whole number"
                                                       : "a whole number of at least 0";
    throw InputError(std::string("expected ") + expected + ", but got " + quoted);
  }
  return value;
}

template double parse_number(std::string_view text);
template int parse_number(std::string_view text);
template long parse_number(std::string_view text);
template long long parse_number(std::string_view text);
template unsigned long parse_number(std::string_view text);
template unsigned long long parse_number(std::string_view text);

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

std::vector<std::string> items_between_commas(std::string_view text) {
  text = without_brackets(text);
  std::vector<std::string> items;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find(',', begin), text.size());
    items.emplace_back(without_blanks(text.substr(begin, end - begin)));
    begin = end + 1;
  }
  return items;
}

}  // namespace headlight
