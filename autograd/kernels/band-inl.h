// Multiplies a band of a product's rows, tile by tile, with the bias and the activation folded in.
#if defined(HEADLIGHT_BAND_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADLIGHT_BAND_INL
#undef HEADLIGHT_BAND_INL
#else
#define HEADLIGHT_BAND_INL
#endif

#include <headlight/autograd/kernels/lookahead.h>
#include <headlight/autograd/kernels/pack-inl.h>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {

// 24 sums in AVX-512's 32 registers, or 12 in AVX2's 16: enough to hide the FMAs' latency, with loads to
// spare.
constexpr int tile_rows = 6;
constexpr int tile_vectors = has_32_registers ? 4 : 2;
constexpr Index panel_width = tile_vectors * lanes<float>;
constexpr Index left_panel_width = 48;  // whole tiles and whole vectors

constexpr Index depth_per_step = 32;  // of the lookahead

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
  Lookahead* lookahead;
};

inline Index lookahead_steps(const Band& band, Index rows, Index columns) {
  return divide_up(rows, tile_rows) * divide_up(columns, panel_width) * divide_up(band.depth, depth_per_step);
}

template <int Rows, int Vectors, class Step>
HWY_NOINLINE void multiply_tile(const Band& band, Index first_column, Index columns) {
  Tile<float, Rows, Vectors, Step> tile;
  tile.clear();
  const float* const b = band.b + first_column * band.b_panel_step;
  for (Index k = 0; k < band.depth; k += depth_per_step) {
    band.lookahead->step();
    tile.add_product(band.a + k * band.a_depth_stride, band.a_row_stride, band.a_depth_stride,
                     b + k * band.b_stride, band.b_stride, std::min(Index{depth_per_step}, band.depth - k));
  }

  constexpr Index last = (Vectors - 1) * lanes<float>;
  const Part<Tag<float>, false> ragged{last, columns - last};
  const bool whole = ragged.count == lanes<float>;
  const auto read = [&](const float* row, Index column) HEADLIGHT_INLINE_LAMBDA {
    return column < last || whole ? load(row + column) : ragged.load(row);
  };
  if (band.addend != nullptr) {
    tile.each_in(band.addend + first_column, band.addend_stride,
                 [&](const float* row, Index column, Vector<float>& sum)
                     HEADLIGHT_INLINE_LAMBDA { sum += read(row, column); });
  }
  if (band.slopes != nullptr && band.activate == nullptr) {
    tile.each_in(band.slopes + first_column, band.c_stride,
                 [&](const float* row, Index column, Vector<float>& sum)
                     HEADLIGHT_INLINE_LAMBDA { sum *= read(row, column); });
  }
  float* const c = band.c + first_column;
  if (whole) return tile.store_to(c, band.c_stride);
  tile.each_in(c, band.c_stride, [&](float* row, Index column, Vector<float>& sum) HEADLIGHT_INLINE_LAMBDA {
    column < last ? store(sum, row + column) : ragged.store(sum, row);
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

}  // namespace headlight::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
