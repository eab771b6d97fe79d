// What both passes of attention do with one head.
//
// Scores are held transposed, [key, query], with the queries across the lanes. The softmax then needs no sum
// across lanes, and every head size fills whole vectors. They are in base 2, which makes exponentials
// cheaper, unless there is a bias: one as large as -FLT_MAX would overflow on the way to base 2.
//
// The window, the cap and the masks are each a pass over a block of scores, so they add nothing to the loops
// of a problem that lacks them.
#if defined(HEADLIGHT_ATTENTION_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADLIGHT_ATTENTION_INL
#undef HEADLIGHT_ATTENTION_INL
#else
#define HEADLIGHT_ATTENTION_INL
#endif

#include <headlight/autograd/kernels/attention.h>
#include <headlight/autograd/kernels/lookahead.h>
#include <headlight/autograd/kernels/math-inl.h>
#include <headlight/autograd/kernels/rotary-inl.h>
#include <headlight/autograd/kernels/tile-inl.h>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {

// Blocks of two vectors of queries waste little beyond the causal diagonal, and eight rows then give 16 sums.
constexpr int tile_height = has_32_registers ? 8 : 4;
constexpr Index key_block = 64;  // its scores, keys and values stay in L1
template <class T>
constexpr Index query_block = 2 * lanes<T>;
template <class T>
using QueryTile = Tile<T, tile_height, 2>;

template <class T>
T* head_row(const View& x, Index batch, Index position, Index head) {
  return x.as<T>() + batch * x.strides[0] + position * x.strides[1] + head * x.strides[2];
}

// The unnormalised weight of a score that lies this far below the largest.
template <bool Biased, class V>
HWY_INLINE V weight_of(V difference) {
  if constexpr (Biased) {
    return exp_negative(difference);
  } else {
    return exp2_negative(difference);
  }
}

// Hands out consecutive buffers. With no memory it only adds up their sizes.
template <class T>
struct Arena {
  T* take(Index count) {
    T* const buffer = memory != nullptr ? memory + used : nullptr;
    used += round_up(count, 16);
    return buffer;
  }
  T* memory = nullptr;
  Index used = 0;
};

// One key-value head of one sequence, copied into contiguous zero-padded rows, and one block of its queries.
template <class T>
struct HeadBlock {
  static constexpr Index queries_wide = query_block<T>;

  HeadBlock(const Attention& problem, Arena<T>& arena)
      : problem(problem),
        query_count(problem.q.shape[1]),
        key_count(problem.k.shape[1]),
        d_head(problem.q.shape[3]),
        d_value(problem.v.shape[3]),
        group(problem.q.shape[2] / problem.k.shape[2]),
        key_width(round_up(d_head, std::max<Index>(lanes<T>, tile_height))),
        value_width(round_up(d_value, std::max<Index>(lanes<T>, tile_height))),
        padded_keys(round_up(key_count, tile_height)),
        unit(biased() ? 1 : std::numbers::log2e),
        keys(arena.take(padded_keys * key_width)),
        values(arena.take(padded_keys * value_width)),
        query_rows(arena.take(queries_wide * key_width)),
        queries(arena.take(key_width * queries_wide)),
        scores(arena.take(key_block * queries_wide)),
        cap_slopes(arena.take(problem.cap > 0 ? key_block * queries_wide : 0)),
        window_offsets(arena.take(windowed() ? queries_wide : 0)) {}

  bool biased() const { return problem.bias.data != nullptr; }
  bool windowed() const { return problem.window_starts.data != nullptr; }

  Index window_start(Index of_batch, Index query) const {
    return problem.window_starts.as<std::int32_t>()[of_batch * query_count + query];
  }

  // Where the tiles of keys begin that this query and later ones visit.
  Index first_key_for(Index of_batch, Index query) const {
    return windowed() && query < query_count ? window_start(of_batch, query) / tile_height * tile_height : 0;
  }

  // Applies the rotary table, if there is one, to rows for consecutive positions.
  void turn(T* rows, Index stride, Index position, Index count, T direction) const {
    if (problem.angles.data == nullptr) return;
    const Index dims = problem.angles.shape[1];
    turn_rows(rows, stride, count, problem.angles.as<T>() + position * dims, dims / 2, direction);
  }

  void load_keys_and_values(Index of_batch, Index kv_head) {
    const Index first = first_key_for(of_batch, 0);
    const auto load_rows = [&](const View& from, T* to, Index width) {
      copy_padded(head_row<T>(from, of_batch, first, kv_head), from.strides[1], key_count - first,
                  from.shape[3], to + first * width, width);
      std::fill(to + key_count * width, to + padded_keys * width, T{0});
    };
    load_rows(problem.k, keys, key_width);
    turn(keys + first * key_width, key_width, first, key_count - first, 1);
    load_rows(problem.v, values, value_width);
  }

  // Fetches the first rows of the next piece's head, if any, during this piece's first tiles. At short
  // contexts, waiting for them would cost as much as the products.
  void look_ahead_to(Index sequence_head, std::initializer_list<const View*> views,
                     Index tiles_per_score_tile) {
    if (sequence_head < 0) return;
    const Index kv_heads = problem.k.shape[2];
    for (const View* view : views) {
      const Index first_head = sequence_head % kv_heads * (view->shape[2] / kv_heads);
      lookahead.add(head_row<T>(*view, sequence_head / kv_heads, 0, first_head),
                    std::min(view->shape[1], Index{key_block}), view->shape[3], view->strides[1]);
    }
    constexpr Index score_tiles =
        key_block / tile_height * (key_block / queries_wide) * 5 / 8;  // when causal
    lookahead.spread_over(tiles_per_score_tile * score_tiles);
  }

  // [query, features] -> [features, queries_wide]
  void transpose_rows(const T* from, Index stride, Index features, T* to) const {
    if (real_queries < queries_wide) std::fill_n(to, features * queries_wide, T{0});
    transpose(from, stride, real_queries, features, to, queries_wide);
  }

  // The reverse, into the block's rows of a view, after a factor for each query.
  void write_rows(T* from, Vector<T> low_factor, Vector<T> high_factor, const View& to) const {
    const Index features = to.shape[3];
    scale_columns(from, features, low_factor, high_factor);
    transpose(from, queries_wide, features, real_queries, rows_of(to), to.strides[1]);
  }

  static HWY_INLINE void scale_columns(T* block, Index features, Vector<T> low_factor,
                                       Vector<T> high_factor) {
    for (T *row = block, *end = block + features * queries_wide; row < end; row += queries_wide) {
      store(load(row) * low_factor, row);
      store(load(row + lanes<T>) * high_factor, row + lanes<T>);
    }
  }

  void load_queries(Index of_batch, Index of_head, Index first) {
    batch = of_batch;
    head = of_head;
    first_query = first;
    real_queries = std::min(Index{queries_wide}, query_count - first);
    copy_padded(rows_of(problem.q), problem.q.strides[1], real_queries, d_head, query_rows, key_width);
    turn(query_rows, key_width, first, real_queries, 1);
    transpose_rows(query_rows, key_width, d_head, queries);
    const auto factor = splat(static_cast<T>(problem.scale * unit));
    scale_columns(queries, d_head, factor, factor);
    if (windowed()) load_window();
  }

  void load_window() {
    begin_key = first_key_for(batch, first_query);
    for (Index query = 0; query < queries_wide; ++query) {
      const Index start = window_start(batch, first_query + std::min(query, real_queries - 1));
      window_offsets[query] = static_cast<T>(start - begin_key);
    }
  }

  // The head's sink, as a score.
  T sink() const { return static_cast<T>(problem.sink.as<T>()[head * problem.sink.strides[0]] * unit); }

  T* rows_of(const View& x) const { return head_row<T>(x, batch, first_query, head); }
  T* statistics(Index which) const {
    return problem.statistics.as<T>() + ((batch * problem.q.shape[2] + head) * 2 + which) * query_count +
           first_query;
  }

  // The last key that the block's first query sees, when causal.
  Index diagonal() const { return first_query + key_count - query_count; }

  // From begin_key to here, the block visits the keys that any of its queries sees, in whole tiles.
  Index end_key() const {
    return problem.causal ? round_up(std::clamp<Index>(diagonal() + real_queries, 0, key_count), tile_height)
                          : padded_keys;
  }

  // How many of these keys the low vector of queries visits. Only the high vector sees the rest.
  Index low_keys(Index first_key, Index count) const {
    return problem.causal
               ? round_up(std::clamp<Index>(diagonal() + lanes<T> - first_key, 0, count), tile_height)
               : count;
  }

  // product [count, queries_wide] = some of the keys or values [count, width] times columns [features,
  // queries_wide]. Past the low keys, only the high vector is written.
  HWY_NOINLINE void multiply_rows(const T* all_rows, Index width, Index features, Index first_key,
                                  Index count, const T* columns, T* product) {
    const T* rows = all_rows + first_key * width;
    const auto add_tile = [&]<int Rows, int Vectors>(Tile<T, Rows, Vectors> tile) HEADLIGHT_INLINE_LAMBDA {
      constexpr Index skipped = (2 - Vectors) * lanes<T>;
      lookahead.step();
      tile.clear();
      tile.add_product(rows, width, 1, columns + skipped, queries_wide, features);
      tile.store_to(product + skipped, queries_wide);
      rows += Rows * width;
      product += Rows * queries_wide;
    };
    const Index low = low_keys(first_key, count);
    Index row = 0;
    for (; row < low; row += tile_height) add_tile(QueryTile<T>());
    for (; row + 8 <= count; row += 8) add_tile(Tile<T, 8, 1>());  // fewer sums would leave the FMAs waiting
    for (; row < count; row += tile_height) add_tile(Tile<T, tile_height, 1>());
  }

  HWY_NOINLINE void compute_scores(Index first_key, Index count) {
    multiply_rows(keys, key_width, d_head, first_key, count, queries, scores);
    const Index real_keys = std::min(count, key_count - first_key);
    if (problem.cap > 0 || biased() || windowed()) clear_unvisited(low_keys(first_key, count), count);
    if (problem.cap > 0) cap_scores(count);
    if (biased()) add_bias(first_key, real_keys);
    if (problem.causal) hide_future(first_key, real_keys);
    if (windowed()) hide_past(first_key, real_keys);
    if (problem.padding.data != nullptr) hide_padding(first_key, real_keys);
    if (real_keys < count)
      std::fill(scores + real_keys * queries_wide, scores + count * queries_wide, -infinity<T>);
  }

  // For the passes that read whole rows of scores.
  void clear_unvisited(Index low, Index count) const {
    for (Index row = low; row < count; ++row) store(splat<T>(0), scores + row * queries_wide);
  }

  HWY_NOINLINE void cap_scores(Index count) const {
    const auto cap = splat(static_cast<T>(problem.cap * unit));
    const auto inverse = splat(static_cast<T>(1 / (problem.cap * unit)));
    for (Index at = 0; at < count * queries_wide; at += lanes<T>) {
      const auto squashed = tanh(load(scores + at) * inverse);
      store(squashed * cap, scores + at);
      store(hn::NegMulAdd(squashed, squashed, splat<T>(1)), cap_slopes + at);
    }
  }

  void add_bias(Index first_key, Index count) const {
    const Shape& strides = problem.bias.strides;
    const T* const bias =
        problem.bias.as<T>() + batch * strides[0] + head * strides[1] + first_query * strides[2];
    for (Index row = 0; row < count; ++row) {
      T* const row_scores = scores + row * queries_wide;
      each_part<T>(real_queries, [&](auto part) {
        const auto added = part.load(bias + (first_key + row) * strides[3], strides[2]);
        part.store(added + part.load(row_scores), row_scores);
      });
    }
  }

  void hide_future(Index first_key, Index count) const {
    const auto hide = [&, scores = scores](Index column, Index end) HEADLIGHT_INLINE_LAMBDA {
      const Index offset = first_key - diagonal() - column;
      const Index begin = std::max<Index>(1 - offset, 0);
      auto distance = hn::Iota(Tag<T>(), static_cast<T>(-begin - offset));  // from the key to each query
      for (Index row = begin; row < end; ++row) {
        T* const at = scores + row * queries_wide + column;
        store(hn::IfThenElse(distance < splat<T>(0), splat(-infinity<T>), load(at)), at);
        distance -= splat<T>(1);
      }
    };
    hide(0, low_keys(first_key, count));
    hide(lanes<T>, count);
  }

  HWY_NOINLINE void hide_past(Index first_key, Index count) const {
    const Index end = std::min(count, window_start(batch, first_query + real_queries - 1) - first_key);
    for (Index row = 0; row < end; ++row) {
      const auto offset = splat(static_cast<T>(first_key + row - begin_key));
      for (Index column = 0; column < queries_wide; column += lanes<T>) {
        T* const at = scores + row * queries_wide + column;
        store(hn::IfThenElse(offset < load(window_offsets + column), splat(-infinity<T>), load(at)), at);
      }
    }
  }

  void hide_padding(Index first_key, Index count) const {
    const View& padding = problem.padding;
    for (Index row = 0; row < count; ++row) {
      if (padding.as<std::int32_t>()[batch * padding.strides[0] + (first_key + row) * padding.strides[1]] ==
          0) {
        std::fill_n(scores + row * queries_wide, queries_wide, -infinity<T>);
      }
    }
  }

  // total [features, queries_wide] += rows^T weights, for some of the keys or values, and weights [count,
  // queries_wide].
  HWY_NOINLINE void add_weighted_rows(const T* all_rows, Index width, Index features, Index first_key,
                                      Index count, const T* weights, T* total) {
    const T* const rows = all_rows + first_key * width;
    const Index low = low_keys(first_key, count);
    const bool is_first = first_key == begin_key;
    for (Index feature = 0; feature < features; feature += tile_height) {
      lookahead.step();
      QueryTile<T> tile;
      is_first ? tile.clear() : tile.load_from(total + feature * queries_wide, queries_wide);
      tile.add_product(rows + feature, 1, width, weights, queries_wide, low);
      tile.template add_product<1>(rows + low * width + feature, 1, width, weights + low * queries_wide,
                                   queries_wide, count - low);
      tile.store_to(total + feature * queries_wide, queries_wide);
    }
  }

  const Attention& problem;
  const Index query_count;
  const Index key_count;
  const Index d_head;
  const Index d_value;
  const Index group;        // query heads for each key-value head
  const Index key_width;    // d_head, padded
  const Index value_width;  // d_value, padded
  const Index padded_keys;
  const double unit;        // what a natural score of 1 is held as
  T* const keys;            // [padded_keys, key_width]
  T* const values;          // [padded_keys, value_width]
  T* const query_rows;      // [queries_wide, key_width]
  T* const queries;         // [key_width, queries_wide], scaled
  T* const scores;          // [key_block, queries_wide]
  T* const cap_slopes;      // the same: the cap's derivative at each score
  T* const window_offsets;  // [queries_wide]: each query's first key, counted from begin_key
  Lookahead lookahead;
  Index batch = 0;
  Index head = 0;
  Index first_query = 0;
  Index real_queries = 0;
  Index begin_key = 0;
};

// The scratch memory that a Pass takes.
template <class Pass, class T, class... Arguments>
Index scratch_bytes(const Arguments&... arguments) {
  Arena<T> counter;
  const Pass pass(counter, arguments...);
  return counter.used * static_cast<Index>(sizeof(T));
}

}  // namespace headlight::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
