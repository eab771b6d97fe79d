// Positions that follow the padding, so that a padded row gives what the row alone would.
#pragma once

#include <headlight/autograd/ops.h>

namespace headlight {

// i32 padding [batch, token], where 0 is a pad -> i32 [batch, token]. A row's real tokens are numbered from
// 0. A pad has the number of the real token before it, or 0.
Tensor positions_from_padding(const Tensor& padding);

// rotary(x, options), with each token at options.first_position plus its entry in i32 positions [batch,
// token].
Tensor rotary(const Tensor& x, const Tensor& positions, const RotaryOptions& options);

}  // namespace headlight
