// Copies of blocks between any two layouts. They let every other elementwise loop assume the plainest one.
#pragma once

#include <headlight/autograd/kernels/walk.h>

namespace headlight::kernels {

void copy_elements(const View& from, const View& to);  // of one dtype; broadcasts

// Like walk_blocks, but the width is a multiple of `lanes`, and a row is contiguous in the first view, which
// is written, and contiguous or one repeated value in the others. Whatever is not so goes through buffers.
void walk_dense_blocks(std::initializer_list<View> views, Index lanes, Callback<const Block&> visit);

}  // namespace headlight::kernels
