#pragma once

#include <headlight/autograd/tensor.h>

#include <functional>

namespace headlight {

struct GradcheckOptions {
  double step = 1e-6;
  double tolerance = 1e-6;  // on |tape - numeric| / max(1, |tape|, |numeric|)
  Index max_elements = 64;  // larger inputs are sampled
  std::uint64_t seed = 0;
};

struct GradcheckResult {
  bool passed = true;
  double worst_error = 0;
  std::size_t worst_input = 0;
  std::string message;  // where the worst error is, with both values
};

// Compares the tape's gradients with central differences, under a random upstream gradient. The inputs must
// be f64; i32 ones pass through. They are nudged in place and restored, so a module's parameters can be among
// them. Every call of the function sees the same random stream.
GradcheckResult gradcheck(const std::function<Tensor(const std::vector<Tensor>&)>& function,
                          const std::vector<Tensor>& inputs, const GradcheckOptions& options = {});

}  // namespace headlight
