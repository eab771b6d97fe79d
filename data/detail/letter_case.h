#pragma once

#include <string>
#include <string_view>

namespace headlight::detail {

// One spelling for names that differ only in letter case or in how their accents are composed.
std::string fold_case(std::string_view name);

}  // namespace headlight::detail
