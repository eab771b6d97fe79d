// Tiled attention (Dao et al. 2022). Scores exist only a block at a time, and the backward pass recomputes
// them.
#pragma once

#include <headlight/autograd/kernels/view.h>

namespace headlight::kernels {

// q, k, v, out and their gradients are [batch, position, head, d_head], with a unit last stride.
struct Attention {
  View q;
  View k;
  View v;
  View padding;  // [batch, key], or absent
  View bias;     // already broadcast to [batch, head, query, key], or absent
  bool causal;
  double scale;
  View out;
  View statistics;  // [batch, head, 2, query]: each query's largest score, and 1 over its sum of exponentials
};

struct AttentionGradients {
  View out;
  View q;
  View k;
  View v;
};

void attention(const Attention& problem);
void attention_backward(const Attention& problem, const AttentionGradients& gradients);

}  // namespace headlight::kernels
