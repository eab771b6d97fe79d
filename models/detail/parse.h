// Strict reading of the numbers that users type in flags and settings.
#pragma once

#include <headlight/autograd/error.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace headlight::detail {

// The items between commas, without the spaces around them. Empty text is one empty item.
inline std::vector<std::string> split_list(std::string_view text) {
  std::vector<std::string> items;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find(',', begin), text.size());
    std::string_view item = text.substr(begin, end - begin);
    item.remove_prefix(std::min(item.find_first_not_of(" \t\r\n"), item.size()));
    items.emplace_back(item.substr(0, item.find_last_not_of(" \t\r\n") + 1));
    begin = end + 1;
  }
  return items;
}

// The value of 1e3 or 1000.0. Not of 1.000, which may mean a thousand.
inline std::optional<double> whole_real(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool is_plain = text.find_first_of("eE") != std::string_view::npos || text.ends_with(".0");
  if (!is_plain || error != std::errc() || end != text.data() + text.size() || value != std::floor(value))
    return std::nullopt;
  return value;
}

template <class T>
T parse_number(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const std::string quoted = "'" + std::string(text.substr(0, 40)) + "'";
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

}  // namespace headlight::detail
