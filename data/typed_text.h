// Names, numbers and lists as people type them in flags and settings.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace headlight {

// One spelling for names that differ only in letter case or in how their accents are composed.
std::string fold_case(std::string_view name);

// T is double, int, long, long long, or one of the last two unsigned. A whole number may be written 1e3.
// Anything but one finite number in T's range is an InputError.
template <class T>
T parse_number(std::string_view text);

// The items of 1,2 or 1 2 or [1, 2] or ('a', 'b',). Empty text is one empty item, and so is what a stray
// comma leaves.
std::vector<std::string> list_items(std::string_view text);

// The same for items that may hold spaces and quotes: only commas part them.
std::vector<std::string> items_between_commas(std::string_view text);

}  // namespace headlight
