// A product of a few rows with large weights, as in decoding or on a short prompt. So few rows do not repay
// packing the weights, which are read once, in place, as dot products.
#include <headlight/autograd/kernels/parallel.h>
#include <headlight/autograd/kernels/products.h>
#include <headlight/autograd/kernels/targets.h>
#include <headlight/autograd/runtime.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "headlight/autograd/kernels/few_rows.cpp"
#include <hwy/foreach_target.h>

#include <headlight/autograd/kernels/tile-inl.h>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {
namespace {

// Columns of b that are read side by side. They lie far apart, so that the CPU prefetches each as a stream of
// its own, which draws a third more from memory than one stream does.
constexpr int streams = 4;
constexpr int rows_at_once = has_32_registers ? 6 : 3;
constexpr Index depth_at_once = 1024;  // so much of each stream stays in L1 for the later rows

// A stretch of the depth, in one column of each stream.
struct Columns {
  const float* b[streams];
  Index depth;
};

// sums[row][stream] = the dot product. Meanwhile it fetches as much again from `ahead`.
template <int Rows>
HWY_NOINLINE void dot_products(const float* a, Index a_stride, const Columns& columns, const float* ahead,
                               float (*sums)[streams]) {
  Tile<float, Rows, streams> tile;
  tile.clear();
  const Columns local = columns;
  each_part<float>(local.depth, [&](auto part) HEADLIGHT_INLINE_LAMBDA {
    __builtin_prefetch(ahead + part.first, 0, 2);
    Vector<float> left[Rows];
    HEADLIGHT_UNROLL
    for (int row = 0; row < Rows; ++row) left[row] = part.load(a + row * a_stride);
    HEADLIGHT_UNROLL
    for (int stream = 0; stream < streams; ++stream) {
      const auto right = part.load(local.b[stream]);
      HEADLIGHT_UNROLL
      for (int row = 0; row < Rows; ++row)
        tile.sums[row][stream] = MultiplyAdd::apply(left[row], right, tile.sums[row][stream]);
    }
  });
  tile.each([&](Index row, Index column, Vector<float>& sum)
                HEADLIGHT_INLINE_LAMBDA { sums[row][column / lanes<float>] = sum_lanes(sum); });
}

void multiply_columns(const Product& product, Index begin, Index end) {
  const Matrix& a = product.a;
  const Matrix& c = product.c;
  for (Index row = 0; row < c.rows && !product.accumulate; ++row) {
    const auto* const bias = static_cast<const float*>(product.bias);
    bias != nullptr ? std::copy(bias + begin, bias + end, c.at<float>(row, begin))
                    : std::fill_n(c.at<float>(row, begin), end - begin, 0.0F);
  }

  const Index gap = divide_up(end - begin, streams);
  for (Index first = begin; first < begin + gap; ++first) {
    for (Index k = 0; k < a.columns; k += depth_at_once) {
      Columns columns{.depth = std::min(Index{depth_at_once}, a.columns - k)};
      for (int stream = 0; stream < streams; ++stream)
        columns.b[stream] = product.b.at<float>(k, std::min(first + stream * gap, end - 1));

      for (Index row = 0, pass = 0; row < c.rows; row += rows_at_once, ++pass) {
        // The first pass waits on memory anyway. Each of the next ones fetches what follows in one stream.
        const float* const ahead =
            pass >= 1 && pass <= streams ? columns.b[pass - 1] + columns.depth : columns.b[0];
        const int rows = static_cast<int>(std::min(Index{rows_at_once}, c.rows - row));
        float sums[rows_at_once][streams];
        with_constant<1, rows_at_once>(rows, [&]<class Rows>(Rows) {
          dot_products<Rows::value>(a.at<float>(row, k), a.row_stride, columns, ahead, sums);
        });
        for (int stream = 0; stream < streams && first + stream * gap < end; ++stream) {
          for (int i = 0; i < rows; ++i) *c.at<float>(row + i, first + stream * gap) += sums[i][stream];
        }
      }
    }
  }
}

}  // namespace

void multiply_few_rows(const Product& product) {
  // Long streams, but enough pieces for the threads to end together.
  const Index columns = product.c.columns;
  const Index least = items_per_piece(product.c.rows * product.a.columns / 16);
  const Index width = round_up(std::max(divide_up(columns, 8 * Index{threads()}), least), 16);
  parallel_for(divide_up(columns, width), [&](Index piece) {
    multiply_columns(product, piece * width, std::min(columns, (piece + 1) * width));
  });
  apply_activation_or_slopes(product);
}

}  // namespace headlight::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headlight::kernels {

HWY_EXPORT(multiply_few_rows);

void multiply_few_rows(const Product& product) { HEADLIGHT_DISPATCH(multiply_few_rows)(product); }

}  // namespace headlight::kernels
#endif
