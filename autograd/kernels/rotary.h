#pragma once

#include <headlight/autograd/kernels/view.h>

namespace headlight::kernels {

// table [position, dims]: the cosines of each position's angles, then their sines.
void fill_rotary_table(const View& table, double base, Index first_position);

// x and out are [batch, position, head, d_head] with a unit last stride. The backward pass turns in reverse.
void rotate(const View& x, const View& table, bool reverse, const View& out);

}  // namespace headlight::kernels
