// Refuses a setting that is outside its range, by name.
#pragma once

#include <headlight/autograd/error.h>
#include <headlight/autograd/shape.h>

#include <fmt/format.h>

#include <cmath>

namespace headlight::detail {

inline void check_range(const char* name, Index value, Index least, Index most) {
  if (value < least || value > most) {
    throw InputError(fmt::format("{} is {}; it must be from {} to {}", name, value, least, most), name);
  }
}

inline void check_number(const char* name, double value, bool in_range, const char* range) {
  if (!std::isfinite(value) || !in_range)
    throw InputError(fmt::format("{} is {}; it must be {}", name, value, range), name);
}

}  // namespace headlight::detail
