// LayerNorm and RMSNorm over the last axis of contiguous views.
#pragma once

#include <headlight/autograd/kernels/view.h>

namespace headlight::kernels {

struct Normalization {
  View x;
  View gain;        // may be absent
  View statistics;  // [rows, 2]: each row's mean and inverse deviation, kept for the backward pass
  bool centers;     // false for RMSNorm
};

void normalize(const Normalization& norm, const View& bias, double epsilon, const View& out);

// gain_and_bias is [2, width].
void normalize_backward(const Normalization& norm, const View& upstream, const View& dx, bool accumulate,
                        const View& gain_and_bias);

}  // namespace headlight::kernels
