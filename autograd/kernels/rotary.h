#pragma once

#include <headlight/autograd/kernels/view.h>

namespace headlight::kernels {

// How fast each pair of features turns; see RotaryOptions.
struct RotaryRates {
  double base = 0;
  double scale = 1;
  double original_context = 0;
  double low_turns = 0;
  double high_turns = 0;
  bool operator==(const RotaryRates&) const = default;
};

// table [position, dims]: the cosines of each position's angles, then their sines.
void fill_rotary_table(const View& table, const RotaryRates& rates, Index first_position);

// x and out are [batch, position, head, d_head] with a unit last stride. The table is contiguous, and either
// [position, dims] or [batch, position, dims]. The backward pass turns in reverse.
void rotate(const View& x, const View& table, bool reverse, const View& out);

}  // namespace headlight::kernels
