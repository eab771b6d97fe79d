#pragma once

#include <headlight/autograd/ops.h>
#include <headlight/nn/config.h>
#include <headlight/nn/layers.h>

struct Gate : headlight::Layer {
  explicit Gate(const headlight::TransformerConfig& config)
      : gate(add<headlight::Linear>("gate", config.d_model, config.d_model)) {}
  headlight::Tensor forward(const headlight::Tensor& x) override { return x * tanh(gate(x)); }

  headlight::Linear& gate;
};
