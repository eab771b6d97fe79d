#pragma once

#include <headlight/nn/config.h>
#include <headlight/nn/layers.h>

namespace headlight {

// Attention and a feed-forward layer around a residual stream, as config.layout arranges them.
// Hook points, [batch, position, d_model]: hook_resid_{pre,mid,post} and hook_{attn,mlp}_out. There is no
// hook_resid_mid in a parallel or attention-only block.
class Block : public SequenceLayer {
 public:
  explicit Block(const TransformerConfig& config, Index layer = 0);
  Tensor forward(const Tensor& x, const AttentionInputs& inputs) override;

 private:
  HookPoint& hook_resid_pre_ = add_hook_point("hook_resid_pre");  // first, so that it is listed first

 public:
  Norm& ln1;
  SequenceLayer& attn;
  Norm* const ln2;  // null, like mlp, when attention only
  Layer* const mlp;

 private:
  BlockLayout layout_;
  Dropout& dropout_;
  HookPoint& hook_attn_out_ = add_hook_point("hook_attn_out");
  HookPoint* hook_resid_mid_;
  HookPoint* hook_mlp_out_;
  HookPoint& hook_resid_post_ = add_hook_point("hook_resid_post");
};

std::unique_ptr<Norm> make_norm(const TransformerConfig& config);

}  // namespace headlight
