#include <headlight/autograd/kernels/targets.h>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <headlight/autograd/error.h>
#include <hwy/targets.h>

#include <algorithm>
#include <atomic>
#include <cctype>
#include <cstdlib>

namespace headlight::kernels {
namespace {

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

std::vector<Target> detect_targets() {
  // Highway 1.0.3 doesn't count NEON as supported on a CPU without AES, which the kernels never use.
  const Target supported = hwy::SupportedTargets() | HWY_STATIC_TARGET;
  std::vector<Target> targets = compiled_targets();
  std::erase_if(targets, [&](Target target) { return (target & supported) == 0; });
  const char* const setting = std::getenv("HEADLIGHT_SIMD");
  if (setting == nullptr || *setting == '\0') return targets;

  std::vector<std::string> names;
  for (const Target cap : compiled_targets()) {
    names.push_back(target_name(cap));
    if (names.back() != lower_case(setting)) continue;
    std::erase_if(targets, [cap](Target target) { return target < cap; });  // a lower bit is a better target
    return targets;
  }
  throw InputError(fmt::format("HEADLIGHT_SIMD names no SIMD target; unset it, or choose from {}",
                               fmt::join(names, ", ")));
}

std::atomic<Target> chosen = 0;

}  // namespace

std::vector<Target> compiled_targets() {
  std::vector<Target> targets;
  for (Target rest = HWY_TARGETS; rest != 0; rest &= rest - 1) targets.push_back(rest & -rest);
  return targets;
}

const std::vector<Target>& available_targets() {
  static const std::vector<Target> targets = detect_targets();
  return targets;
}

Target current_target() {
  if (chosen == 0) use_target(available_targets().front());
  return chosen;
}

void use_target(Target target) {
  hwy::SetSupportedTargetsForTest(target);  // Highway's only way to pick a target outright
  hwy::GetChosenTarget().Update(target);
  chosen = target;
}

std::string target_name(Target target) {
  if (target == HWY_AVX3) return "avx512";
  if ((target & HWY_BASELINE_NEON) != 0) return "neon";
  return lower_case(hwy::TargetName(target));
}

bool has_tile(Target target) { return (target & HEADLIGHT_TILED_TARGETS) != 0; }

}  // namespace headlight::kernels
