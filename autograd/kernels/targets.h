// Which SIMD targets are compiled, and which one runs. Include this before any Highway header.
#pragma once

// The targets that have a register tile. Any that a later Highway adds stays off until the kernels are tuned
// for it; CPUs that have it run the best of these. Scalable vectors can't join, since tiles are arrays of
// vectors. Every 64-bit Arm CPU has NEON, so there the compiler's own baseline serves.
#define HEADLIGHT_TILED_TARGETS (HWY_AVX3 | HWY_AVX2 | HWY_BASELINE_NEON)

// Other CPUs use the scalar target, with OpenBLAS for their products.
#define HWY_DISABLED_TARGETS (~(HEADLIGHT_TILED_TARGETS | HWY_SCALAR))
// In Highway's other fallback, EMU128, later versions make x / 0 equal 0, which would hide divergence.
#define HWY_BROKEN_EMU128 1

#include <cstdint>
#include <string>
#include <vector>

namespace headlight::kernels {

using Target = std::int64_t;  // Highway's bit for it

std::vector<Target> compiled_targets();          // best first
const std::vector<Target>& available_targets();  // those that this CPU runs, capped by HEADLIGHT_SIMD
Target current_target();
void use_target(Target target);
std::string target_name(Target target);
bool has_tile(Target target);

}  // namespace headlight::kernels

// The current target's version of a function that HWY_EXPORT has listed.
#define HEADLIGHT_DISPATCH(function) (::headlight::kernels::current_target(), HWY_DYNAMIC_DISPATCH(function))
