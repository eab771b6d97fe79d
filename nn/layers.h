// The small standard layers. New weights draw from the current RandomScope.
#pragma once

#include <headlight/nn/module.h>

namespace headlight {

struct LinearOptions {
  bool bias = false;
  double init_std = 0.02;
};

class Linear : public Layer {
 public:
  Linear(Index in, Index out, const LinearOptions& options = {});
  Tensor forward(const Tensor& x) override;

  Tensor weight;  // [out, in]
  Tensor bias;    // [out], or undefined
};

class Embedding : public Layer {
 public:
  Embedding(Index count, Index width, double init_std = 0.02);
  Tensor forward(const Tensor& indices) override;

  Tensor weight;  // [count, width]
};

// What LayerNorm and RMSNorm share, for analyses that fold a norm into the weights beside it.
// Both have two hook points: hook_scale [..., 1] is the divisor, and hook_normalized [..., width] the
// quotient, before the gain and the bias.
class Norm : public Layer {
 public:
  Tensor weight;  // the gain, [width]; undefined unless it normalizes
  Tensor bias;    // [width], or undefined
  const double epsilon;
  const bool centers;  // whether it subtracts the mean

  bool normalizes() const { return weight.defined(); }  // false for NormKind::none, which is the identity

 protected:
  Norm() : epsilon(0), centers(false) {}
  Norm(Index width, double epsilon, bool centers, bool has_bias);
};

class LayerNorm : public Norm {
 public:
  explicit LayerNorm(Index width, double epsilon = 1e-5, bool has_bias = true);
  Tensor forward(const Tensor& x) override;

 private:
  HookPoint& hook_scale_ = add_hook_point("hook_scale", HookAxes::stream());
  HookPoint& hook_normalized_ = add_hook_point("hook_normalized", HookAxes::stream());
};

class RMSNorm : public Norm {
 public:
  explicit RMSNorm(Index width, double epsilon = 1e-5, HookAxes axes = HookAxes::stream());
  Tensor forward(const Tensor& x) override;

 private:
  HookPoint& hook_scale_;
  HookPoint& hook_normalized_;
};

class Dropout : public Layer {
 public:
  explicit Dropout(double probability);
  Tensor forward(const Tensor& x) override;  // x itself in evaluation mode

 private:
  double probability_;
};

namespace detail {
Tensor norm_without_hooks(const Norm& norm, const Tensor& x);

// While one lives, new Linear and Embedding weights are left uninitialised, for a loader to fill.
class SkipInitialization {
 public:
  SkipInitialization();
  ~SkipInitialization();
  SkipInitialization(const SkipInitialization&) = delete;
  SkipInitialization& operator=(const SkipInitialization&) = delete;

 private:
  bool outer_;
};
}  // namespace detail

}  // namespace headlight
