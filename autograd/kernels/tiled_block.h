// One thread's share of a batch of products, on the register tile.
#pragma once

#include <headlight/autograd/kernels/lookahead.h>
#include <headlight/autograd/kernels/products.h>

namespace headlight::kernels {

// How much of b is packed at a time: it stays in L2, and a tile's rows of a in L1.
constexpr Index tiled_block_depth = 256;
constexpr Index tiled_block_columns = 128;
constexpr Index tiled_block_bytes = tiled_block_depth * tiled_block_columns * sizeof(float);

// c = a b or c += a b in f32, on the calling thread and a target that has a tile. The lookahead is stepped
// between the tiles.
void multiply_block_with_tile(const Product& product, void* scratch, Lookahead& lookahead);

}  // namespace headlight::kernels
