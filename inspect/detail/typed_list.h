#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace headlight::detail {

// The items of a list as people type or paste it: 1,2 or 1 2 or [1, 2] or ('a', 'b',). Empty text is one
// empty item, and so is what a stray comma leaves.
std::vector<std::string> list_items(std::string_view text);

std::string_view without_brackets(std::string_view list);  // and without the spaces around it

}  // namespace headlight::detail
