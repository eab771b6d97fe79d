#pragma once

#include <headlight/autograd/attention.h>
#include <headlight/autograd/ops.h>

namespace headlight::detail {

// attention(rotary(q, turning), rotary(k, turning), v, options), to the same bits, for as many keys as
// queries. The rows are turned as attention reads them, and never stored.
Tensor rotary_attention(const Tensor& q, const Tensor& k, const Tensor& v, const RotaryOptions& turning,
                        const AttentionOptions& options);

// Checks x as rotary does, and gives the angles of its positions: [position, dims].
Tensor rotary_angles(const Tensor& x, const RotaryOptions& options);

}  // namespace headlight::detail
