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
class Norm : public Layer {
 public:
  Tensor weight;  // the gain, [width]
  Tensor bias;    // [width], or undefined
  const double epsilon;
  const bool centers;  // whether it subtracts the mean

 protected:
  Norm(Index width, double epsilon, bool centers, bool has_bias);
};

class LayerNorm : public Norm {
 public:
  explicit LayerNorm(Index width, double epsilon = 1e-5, bool has_bias = true);
  Tensor forward(const Tensor& x) override;
};

class RMSNorm : public Norm {
 public:
  explicit RMSNorm(Index width, double epsilon = 1e-5);
  Tensor forward(const Tensor& x) override;
};

class Dropout : public Layer {
 public:
  explicit Dropout(double probability);
  Tensor forward(const Tensor& x) override;  // x itself in evaluation mode

 private:
  double probability_;
};

namespace detail {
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
