#pragma once

#include <headlight/nn/config.h>
#include <headlight/nn/layers.h>

#include <optional>

namespace headlight {

// Attention and a feed-forward layer around a residual stream, as config.layout arranges them.
// Hook points, [batch, position, d_model]: hook_resid_{pre,mid,post} and hook_{attn,mlp}_out. There is no
// hook_resid_mid in a parallel or attention-only block.
//
// Other hook points hold one reader's copy of the stream, before its norm, so an edit leaves the stream
// alone:
//   hook_mlp_in                   [batch, position, d_model]
//   hook_attn_in, hook_q_input    [batch, position, head, d_model]; the first feeds the other three
//   hook_k_input, hook_v_input    [batch, position, kv_head, d_model]
// Those for each head come with a MultiHeadAttention, and only all_hook_names() lists them.
class Block : public SequenceLayer {
 public:
  explicit Block(const TransformerConfig& config, Index layer = 0);
  Tensor forward(const Tensor& input, const AttentionInputs& inputs) override;

 private:
  HookPoint& hook_resid_pre_ =
      add_hook_point("hook_resid_pre", HookAxes::stream());  // first, to be listed first

 public:
  Norm& ln1;
  SequenceLayer& attn;
  Norm* const ln2;  // null, like mlp, when attention only
  Layer* const mlp;

 private:
  struct HeadHooks {
    const HookPoint& attn_in;
    const HookPoint& q_input;
    const HookPoint& k_input;
    const HookPoint& v_input;
    Index heads;
    Index kv_heads;
  };

  std::optional<HeadHooks> add_head_hooks();
  Tensor attend_through_hooks(const Tensor& stream, const Tensor& x, const AttentionInputs& inputs);

  BlockLayout layout_;
  Dropout& dropout_;
  std::optional<HeadHooks> head_hooks_ = add_head_hooks();
  HookPoint& hook_attn_out_ = add_hook_point("hook_attn_out", HookAxes::stream());
  HookPoint* hook_resid_mid_;
  HookPoint* hook_mlp_in_;
  HookPoint* hook_mlp_out_;
  HookPoint& hook_resid_post_ = add_hook_point("hook_resid_post", HookAxes::stream());
};

std::unique_ptr<Norm> make_norm(const TransformerConfig& config);

}  // namespace headlight
