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

constexpr Index depth_per_step = has_32_registers ? 32 : 128;  // of the lookahead

// c = a b + addend for a band of rows. An addend with stride 0 is a bias.
struct Band {
  const float* a;
  Index a_row_stride;
  Index a_depth_stride;
  Index a_tile_step;  // from one whole tile's rows to the next one's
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

// The tiles of some rows, from one column to another. Unless Whole, that is one tile with a ragged last
// vector.
template <int Rows, int Vectors, bool Whole, class Step>
HWY_NOINLINE void multiply_tiles(const Band& shared, Index begin, Index end) {
  const Band band = shared;  // which the stores then cannot change
  const float* const slopes = band.activate == nullptr ? band.slopes : nullptr;
  constexpr Index last = (Vectors - 1) * lanes<float>;
  const Part<Tag<float>, Whole> edge{last, end - begin - last};
  const auto read = [&](const float* row, Index column) HEADLIGHT_INLINE_LAMBDA {
    return column < last ? load(row + column) : edge.load(row);
  };
  for (Index first = begin; first < end; first += panel_width) {
    Tile<float, Rows, Vectors, Step> tile;
    tile.clear();
    const float* a = band.a;
    const float* b = band.b + first * band.b_panel_step;
    for (Index left = band.depth; left > 0; left -= depth_per_step) {
      band.lookahead->step();
      tile.add_product(a, band.a_row_stride, band.a_depth_stride, b, band.b_stride,
                       std::min(Index{depth_per_step}, left));
      a += depth_per_step * band.a_depth_stride;
      b += depth_per_step * band.b_stride;
    }
    if (band.addend != nullptr) {
      tile.each_in(band.addend + first, band.addend_stride,
                   [&](const float* row, Index column, Vector<float>& sum)
                       HEADLIGHT_INLINE_LAMBDA { sum += read(row, column); });
    }
    if (slopes != nullptr) {
      tile.each_in(slopes + first, band.c_stride,
                   [&](const float* row, Index column, Vector<float>& sum)
                       HEADLIGHT_INLINE_LAMBDA { sum *= read(row, column); });
    }
    tile.each_in(band.c + first, band.c_stride,
                 [&](float* row, Index column, Vector<float>& sum) HEADLIGHT_INLINE_LAMBDA {
                   column < last ? store(sum, row + column) : edge.store(sum, row);
                 });
  }
}

template <int Rows, class Step, int Vectors = tile_vectors>
HWY_INLINE void multiply_edge(const Band& band, Index begin, Index end) {
  if constexpr (Vectors > 1) {
    if (end - begin <= (Vectors - 1) * lanes<float>)
      return multiply_edge<Rows, Step, Vectors - 1>(band, begin, end);
  }
  multiply_tiles<Rows, Vectors, false, Step>(band, begin, end);
}

template <class Step, int Rows = tile_rows>
void multiply_band(Band band, Index rows, Index columns) {
  const Index whole = columns / panel_width * panel_width;
  const Index runs = columns == band.c_stride ? 1 : Rows;  // of the activation
  for (; rows >= Rows; rows -= Rows) {
    if (whole > 0) multiply_tiles<Rows, tile_vectors, true, Step>(band, 0, whole);
    if (whole < columns) multiply_edge<Rows, Step>(band, whole, columns);
    for (Index at = 0; band.activate != nullptr && at < runs * band.c_stride; at += band.c_stride) {
      band.activate(band.c + at, band.slopes != nullptr ? band.slopes + at : nullptr, Rows / runs * columns);
    }
    if (band.slopes != nullptr) band.slopes += Rows * band.c_stride;
    band.a += Rows == tile_rows ? band.a_tile_step : Rows * band.a_row_stride;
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
