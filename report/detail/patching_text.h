#pragma once

#include <headlight/report/display.h>

namespace headlight::detail {

// Each gives nothing if the analysis lacks that part.
std::string pairs_section(const Analysis& analysis, const DisplayOptions& options);
std::string patching_section(const Analysis& analysis, const DisplayOptions& options);

}  // namespace headlight::detail
