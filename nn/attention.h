#pragma once

#include <headlight/autograd/attention.h>
#include <headlight/nn/config.h>
#include <headlight/nn/layers.h>

#include <optional>

namespace headlight {

namespace detail {
struct HeadInputs;

// Gives this number to each MultiHeadAttention in the block that was built without one.
void number_attention_layers(const Module& block, Index layer);
}  // namespace detail

// Concat(head_1 ... head_h) W_O, where head_i = softmax(Q_i K_i^T / sqrt(d_head)) V_i.
// One packed projection computes every head's Q, K and V; the heads are views of its result.
//
// Hook points:
//   hook_q, hook_rot_q                   [batch, position, head, d_head]; rot_ is after the rotary turn
//   hook_k, hook_rot_k                   [batch, position, kv_head, d_head]
//   hook_v                               [batch, position, kv_head, d_value]
//   hook_attn_scores, hook_pattern       [batch, head, query, key]
//   hook_z                               [batch, position, head, d_value]
//   hook_result                          [batch, position, head, d_model]: each head's share of the output
class MultiHeadAttention : public SequenceLayer {
 public:
  // The layer's number decides whether it has the window. Without one it is that of its block, or else 0.
  explicit MultiHeadAttention(const TransformerConfig& config, std::optional<Index> layer = {});
  Tensor forward(const Tensor& x, const AttentionInputs& inputs) override;  // [batch, position, d_model]

  // Views of one query head's weights, oriented so that q = x W_Q. Grouped heads share W_K and W_V.
  Tensor w_q(Index head) const;  // [d_model, d_head]
  Tensor w_k(Index head) const;  // [d_model, d_head]
  Tensor w_v(Index head) const;  // [d_model, d_value]
  Tensor w_o(Index head) const;  // [d_value, d_model]

  AttentionOptions options() const;  // this layer's mask, window, sink and cap, for self-attention

  const Index heads;
  const Index kv_heads;
  const Index d_head;
  const Index d_value;
  Linear& qkv;  // its output is every query head, then every key head, then every value head
  Linear& out;
  Tensor sink;  // [head], or undefined without learned_sink

 protected:
  // A variant calls these in its constructor and reuses the rest. Each change comes just before its stage's
  // hook point, and a second one of the same kind is applied after the first. Hidden keys stay hidden. After
  // a change to the scores or the pattern, attention runs composed.
  void change_queries(Editor change);  // before the QK-norm and the rotary turn
  void change_keys(Editor change);
  void change_values(Editor change);
  void change_scores(Editor change);   // after the scale, the cap and the bias
  void change_pattern(Editor change);  // after the softmax
  void change_output(Editor change);   // each head's z, before W_O

 private:
  friend void detail::number_attention_layers(const Module& block, Index layer);

  struct Changes {
    Editor queries, keys, values, scores, pattern, output;
    bool any() const { return queries || keys || values || scores || pattern || output; }
  };

  std::array<Tensor, 3> project(const Tensor& x, const Tensor& memory, const detail::HeadInputs& own);
  Tensor project_heads(const Tensor& x, Index first_row, Index count, Index width) const;
  Tensor rotate(const Tensor& x, Index past, const Tensor& positions) const;
  Tensor mix(const Tensor& q, const Tensor& k, const Tensor& v, const AttentionOptions& options);
  Tensor pattern(const Tensor& q, const Tensor& k, const AttentionOptions& options);
  Tensor combine(const Tensor& z);
  Tensor packed_head(Index first_row, Index head, Index sharing, Index width) const;

  TransformerConfig config_;
  std::optional<Index> layer_;
  Changes changes_;
  HookPoint& hook_q_ = add_hook_point("hook_q", HookAxes::per_head());
  HookPoint& hook_k_ = add_hook_point("hook_k", HookAxes::per_head());
  HookPoint& hook_v_ = add_hook_point("hook_v", HookAxes::per_head());
  RMSNorm* q_norm_ = nullptr;  // only with qk_norm
  RMSNorm* k_norm_ = nullptr;
  HookPoint* hook_rot_q_ = nullptr;  // only with rotary positions
  HookPoint* hook_rot_k_ = nullptr;
  HookPoint& hook_attn_scores_ = add_hook_point("hook_attn_scores", HookAxes::pattern());
  HookPoint& hook_pattern_ = add_hook_point("hook_pattern", HookAxes::pattern());
  HookPoint& hook_z_ = add_hook_point("hook_z", HookAxes::per_head());
  HookPoint& hook_result_ = add_hook_point("hook_result", HookAxes::per_head());
};

}  // namespace headlight
