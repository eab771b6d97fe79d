#include <headlight/autograd/kernels/elementwise.h>
#include <headlight/autograd/kernels/parallel.h>
#include <headlight/autograd/kernels/products.h>
#include <headlight/autograd/kernels/reduce.h>
#include <headlight/autograd/kernels/targets.h>
#include <headlight/autograd/runtime.h>

#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "headlight/autograd/kernels/tiled_product.cpp"
#include <hwy/foreach_target.h>

#include <headlight/autograd/kernels/pack-inl.h>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {
namespace {

// 24 sums in AVX-512's 32 registers, or 12 in AVX2's 16: enough to hide the FMAs' latency, with loads to
// spare.
constexpr int tile_rows = 6;
constexpr int tile_vectors = has_32_registers ? 4 : 2;
constexpr Index panel_width = tile_vectors * lanes<float>;
constexpr Index left_panel_width = 48;  // whole tiles and whole vectors

// A packed block takes at most 384 KB, so that it stays in L2 beside the rows that stream past it.
constexpr Index block_words = 96 * 1024;

// Rows this close together are read in place, which overlaps their cache misses with arithmetic. Wider
// strides crowd into too few cache sets, and are packed. AVX2's narrow tile does a quarter of the arithmetic
// for each row that it reads, so it gains from packing sooner, and from blocks shallow enough for L1.
constexpr Index longest_direct_left = has_32_registers ? 1024 : 128;
constexpr Index longest_direct_right = has_32_registers ? 1024 : 64;
constexpr Index deepest_block = has_32_registers ? 768 : 384;
constexpr Index deepest_slice_block = has_32_registers ? 384 : 128;

// c = a b + addend for a band of rows. An addend with stride 0 is a bias.
struct Band {
  const float* a;
  Index a_row_stride;
  Index a_depth_stride;
  const float* b;
  Index b_stride;
  Index b_panel_step;  // times a panel's first column, the offset of that panel
  Index depth;
  const float* addend;
  Index addend_stride;
  float* c;
  Index c_stride;
  ActivateRun activate;  // these two as in Product, and set only for the last block of the depth
  float* slopes;
};

template <int Rows, int Vectors, class Step>
HWY_NOINLINE void multiply_tile(const Band& band, Index first_column, Index columns) {
  Tile<float, Rows, Vectors, Step> tile;
  float* const c = band.c + first_column;
  const Index c_stride = band.c_stride;
  tile.clear();
  const auto prefetch = [&](const float* block) HEADLIGHT_INLINE_LAMBDA {
    tile.each([&](Index row, Index column, Vector<float>&)
                  HEADLIGHT_INLINE_LAMBDA { __builtin_prefetch(block + row * c_stride + column); });
  };
  prefetch(c);
  if (band.slopes != nullptr) prefetch(band.slopes + first_column);
  tile.add_product(band.a, band.a_row_stride, band.a_depth_stride, band.b + first_column * band.b_panel_step,
                   band.b_stride, band.depth);

  constexpr Index last = (Vectors - 1) * lanes<float>;
  const Part<Tag<float>, false> ragged{last, columns - last};
  const bool whole = ragged.count == lanes<float>;
  const auto read = [&](const float* row, Index column) HEADLIGHT_INLINE_LAMBDA {
    return column < last || whole ? load(row + first_column + column) : ragged.load(row + first_column);
  };
  if (band.addend != nullptr) {
    tile.each([&](Index row, Index column, Vector<float>& sum)
                  HEADLIGHT_INLINE_LAMBDA { sum += read(band.addend + row * band.addend_stride, column); });
  }
  if (band.slopes != nullptr && band.activate == nullptr) {
    tile.each([&](Index row, Index column, Vector<float>& sum)
                  HEADLIGHT_INLINE_LAMBDA { sum *= read(band.slopes + row * c_stride, column); });
  }
  if (whole) return tile.store_to(c, c_stride);
  tile.each([&](Index row, Index column, Vector<float>& sum) HEADLIGHT_INLINE_LAMBDA {
    column < last ? store(sum, c + row * c_stride + column) : ragged.store(sum, c + row * c_stride);
  });
}

template <int Rows, class Step, int Vectors = tile_vectors>
HWY_INLINE void multiply_fitting_tile(const Band& band, Index first_column, Index columns) {
  if constexpr (Vectors > 1) {
    if (columns <= (Vectors - 1) * lanes<float>)
      return multiply_fitting_tile<Rows, Step, Vectors - 1>(band, first_column, columns);
  }
  multiply_tile<Rows, Vectors, Step>(band, first_column, columns);
}

template <class Step, int Rows = tile_rows>
void multiply_band(Band band, Index rows, Index columns) {
  for (; rows >= Rows; rows -= Rows) {
    for (Index column = 0; column < columns; column += panel_width) {
      multiply_fitting_tile<Rows, Step>(band, column, std::min(Index{panel_width}, columns - column));
    }
    for (Index at = 0; band.activate != nullptr && at < Rows * band.c_stride; at += band.c_stride) {
      band.activate(band.c + at, band.slopes != nullptr ? band.slopes + at : nullptr, columns);
    }
    if (band.slopes != nullptr) band.slopes += Rows * band.c_stride;
    band.a += Rows * band.a_row_stride;
    band.c += Rows * band.c_stride;
    if (band.addend != nullptr) band.addend += Rows * band.addend_stride;
  }
  if constexpr (Rows > 1) {
    if (rows > 0) multiply_band<Step, std::max(Rows - 2, 1)>(band, rows, columns);
  }
}

Index even_parts(Index size, Index most, Index unit) {
  return round_up(divide_up(size, divide_up(size, most)), unit);
}

// How a product is cut. Cuts along the depth change the order of additions, so they depend on the shape
// alone; cuts of the output change no bit.
struct Plan {
  Plan(const Product& product, bool bf16)
      : rows(product.c.rows), columns(product.c.columns), slice_depth(product.a.columns) {
    const Index m = rows;
    const Index n = columns;
    const Index k = slice_depth;
    const Index per_word = bf16 ? 2 : 1;
    const Index padded_n = round_up(n, panel_width);
    if (k * padded_n <= block_words * per_word && k <= 2 * m && product.a.column_stride == 1) {
      // Small weights: a thread packs them once, and then takes any number of short bands.
      depth = k;
      rows = std::min(m, round_up(divide_up(64 * elements_per_piece, k * n), 4 * tile_rows));
    } else {
      if (m * n <= block_words && product.c.row_stride == n && product.bias == nullptr) {
        // A small weight's gradient: slices of the batch are summed afterwards, so each thread reads the rows
        // that it wrote.
        while (slices < 8 && k >= 2 * slices * 384) slices *= 2;
        slice_depth = round_up(divide_up(k, slices), 2);
      }
      depth = even_parts(slice_depth, (slices > 1 ? deepest_slice_block : deepest_block) * per_word, 2);
      columns = even_parts(n, std::max(block_words * per_word / depth / panel_width, Index{1}) * panel_width,
                           panel_width);
      rows = even_parts(m, 768, tile_rows);
      while (pieces(product) % threads() != 0 && pieces(product) < 8 * threads() &&
             rows * columns * slice_depth > 32 * elements_per_piece) {
        if (columns > rows && columns > panel_width) {
          columns = even_parts(n, columns - panel_width, panel_width);
        } else if (rows > left_panel_width) {
          rows = even_parts(m, rows - tile_rows, tile_rows);
        } else {
          break;
        }
      }
    }
    words = round_up(divide_up(depth, per_word), lanes<float>);
  }

  Index blocks_across(const Product& product) const { return divide_up(product.c.columns, columns); }
  Index blocks_down(const Product& product) const { return divide_up(product.c.rows, rows); }
  Index pieces(const Product& product) const {
    return slices * blocks_down(product) * blocks_across(product);
  }
  Index right_words() const { return words * round_up(columns, panel_width); }
  Index left_words() const { return words * left_panel_width; }

  Index rows;  // of a piece's block of the output
  Index columns;
  Index slices = 1;
  Index slice_depth;
  Index depth = 0;  // packed at a time
  Index words = 0;
};

// Points the band at rows of a, packing them if they are not contiguous f32.
void aim_at_rows(Band& band, const Matrix& a, Index row, Index rows, Index first_k, Index depth, bool bf16,
                 float* buffer) {
  band.a = buffer;
  band.a_depth_stride = 1;
  if (a.column_stride != 1 && !bf16 && a.column_stride <= longest_direct_left) {
    band.a = a.at<float>(row, first_k);
    band.a_row_stride = 1;
    band.a_depth_stride = a.column_stride;
  } else if (a.column_stride != 1) {
    pack(a.transposed(), first_k, depth, row, rows, bf16, Panels<left_panel_width>{buffer, band.depth});
    band.a_row_stride = 1;
    band.a_depth_stride = left_panel_width;
  } else if (bf16) {
    band.a_row_stride = round_up(band.depth, lanes<float>);
    pair_within_rows(a.at<float>(row, first_k), a.row_stride, rows, depth, buffer, band.a_row_stride);
  } else {
    band.a = a.at<float>(row, first_k);
    band.a_row_stride = a.row_stride;
  }
}

// The part of a product that one packed block of b serves.
struct Block {
  Block(const Product& product, const Plan& plan, Index piece) {
    const Index across = plan.blocks_across(product);
    const Index down = plan.blocks_down(product);
    slice = piece / across / down;
    row = piece / across % down * plan.rows;
    rows = std::min(plan.rows, product.c.rows - row);
    column = piece % across * plan.columns;
    columns = std::min(plan.columns, product.c.columns - column);
    k = slice * plan.slice_depth;
    end_k = std::min(product.a.columns, k + plan.slice_depth);
    depth = std::min(plan.depth, end_k - k);
  }

  bool advance() {  // to the piece's next block, if it has one
    k += depth;
    depth = std::min(depth, end_k - k);
    return depth > 0;
  }

  Index slice, row, rows, column, columns, k, depth, end_k;
};

void multiply_piece(const Product& product, const Plan& plan, bool bf16, float* partials, Index piece,
                    Scratch& scratch) {
  Block block(product, plan, piece);
  Matrix c = product.c;
  if (partials != nullptr) c.data = partials + block.slice * c.rows * c.columns;
  bool accumulate = product.accumulate && partials == nullptr;
  auto* const memory = static_cast<float*>(scratch.memory);
  const auto name = [&](const Block& each) { return each.k * c.columns + each.column; };
  do {
    const Panels<panel_width> b{memory, bf16 ? divide_up(block.depth, 2) : block.depth};
    const bool direct = !bf16 && product.b.column_stride == 1 && block.columns % lanes<float> == 0 &&
                        product.b.row_stride <= longest_direct_right;
    if (!direct && std::exchange(scratch.holds, name(block)) != name(block))
      pack(product.b, block.k, block.depth, block.column, block.columns, bf16, b);

    for (Index row = block.row, end = row + block.rows; row < end; row += left_panel_width) {
      const Index rows = std::min(Index{left_panel_width}, end - row);
      Band band{.b = direct ? product.b.at<float>(block.k, block.column) : b.data,
                .b_stride = direct ? product.b.row_stride : panel_width,
                .b_panel_step = direct ? 1 : b.depth,
                .depth = b.depth,
                .c = c.at<float>(row, block.column),
                .c_stride = c.row_stride};
      if (accumulate) {
        band.addend = band.c;
        band.addend_stride = band.c_stride;
      } else if (product.bias != nullptr) {
        band.addend = static_cast<const float*>(product.bias) + block.column;
      }
      if (block.k + block.depth == block.end_k && partials == nullptr) {
        band.activate =
            product.activation ? kernels::activation_kernel(*product.activation, DType::f32) : nullptr;
        if (product.slopes != nullptr)
          band.slopes = static_cast<float*>(product.slopes) + row * c.row_stride + block.column;
      }
      aim_at_rows(band, product.a, row, rows, block.k, block.depth, bf16, memory + plan.right_words());
      bf16 ? multiply_band<DotPairs>(band, rows, block.columns)
           : multiply_band<MultiplyAdd>(band, rows, block.columns);
    }
    accumulate = true;
  } while (block.advance());
}

}  // namespace

void multiply_with_tiles(const Product& product, bool bf16) {
  const Plan plan(product, bf16);
  const Index size = product.c.rows * product.c.columns;
  const Tensor partials = plan.slices > 1 ? empty({plan.slices, size}) : Tensor();
  float* const partial_data = View(partials).as<float>();
  parallel_for(plan.pieces(product), 4 * (plan.right_words() + plan.left_words()),
               [&](Index piece, Scratch& scratch) {
                 multiply_piece(product, plan, bf16, partial_data, piece, scratch);
               });
  if (plan.slices == 1) return;

  const View c(product.c.data, DType::f32, {size}, {1});
  const Tensor total = product.accumulate ? empty({size}) : Tensor();
  kernels::sum(partials, {1, plan.slices, size}, product.accumulate ? View(total) : c);
  if (product.accumulate) kernels::binary(Binary::add, c, total, c);
  apply_activation_or_slopes(product);
}

}  // namespace headlight::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headlight::kernels {

HWY_EXPORT(multiply_with_tiles);

void multiply_with_tiles(const Product& product, bool bf16) {
  HEADLIGHT_DISPATCH(multiply_with_tiles)(product, bf16);
}

}  // namespace headlight::kernels
#endif
