#pragma once

#include <headlight/nn/config.h>
#include <headlight/nn/layers.h>

namespace headlight {

// down(activation(up(x))), or with SwiGLU, down(silu(gate(x)) * up(x)).
// Hook points, [batch, position, d_ff]: hook_pre is the activation's input and hook_post is down's.
class FeedForward : public Layer {
 public:
  explicit FeedForward(const TransformerConfig& config);
  Tensor forward(const Tensor& x) override;

  Linear* const gate;  // null without SwiGLU
  Linear& up;
  Linear& down;

 private:
  Activation activation_;
  HookPoint& hook_pre_ = add_hook_point("hook_pre", HookAxes::stream());
  HookPoint& hook_post_ = add_hook_point("hook_post", HookAxes::stream());
};

}  // namespace headlight
