// Tiled attention (Dao et al. 2022). Scores exist only a block at a time, and the backward pass recomputes
// them.
#pragma once

#include <headlight/autograd/kernels/view.h>

namespace headlight::kernels {

// q, k, v, out and their gradients are [batch, position, head, feature], with a unit last stride. q and k
// have d_head features, v and out d_value.
struct Attention {
  View q;
  View k;
  View v;
  View padding;        // [batch, key], or absent
  View bias;           // already broadcast to [batch, head, query, key], or absent
  View window_starts;  // i32 [batch, query], from find_window_starts, or absent
  View sink;           // [head], or absent
  View angles;         // [position, dims], a rotary table that turns q and k as they are read, or absent
  bool causal;
  double scale;
  double cap;  // 0 for none
  View out;
  View statistics;  // [batch, head, 2, query]: each query's largest score, and 1 over its sum of exponentials
};

struct AttentionGradients {
  View out;
  View q;
  View k;
  View v;
  View sink;  // [batch, head]: each sequence's share, or absent
};

// Fills starts [batch, query] with the first key that each query sees, when it sees the latest `window` of
// the keys that the padding, if any, leaves. They never decrease along a row.
void find_window_starts(const View& padding, Index keys, Index window, const View& starts);

void attention(const Attention& problem);
void attention_backward(const Attention& problem, const AttentionGradients& gradients);

}  // namespace headlight::kernels
