// Scaled dot-product attention.
//
//   q [batch, query, head, d_head]    k, v [batch, key, kv_head, d_head]    result: shaped like q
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
};

// Fused and tiled: its memory is linear in the context. A bias that needs a gradient takes the composed path.
Tensor attention(const Tensor& q, const Tensor& k, const Tensor& v, const AttentionOptions& options = {});

// The composed twin is attend(softmax(attention_scores(q, k, options)), v).
// Scores and patterns are [batch, head, query, key]; a hidden key scores -inf.
Tensor attention_scores(const Tensor& q, const Tensor& k, const AttentionOptions& options = {});
Tensor attend(const Tensor& pattern, const Tensor& v);

namespace detail {
Tensor hide_keys(const Tensor& scores, const AttentionOptions& options);  // the causal and padding masks
}

}  // namespace headlight
