// Scaled dot-product attention.
//
//   q [batch, query, head, d_head]     k      [batch, key, kv_head, d_head]
//   v [batch, key, kv_head, d_value]   result [batch, query, head, d_value]
//
// Head h reads key-value head h / (heads / kv_heads). A query that may see no key gets zeros.
#pragma once

#include <headlight/autograd/tensor.h>

namespace headlight {

struct AttentionOptions {
  bool causal = true;  // the last query lines up with the last key, as cached decoding needs
  Tensor padding;      // i32 [batch, key]: 0 hides a key
  Tensor bias;         // added to the scores; broadcasts to [batch, head, query, key]
  double scale = 0;    // 0 for 1 / sqrt(d_head)
  Index window = 0;    // a causal query sees this many keys, itself included and padding not; 0 for all
  Tensor sink;  // [head]: one more logit in the softmax's denominator, so that a row can sum to less than 1
  double cap = 0;  // scores become cap * tanh(score / cap), before the bias; 0 for none
};

// Fused and tiled: its memory is linear in the context. A bias that needs a gradient takes the composed path.
Tensor attention(const Tensor& q, const Tensor& k, const Tensor& v, const AttentionOptions& options = {});

// Without a sink, the composed twin is attend(softmax(attention_scores(q, k, options)), v).
// Scores and patterns are [batch, head, query, key]; a hidden key scores -inf.
Tensor attention_scores(const Tensor& q, const Tensor& k, const AttentionOptions& options = {});
Tensor attend(const Tensor& pattern, const Tensor& v);

namespace detail {
// Puts `hidden` wherever the causal mask, the window or the padding hides a key.
Tensor hide_keys(const Tensor& scores, const AttentionOptions& options, double hidden);
Tensor softmax_with_sink(const Tensor& scores, const Tensor& sink);  // the sink may be undefined
Tensor composed_attention(const Tensor& q, const Tensor& k, const Tensor& v, const AttentionOptions& options);
}  // namespace detail

}  // namespace headlight
