#include <headlight/autograd/error.h>
#include <headlight/autograd/kernels/parallel.h>
#include <headlight/autograd/kernels/products.h>
#include <headlight/autograd/kernels/targets.h>
#include <headlight/autograd/runtime.h>

#include <cblas.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <omp.h>

#include <atomic>
#include <utility>

namespace headlight {
namespace {

std::atomic<int>& thread_count() {
  static std::atomic<int> count = std::min(omp_get_max_threads(), kernels::max_threads);
  return count;
}

thread_local Precision current_precision = Precision::f32;

}  // namespace

std::string version() { return HEADLIGHT_VERSION; }

int threads() { return thread_count(); }

void set_threads(int count) {
  if (count < 1 || count > kernels::max_threads) {
    throw InputError(fmt::format("threads is {}; it must be from 1 to {}", count, kernels::max_threads));
  }
  thread_count() = count;
}

std::string simd_target() { return kernels::target_name(kernels::current_target()); }

std::vector<std::string> simd_targets() {
  std::vector<std::string> names;
  for (const auto target : kernels::available_targets()) names.push_back(kernels::target_name(target));
  return names;
}

void set_simd_target(const std::string& name) {
  for (const auto target : kernels::available_targets()) {
    if (kernels::target_name(target) == name) return kernels::use_target(target);
  }
  throw InputError(fmt::format("the SIMD target \"{}\" cannot run here; choose from {}", name,
                               fmt::join(simd_targets(), ", ")));
}

std::string blas_kernel() { return openblas_get_corename(); }

bool bf16_available() { return kernels::has_bf16_products(); }

bool kernels::bf16_requested() { return current_precision == Precision::bf16; }

PrecisionScope::PrecisionScope(Precision precision) : outer_(std::exchange(current_precision, precision)) {}
PrecisionScope::~PrecisionScope() { current_precision = outer_; }

}  // namespace headlight
