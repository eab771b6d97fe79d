// Copies of blocks between any two layouts. They let every other elementwise loop assume the plainest one.
#pragma once

#include <headlight/autograd/kernels/walk.h>

namespace headlight::kernels {

void copy_elements(const View& from, const View& to);  // of one dtype; broadcasts

// Like walk_blocks, but a row is contiguous in the first view, which is written, and contiguous or one
// repeated value in the others. Any other block goes through buffers, where narrow rows also join into one.
void walk_dense_blocks(std::initializer_list<View> views, Callback<const Block&> visit);

}  // namespace headlight::kernels
