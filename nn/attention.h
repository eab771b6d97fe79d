#pragma once

#include <headlight/autograd/attention.h>
#include <headlight/nn/config.h>
#include <headlight/nn/layers.h>

namespace headlight {

// Concat(head_1 ... head_h) W_O, where head_i = softmax(Q_i K_i^T / sqrt(d_head)) V_i.
// One packed projection computes every head's Q, K and V; the heads are views of its result.
//
// Hook points:
//   hook_q, hook_rot_q, hook_z           [batch, position, head, d_head]; rot_ is after the rotary turn
//   hook_k, hook_rot_k, hook_v           [batch, position, kv_head, d_head]
//   hook_attn_scores, hook_pattern       [batch, head, query, key]
//   hook_result                          [batch, position, head, d_model]: each head's share of the output
class MultiHeadAttention : public SequenceLayer {
 public:
  explicit MultiHeadAttention(const TransformerConfig& config);
  Tensor forward(const Tensor& x, const AttentionInputs& inputs) override;  // [batch, position, d_model]

  // Views of one query head's weights, oriented so that q = x W_Q. Grouped heads share W_K and W_V.
  Tensor w_q(Index head) const;  // [d_model, d_head]
  Tensor w_k(Index head) const;
  Tensor w_v(Index head) const;
  Tensor w_o(Index head) const;  // [d_head, d_model]

  const Index heads;
  const Index kv_heads;
  const Index d_head;
  Linear& qkv;  // its output is every query head, then every key head, then every value head
  Linear& out;

 protected:
  // A variant calls these in its constructor and reuses the rest. Queries and keys change before the rotary
  // turn. Scores change after scaling; hidden keys stay hidden, and attention then runs composed.
  // A second change of the same kind is applied after the first.
  void change_queries(Editor change);
  void change_keys(Editor change);
  void change_scores(Editor change);

 private:
  std::array<Tensor, 3> project(const Tensor& x, const Tensor& memory);
  Tensor rotate(const Tensor& x, Index first_position) const;
  Tensor mix(const Tensor& q, const Tensor& k, const Tensor& v, const AttentionOptions& options);
  Tensor pattern(const Tensor& q, const Tensor& k, const AttentionOptions& options);
  Tensor combine(const Tensor& z);
  Tensor packed_head(Index first, Index head, Index sharing) const;

  TransformerConfig config_;
  Editor change_queries_;
  Editor change_keys_;
  Editor change_scores_;
  HookPoint& hook_q_ = add_hook_point("hook_q");
  HookPoint& hook_k_ = add_hook_point("hook_k");
  HookPoint& hook_v_ = add_hook_point("hook_v");
  HookPoint* hook_rot_q_ = nullptr;  // only with rotary positions
  HookPoint* hook_rot_k_ = nullptr;
  HookPoint& hook_attn_scores_ = add_hook_point("hook_attn_scores");
  HookPoint& hook_pattern_ = add_hook_point("hook_pattern");
  HookPoint& hook_z_ = add_hook_point("hook_z");
  HookPoint& hook_result_ = add_hook_point("hook_result");
};

}  // namespace headlight
