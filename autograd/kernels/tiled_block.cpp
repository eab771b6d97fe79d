#include <headlight/autograd/error.h>
#include <headlight/autograd/kernels/targets.h>
#include <headlight/autograd/kernels/tiled_block.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "headlight/autograd/kernels/tiled_block.cpp"
#include <hwy/foreach_target.h>

#include <headlight/autograd/kernels/tile-inl.h>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {
#if (HWY_TARGET & HEADLIGHT_TILED_TARGETS) == 0
void multiply_block_with_tile(const Product& /*product*/, void* /*scratch*/, Lookahead& /*lookahead*/) {
  throw Error("this SIMD target has no register tile");
}
#else
namespace {

constexpr int most_rows = 6;
constexpr int most_vectors = has_32_registers ? 4 : 2;
constexpr Index panel_columns = most_vectors * lanes<float>;

// A product whose b has been packed, in panels of [depth, panel_columns].
struct PackedProduct {
  Matrix a;
  const float* panels;
  Matrix c;
  bool accumulate;
  Lookahead* lookahead;
};

void pack_panels(const Matrix& b, float* panels) {
  for (Index column = 0; column < b.columns; column += panel_columns, panels += b.rows * panel_columns) {
    const float* from = b.at<float>(0, column);
    const Index width = std::min(Index{panel_columns}, b.columns - column);
    if (b.column_stride != 1) {
      transpose(from, b.column_stride, width, b.rows, panels, panel_columns);
    } else {
      copy_padded(from, b.row_stride, b.rows, width, panels, panel_columns);
    }
  }
}

// Lanes past `width` hold whatever the scratch memory did, and are not stored.
template <int Rows, int Vectors = most_vectors>
HWY_INLINE void multiply_by_panel(const PackedProduct& product, Index row, Index column, Index width) {
  if constexpr (Vectors > 1) {
    if (width <= (Vectors - 1) * lanes<float>)
      return multiply_by_panel<Rows, Vectors - 1>(product, row, column, width);
  }
  product.lookahead->step();
  const Matrix& a = product.a;
  Tile<float, Rows, Vectors> tile;
  tile.clear();
  tile.add_product(a.at<float>(row, 0), a.row_stride, a.column_stride, product.panels + column * a.columns,
                   panel_columns, a.columns);

  float* const c = product.c.at<float>(row, column);
  const Index stride = product.c.row_stride;
  if (width == Vectors * lanes<float>) {
    if (product.accumulate) {
      tile.each_in(c, stride, [](const float* old, Index first, Vector<float>& sum) HEADLIGHT_INLINE_LAMBDA {
        sum += load(old + first);
      });
    }
    return tile.store_to(c, stride);
  }
  float staged[Rows * panel_columns];
  tile.store_to(staged, panel_columns);
  for (Index i = 0; i < Rows; ++i) {
    each_part<float>(width, [&](auto part) HEADLIGHT_INLINE_LAMBDA {
      const Vector<float> sum = load(staged + i * panel_columns + part.first);
      part.store(product.accumulate ? sum + part.load(c + i * stride) : sum, c + i * stride);
    });
  }
}

// The rows that are left over go to lower tiles.
template <int Rows = most_rows>
HWY_NOINLINE void multiply_rows_from(const PackedProduct& product, Index row) {
  const Matrix& c = product.c;
  for (; row + Rows <= c.rows; row += Rows) {
    for (Index column = 0; column < c.columns; column += panel_columns)
      multiply_by_panel<Rows>(product, row, column, std::min(Index{panel_columns}, c.columns - column));
  }
  if constexpr (Rows > 1) {
    if (row < c.rows) multiply_rows_from<std::max(Rows - 2, 1)>(product, row);
  }
}

Matrix window(const Matrix& m, Index row, Index rows, Index column, Index columns) {
  return {m.at<float>(row, column), std::min(rows, m.rows - row), std::min(columns, m.columns - column),
          m.row_stride, m.column_stride};
}

}  // namespace

void multiply_block_with_tile(const Product& product, void* scratch, Lookahead& lookahead) {
  auto* const panels = static_cast<float*>(scratch);
  const Index rows = product.c.rows;
  lookahead.spread_over(divide_up(rows, most_rows) * divide_up(product.c.columns, panel_columns));
  for (Index column = 0; column < product.c.columns; column += tiled_block_columns) {
    for (Index k = 0; k < product.a.columns; k += tiled_block_depth) {
      pack_panels(window(product.b, k, tiled_block_depth, column, tiled_block_columns), panels);
      multiply_rows_from({.a = window(product.a, 0, rows, k, tiled_block_depth),
                          .panels = panels,
                          .c = window(product.c, 0, rows, column, tiled_block_columns),
                          .accumulate = product.accumulate || k > 0,
                          .lookahead = &lookahead},
                         0);
    }
  }
}
#endif

}  // namespace headlight::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headlight::kernels {

HWY_EXPORT(multiply_block_with_tile);

void multiply_block_with_tile(const Product& product, void* scratch, Lookahead& lookahead) {
  HEADLIGHT_DISPATCH(multiply_block_with_tile)(product, scratch, lookahead);
}

}  // namespace headlight::kernels
#endif
