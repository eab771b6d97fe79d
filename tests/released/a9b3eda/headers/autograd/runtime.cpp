#include <headlight/autograd/runtime.h>

namespace headlight::released_autograd_runtime {
template <class T>
using Type = T;
Type<std::string> use_150() { return headlight::version(); }
Type<int> use_151() { return headlight::threads(); }
Type<void> use_152(Type<int> a0) { return headlight::set_threads(std::move(a0)); }
Type<std::string> use_153() { return headlight::simd_target(); }
Type<std::vector<std::string>> use_154() { return headlight::simd_targets(); }
Type<void> use_155(Type<const std::string&> a0) { return headlight::set_simd_target(a0); }
Type<std::string> use_156() { return headlight::blas_kernel(); }
Type<headlight::Precision> use_157() { return headlight::Precision::f32; }
Type<headlight::Precision> use_158() { return headlight::Precision::bf16; }
Type<bool> use_159() { return headlight::bf16_available(); }
static_assert(sizeof(headlight::PrecisionScope) > 0);
Type<headlight::PrecisionScope> use_160(Type<headlight::Precision> a0) {
  return headlight::PrecisionScope(std::move(a0));
}
}  // namespace headlight::released_autograd_runtime
