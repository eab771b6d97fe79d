// Kernels that move elements.
#pragma once

#include <headlight/autograd/kernels/view.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

namespace headlight::kernels {

// An integer saturates, and is 0 for NaN.
template <class To, class From>
To convert(From value) {
  if constexpr (std::is_integral_v<To> && !std::is_integral_v<From>) {
    using Limits = std::numeric_limits<To>;
    return std::isnan(value) ? 0 : static_cast<To>(std::clamp<double>(value, Limits::min(), Limits::max()));
  } else {
    return static_cast<To>(value);
  }
}

double element(const View& x, Index offset);
void fill(const View& out, double value);
void copy(const View& from, const View& to);  // broadcasts and converts

}  // namespace headlight::kernels
