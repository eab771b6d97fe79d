#pragma once

#include <headlight/optim/optimizer.h>

namespace headlight {

struct SGDOptions {
  double lr = 1e-2;
  double momentum = 0;
  double weight_decay = 0;
  bool nesterov = false;
};

// PyTorch's SGD.
class SGD : public Optimizer {
 public:
  explicit SGD(const std::vector<Tensor>& parameters, const SGDOptions& options = {});
  explicit SGD(const std::vector<ParameterGroup>& groups, const SGDOptions& options = {});

 private:
  void update(std::span<Slot* const> slots, double lr_factor, double gradient_scale) override;
  SGDOptions options_;
};

}  // namespace headlight
