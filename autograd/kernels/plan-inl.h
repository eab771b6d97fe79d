// Cuts a product into pieces for the threads, and each piece into blocks that fit the cache.
#if defined(HEADLIGHT_PLAN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADLIGHT_PLAN_INL
#undef HEADLIGHT_PLAN_INL
#else
#define HEADLIGHT_PLAN_INL
#endif

#include <headlight/autograd/kernels/band-inl.h>
#include <headlight/autograd/kernels/cache_size.h>
#include <headlight/autograd/kernels/parallel.h>
#include <headlight/autograd/runtime.h>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {

// A panel's row is then several whole cache lines, which are worth fetching from wherever they lie.
constexpr bool has_wide_panels = panel_width >= 64;

// These three decide the order of a sum, so they are the same on every CPU that has the target.
constexpr Index small_weights_words = 96 * 1024;
constexpr Index deepest_block = has_wide_panels ? 384 : 256;  // in words: a tile's rows of a stay in L1
constexpr Index deepest_slice_block = has_wide_panels ? 96 : 192;

// A packed block shares L2 with the next block's source, and with the rows that stream past it.
inline Index block_words() { return l2_bytes() / 4 / static_cast<Index>(sizeof(float)); }

inline Index even_parts(Index size, Index most, Index unit) {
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
    if (k * padded_n <= small_weights_words * per_word && k <= 2 * m && product.a.column_stride == 1) {
      // Small weights: a thread packs them once, and then takes any number of short bands.
      depth = k;
      rows = std::min(m, round_up(divide_up(16 * elements_per_piece, k * n), 4 * tile_rows));
    } else {
      if (m * n <= small_weights_words && product.c.row_stride == n && product.bias == nullptr) {
        // A small weight's gradient: slices of the batch are summed afterwards, so each thread reads the rows
        // that it wrote.
        while (slices < 8 && k >= 2 * slices * 256) slices *= 2;
        slice_depth = round_up(divide_up(k, slices), 2);
      }
      depth = even_parts(slice_depth, (slices > 1 ? deepest_slice_block : deepest_block) * per_word, 2);
      columns = even_parts(
          n, std::max(block_words() * per_word / depth / panel_width, Index{1}) * panel_width, panel_width);
      rows = even_parts(m, 768, tile_rows);
      // With only one slice each, a faster thread could not help a slower one.
      if (slices > 1 && slices <= threads() && depth >= slice_depth)
        rows = even_parts(m, divide_up(m, 8), left_panel_width);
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
    cached = (m * k + k * n + m * n) * static_cast<Index>(sizeof(float)) <= l2_bytes();
  }

  Index blocks_across(const Product& product) const { return divide_up(product.c.columns, columns); }
  Index blocks_down(const Product& product) const { return divide_up(product.c.rows, rows); }
  Index pieces(const Product& product) const {
    return slices * blocks_down(product) * blocks_across(product);
  }
  Index right_words() const { return words * round_up(columns, panel_width); }
  Index left_words() const { return (words + narrow_panel_gap) * left_panel_width; }

  Index rows;  // of a piece's block of the output
  Index columns;
  Index slices = 1;
  Index slice_depth;
  Index depth = 0;  // packed at a time
  Index words = 0;
  bool cached = false;  // the operands fit in L2, where the ops before have most likely left them
};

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

  // The block that the same thread most likely takes next.
  std::optional<Block> successor(const Product& product, const Plan& plan, Index next_piece) const {
    if (Block next = *this; next.advance()) return next;
    if (next_piece >= 0) return Block(product, plan, next_piece);
    return std::nullopt;
  }

  bool shares_b_with(const Block& other) const { return k == other.k && column == other.column; }

  Index slice, row, rows, column, columns, k, depth, end_k;
};

}  // namespace headlight::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
