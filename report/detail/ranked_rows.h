// For the terminal's tables that list the largest of many values.
#pragma once

#include <headlight/report/table.h>

#include <algorithm>
#include <cmath>

namespace headlight::detail {

// Largest first, and no more than the options' rows.
template <class Item, class Size>
std::vector<Item> largest(std::vector<Item> items, Size size, const DisplayOptions& options) {
  const auto rank = [&](const Item& item) { return std::isnan(size(item)) ? HUGE_VAL : size(item); };
  std::stable_sort(items.begin(), items.end(), [&](auto& a, auto& b) { return rank(a) > rank(b); });
  if (options.rows > 0 && std::ssize(items) > options.rows)
    items.erase(items.begin() + options.rows, items.end());
  return items;
}

std::string omitted(std::size_t total, const DisplayOptions& options);  // a line that counts the rest

// With any other that the head has on another input, as in "sink / induction".
Cell label_cell(const Analysis& analysis, const std::string& head);

}  // namespace headlight::detail
