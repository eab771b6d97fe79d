// How the kernels run: threads, SIMD target and precision.
#pragma once

#include <string>
#include <vector>

namespace headlight {

std::string version();

// The default is OpenMP's. Results have the same bits at any count.
int threads();
void set_threads(int count);

// The best target that the CPU has, capped by HEADLIGHT_SIMD. Last bits differ between targets.
std::string simd_target();
std::vector<std::string> simd_targets();  // those that can run here, best first
void set_simd_target(const std::string& name);
std::string blas_kernel();

enum class Precision { f32, bf16 };

bool bf16_available();

// With bf16, this thread's products with weights round their f32 inputs to bf16 and accumulate in f32. Keep
// the scope open through the backward pass. It changes nothing unless bf16_available().
class PrecisionScope {
 public:
  explicit PrecisionScope(Precision precision);
  ~PrecisionScope();
  PrecisionScope(const PrecisionScope&) = delete;
  PrecisionScope& operator=(const PrecisionScope&) = delete;

 private:
  Precision outer_;
};

}  // namespace headlight
