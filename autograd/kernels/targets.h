// Which SIMD targets are compiled, and which one runs. Include this before any Highway header.
#pragma once

// The kernels keep vectors in arrays, which scalable vectors do not allow. CPUs from before AVX2 use the
// scalar target, with OpenBLAS for their products.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

#include <cstdint>
#include <string>
#include <vector>

namespace headlight::kernels {

using Target = std::int64_t;  // Highway's bit for it

const std::vector<Target>& available_targets();  // best first, capped by HEADLIGHT_SIMD
Target current_target();
void use_target(Target target);
std::string target_name(Target target);

}  // namespace headlight::kernels

// The current target's version of a function that HWY_EXPORT has listed.
#define HEADLIGHT_DISPATCH(function) (::headlight::kernels::current_target(), HWY_DYNAMIC_DISPATCH(function))
