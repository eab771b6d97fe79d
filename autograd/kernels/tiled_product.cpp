#include <headlight/autograd/error.h>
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

#include <headlight/autograd/kernels/plan-inl.h>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {
#if (HWY_TARGET & HEADLIGHT_TILED_TARGETS) == 0
void multiply_with_tiles(const Product& /*product*/, bool /*bf16*/) {
  throw Error("this SIMD target has no register tile");
}
#else
namespace {

// Whether an operand is read in place, when each step along the depth leads to another of its rows. Wide
// strides crowd into too few cache sets: those of L1 for narrow panels, and for wide ones those of L2, once a
// block spans much of it.
bool stays_in_place(const Plan& plan, Index depth_stride, bool bf16) {
  if (bf16) return false;
  if (has_wide_panels) return plan.depth * depth_stride <= 2 * block_words();
  return plan.cached && depth_stride <= 128;
}

// Points the band at rows of a, packing them if a tile cannot read them well where they are.
void aim_at_rows(Band& band, const Matrix& a, const Plan& plan, const Block& block, Index row, Index rows,
                 bool bf16, float* buffer) {
  const auto aim = [&](const float* first, Index row_stride, Index depth_stride, Index tile_step = 0) {
    band.a = first;
    band.a_row_stride = row_stride;
    band.a_depth_stride = depth_stride;
    band.a_tile_step = tile_step > 0 ? tile_step : tile_rows * row_stride;
  };
  const float* const from = a.at<float>(row, block.k);
  if (bf16 && a.column_stride == 1) {
    aim(buffer, round_up(band.depth, lanes<float>), 1);
    pair_within_rows(from, a.row_stride, rows, block.depth, buffer, band.a_row_stride);
  } else if (bf16) {
    aim(buffer, 1, left_panel_width);
    pack(a.transposed(), block.k, block.depth, row, rows, bf16, Panels<left_panel_width>{buffer, band.depth});
  } else if (a.column_stride == 1 || stays_in_place(plan, a.column_stride, bf16)) {
    aim(from, a.row_stride, a.column_stride);
  } else {
    aim(buffer, 1, tile_rows, (block.depth + narrow_panel_gap) * tile_rows);
    pack_narrow_rows<tile_rows>(from, a.column_stride, block.depth, rows, buffer);
  }
}

void look_at(Lookahead& lookahead, const Matrix& m, Index row, Index rows, Index column, Index columns) {
  if (m.data == nullptr) return;
  m.column_stride == 1 ? lookahead.add(m.at<float>(row, column), rows, columns, m.row_stride)
                       : lookahead.add(m.at<float>(row, column), columns, rows, m.column_stride);
}

// One of `parts` equal shares of a block, cut between the rows that it has in memory.
void look_at_share(Lookahead& lookahead, const Matrix& m, Index row, Index rows, Index column, Index columns,
                   Index part, Index parts) {
  if (m.column_stride != 1)
    return look_at_share(lookahead, m.transposed(), column, columns, row, rows, part, parts);
  const Index first = rows * part / parts;
  look_at(lookahead, m, row + first, rows * (part + 1) / parts - first, column, columns);
}

// What to fetch during the band that starts at `row`: the next band's rows, and a share of the next block.
void look_past_band(Lookahead& lookahead, const Product& product, bool sliced, const Block& block,
                    const std::optional<Block>& next, Index row) {
  const bool is_last = row + left_panel_width >= block.row + block.rows;
  if (!sliced && (!is_last || next)) {
    const Block& owner = is_last ? *next : block;
    const Index first = is_last ? owner.row : row + left_panel_width;
    const Index rows = std::min(Index{left_panel_width}, owner.row + owner.rows - first);
    Matrix slopes = product.c;
    slopes.data = product.slopes;
    const bool hardware_follows = product.a.column_stride == 1 && owner.depth >= 256;  // rows of a kilobyte
    if (!hardware_follows) look_at(lookahead, product.a, first, rows, owner.k, owner.depth);
    look_at(lookahead, product.c, first, rows, owner.column, owner.columns);
    look_at(lookahead, slopes, first, rows, owner.column, owner.columns);
  }
  if (!next || next->shares_b_with(block)) return;
  const Index band = (row - block.row) / left_panel_width;
  const Index bands = divide_up(block.rows, left_panel_width);
  if (sliced) look_at_share(lookahead, product.a, next->row, next->rows, next->k, next->depth, band, bands);
  look_at_share(lookahead, product.b, next->k, next->depth, next->column, next->columns, band, bands);
}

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
    const bool direct = product.b.column_stride == 1 && block.columns % lanes<float> == 0 &&
                        stays_in_place(plan, product.b.row_stride, bf16);
    if (!direct && std::exchange(scratch.holds, name(block)) != name(block))
      pack(product.b, block.k, block.depth, block.column, block.columns, bf16, b);

    const std::optional<Block> next = block.successor(product, plan, scratch.next);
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
      Lookahead lookahead;
      if (!plan.cached) look_past_band(lookahead, product, partials != nullptr, block, next, row);
      lookahead.spread_over(lookahead_steps(band, rows, block.columns));
      band.lookahead = &lookahead;
      aim_at_rows(band, product.a, plan, block, row, rows, bf16, memory + plan.right_words());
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
#endif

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
