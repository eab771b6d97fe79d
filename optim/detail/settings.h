#pragma once

#include <limits>

namespace headlight::detail {

// Throws an InputError unless 0 <= value < below.
void expect_setting(const char* name, double value, double below = std::numeric_limits<double>::infinity());

}  // namespace headlight::detail
