#pragma once

#include <headlight/optim/optimizer.h>

namespace headlight {

struct AdamOptions {
  double lr = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  std::optional<double> weight_decay;  // unset, it is PyTorch's: 0 for Adam and 0.01 for AdamW
};

// PyTorch's Adam: weight decay is added to the gradient.
class Adam : public Optimizer {
 public:
  explicit Adam(const std::vector<Tensor>& parameters, const AdamOptions& options = {});
  explicit Adam(const std::vector<ParameterGroup>& groups, const AdamOptions& options = {});

 protected:
  Adam(const std::vector<ParameterGroup>& groups, const AdamOptions& options, bool decoupled);
  void update(std::span<Slot* const> slots, double lr_factor, double gradient_scale) override;

 private:
  AdamOptions options_;
  bool decoupled_;
};

// PyTorch's AdamW: weight decay shrinks the weights directly.
class AdamW : public Adam {
 public:
  explicit AdamW(const std::vector<Tensor>& parameters, const AdamOptions& options = {});
  explicit AdamW(const std::vector<ParameterGroup>& groups, const AdamOptions& options = {});
};

}  // namespace headlight
