#include <headlight/autograd/kernels/copy.h>
#include <headlight/autograd/kernels/gather.h>
#include <headlight/autograd/kernels/reduce.h>
#include <headlight/autograd/kernels/targets.h>
#include <headlight/autograd/kernels/walk.h>

#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "headlight/autograd/kernels/reduce.cpp"
#include <hwy/foreach_target.h>

#include <headlight/autograd/kernels/lanes-inl.h>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {
namespace {

constexpr Index chains = 4;  // of additions or comparisons, which hide each other's latency

template <class Total, class V>
HWY_INLINE Vector<Total> widened(V terms) {
  if constexpr (std::is_same_v<V, Vector<Total>>) {
    return terms;
  } else {
    return hn::PromoteTo(Tag<Total>(), terms);
  }
}

// How a row's elements lie. Known when compiling, it keeps branches out of the loops.
enum class Spacing { contiguous, repeated, any, absent };

template <Spacing S, class T, class P>
HWY_INLINE auto load_row(P part, const Plane& plane, Index row) {
  return part_of<T>(part).load(plane.row<T>(row), S == Spacing::contiguous ? 1
                                                  : S == Spacing::repeated ? 0
                                                                           : plane.stride);
}

// The planes are x, the sums and x's factors.
template <class T, class Total, Spacing OfX, Spacing OfFactors>
struct Summation {
  using Whole = Part<Tag<Total>, true>;
  static constexpr Index step = lanes<Total>;

  static void run(const Block& block, bool in_rows) {
    const Summation summation{block};
    in_rows ? summation.sum_rows() : summation.sum_columns();
  }

  template <class P>
  HWY_INLINE Vector<Total> add_terms(Vector<Total> total, P part, Index row) const {
    auto terms = widened<Total>(load_row<OfX, T>(part, block.planes[0], row));
    if constexpr (OfFactors != Spacing::absent) terms *= load_row<OfFactors, T>(part, block.planes[2], row);
    return total + part.padded(terms, 0);
  }

  HWY_INLINE void sum_rows() const {
    const Index chained = block.width / (chains * step) * (chains * step);
    for (Index row = 0; row < block.rows; ++row) {
      auto total = splat<Total>(0);
      if (chained > 0) {
        Vector<Total> totals[chains] = {total, total, total, total};
        for (Index first = 0; first < chained; first += chains * step) {
          HEADLIGHT_UNROLL
          for (Index c = 0; c < chains; ++c)
            totals[c] = add_terms(totals[c], Whole{first + c * step, step}, row);
        }
        total = (totals[0] + totals[1]) + (totals[2] + totals[3]);
      }
      each_part_from<Total>(chained, block.width,
                            [&](auto part) HEADLIGHT_INLINE_LAMBDA { total = add_terms(total, part, row); });
      *block.planes[1].template row<Total>(row) = sum_lanes(total);
    }
  }

  HWY_INLINE void sum_columns() const {
    const Plane& sums = block.planes[1];
    const auto zero = splat<Total>(0);
    Index first = 0;
    for (; first + chains * step <= block.width; first += chains * step) {
      Vector<Total> totals[chains] = {zero, zero, zero, zero};
      for (Index row = 0; row < block.rows; ++row) {
        HEADLIGHT_UNROLL
        for (Index c = 0; c < chains; ++c)
          totals[c] = add_terms(totals[c], Whole{first + c * step, step}, row);
      }
      HEADLIGHT_UNROLL
      for (Index c = 0; c < chains; ++c)
        Whole{first + c * step, step}.store(totals[c], sums.row<Total>(0), sums.stride);
    }
    each_part_from<Total>(first, block.width, [&](auto part) HEADLIGHT_INLINE_LAMBDA {
      auto total = zero;
      for (Index row = 0; row < block.rows; ++row) total = add_terms(total, part, row);
      part.store(total, sums.row<Total>(0), sums.stride);
    });
  }

  const Block block;
};

template <class T, class Total>
void sum_plain_block(const Block& block, bool in_rows) {
  using enum Spacing;
  if (block.planes[0].stride == 1) return Summation<T, Total, contiguous, absent>::run(block, in_rows);
  Summation<T, Total, any, absent>::run(block, in_rows);
}

template <class T>
void sum_weighted_block(Block block, bool in_rows) {
  using enum Spacing;
  auto& [x, sums, factors, unused] = block.planes;
  if (x.stride != 1) std::swap(x, factors);
  if (x.stride == 1 && factors.stride == 1)
    return Summation<T, T, contiguous, contiguous>::run(block, in_rows);
  if (x.stride == 1 && factors.stride == 0) return Summation<T, T, contiguous, repeated>::run(block, in_rows);
  Summation<T, T, any, any>::run(block, in_rows);
}

// The planes are x, the extremes and their positions. Positions within a chunk are exact in any T.
template <class T, bool Largest>
struct Search {
  using V = Vector<T>;

  static HWY_INLINE auto beats(V value, V best) {
    return hn::AndNot(is_nan(best), hn::Not(Largest ? at_most(value, best) : at_most(best, value)));
  }
  static HWY_INLINE V better(V a, V b) { return Largest ? hn::Max(a, b) : hn::Min(a, b); }

  // Finds the extreme and then its place, so that the first pass has no positions to carry.
  static Index search_row(const T* x, Index width) {
    V bests[chains] = {splat(x[0]), splat(x[0]), splat(x[0]), splat(x[0])};
    auto saw_nan = is_nan(bests[0]);
    const auto meet = [&](V& best, V value) HEADLIGHT_INLINE_LAMBDA {
      best = better(best, value);
      saw_nan = hn::Or(saw_nan, is_nan(value));
    };
    Index first = 0;
    for (; first + chains * lanes<T> <= width; first += chains * lanes<T>) {
      HEADLIGHT_UNROLL
      for (Index c = 0; c < chains; ++c) meet(bests[c], load(x + first + c * lanes<T>));
    }
    each_part_from<T>(first, width, [&](auto part) HEADLIGHT_INLINE_LAMBDA {
      meet(bests[0], part.padded(part.load(x), x[0]));
    });
    if (!hn::AllFalse(Tag<T>(), saw_nan))
      return std::find_if(x, x + width, [](T each) { return std::isnan(each); }) - x;

    const V all = better(better(bests[0], bests[1]), better(bests[2], bests[3]));
    const V best = Largest ? hn::MaxOfLanes(Tag<T>(), all) : hn::MinOfLanes(Tag<T>(), all);
    for (first = 0; first + lanes<T> <= width; first += lanes<T>) {
      const Index lane = hn::FindFirstTrue(Tag<T>(), load(x + first) == best);
      if (lane >= 0) return first + lane;
    }
    return std::find(x + first, x + width - 1, hn::GetLane(best)) - x;
  }

  static void search_rows(const Block& block) {
    for (Index row = 0; row < block.rows; ++row) {
      const T* const x = block.planes[0].row<T>(row);
      const Index position = search_row(x, block.width);
      *block.planes[1].row<T>(row) = x[position];
      *block.planes[2].row<std::int32_t>(row) = static_cast<std::int32_t>(position);
    }
  }

  // Row by row, with the bests so far in memory, so that x is read in its own order.
  static void search_columns(const Block& block) {
    constexpr Index most = 256;
    const auto [x, values, positions, unused] = block.planes;
    for (Index first = 0; first < block.width; first += most) {
      const Index width = std::min(most, block.width - first);
      T bests[most];
      T places[most];
      for (Index row = 0; row < block.rows; ++row) {
        const T* const from = x.row<T>(row) + first * x.stride;
        each_part<T>(width, [&, stride = x.stride](auto part) HEADLIGHT_INLINE_LAMBDA {
          V best = part.load(from, stride);
          V place = splat(static_cast<T>(row));
          if (row > 0) {
            const auto wins = beats(best, load(bests + part.first));
            best = hn::IfThenElse(wins, best, load(bests + part.first));
            place = hn::IfThenElse(wins, place, load(places + part.first));
          }
          store(best, bests + part.first);
          store(place, places + part.first);
        });
      }
      for (Index i = 0; i < width; ++i) {
        values.row<T>(0)[(first + i) * values.stride] = bests[i];
        positions.row<std::int32_t>(0)[(first + i) * positions.stride] = static_cast<std::int32_t>(places[i]);
      }
    }
  }
};

}  // namespace

void sum_block(DType terms, DType total, bool weighted, bool in_rows, const Block& block) {
  if (terms != total) return sum_plain_block<float, double>(block, in_rows);
  if (weighted) return with_float(terms, [&]<class T>(T) { sum_weighted_block<T>(block, in_rows); });
  with_element(terms, [&]<class T>(T) { sum_plain_block<T, T>(block, in_rows); });
}

void search_block(DType dtype, bool largest, bool in_rows, const Block& block) {
  with_element(dtype, [&]<class T>(T) {
    if (in_rows) return largest ? Search<T, true>::search_rows(block) : Search<T, false>::search_rows(block);
    largest ? Search<T, true>::search_columns(block) : Search<T, false>::search_columns(block);
  });
}

}  // namespace headlight::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headlight::kernels {

HWY_EXPORT(sum_block);
HWY_EXPORT(search_block);

namespace {

// A long line goes chunk by chunk and then over the chunks, which also keeps a sum's rounding errors small.
Chunks chunks_along(const View& x, int axis, bool is_dense) {
  const bool are_rows = is_dense && x.shape[axis] >= narrowest_row;
  return {axis, are_rows, are_rows ? 4096 : 64};
}

Shape one_for_each_chunk(const View& x, const Chunks& chunks) {
  return x.shape.with(chunks.axis, divide_up(x.shape[chunks.axis], chunks.length));
}

View with_rank(const View& x, int rank) {
  Shape shape;
  for (int axis = -rank; axis < 0; ++axis) shape.push_back(axis >= -x.shape.rank() ? x.shape[axis] : 1);
  return {x.data, x.dtype, shape, detail::broadcast_strides(x.shape, x.strides, shape)};
}

// Joins the summed axes that continue each other in memory, and returns the longest, or -1 if none is left.
int longest_summed_axis(Shape& shape, const Shape& strides, const Shape& factor_strides, const Shape& kept) {
  const auto is_summed = [&](int axis) { return kept[axis] == 1 && shape[axis] > 1; };
  int longest = -1;
  for (int inner = shape.rank() - 1; inner >= 0; --inner) {
    for (int outer = shape.rank() - 1; outer >= 0 && is_summed(inner); --outer) {
      if (outer != inner && is_summed(outer) && strides[outer] == strides[inner] * shape[inner] &&
          factor_strides[outer] == factor_strides[inner] * shape[inner]) {
        shape[inner] *= std::exchange(shape[outer], 1);
      }
    }
    if (is_summed(inner) && (longest < 0 || shape[inner] > shape[longest])) longest = inner;
  }
  return longest;
}

// One axis in each pass. Without factors, `factors` is x again.
void sum_terms(View x, View factors, bool weighted, const View& total) {
  if (x.count() == 0) return fill(total, 0);
  const View out = with_rank(total, x.shape.rank());
  factors.strides = detail::broadcast_strides(factors.shape, factors.strides, x.shape);
  const int axis = longest_summed_axis(x.shape, x.strides, factors.strides, out.shape);
  if (axis < 0) return copy(x, out);
  factors.shape = x.shape;

  const bool is_one_line = x.count() == x.shape[axis];
  const Chunks chunks =
      chunks_along(x, axis, is_one_line || std::max(x.strides[axis], factors.strides[axis]) <= 1);
  const Shape shape = one_for_each_chunk(x, chunks);
  const Tensor partial = shape == out.shape ? Tensor() : empty(shape, out.dtype);
  const auto kernel = HEADLIGHT_DISPATCH(sum_block);
  walk_chunks({x, partial.defined() ? View(partial) : out, factors}, chunks,
              [&](const Block& block) { kernel(x.dtype, out.dtype, weighted, chunks.are_rows, block); });
  if (partial.defined()) sum(partial, out);
}

}  // namespace

void sum(const View& x, const View& out) { sum_terms(x, x, false, out); }
void sum_products(const View& a, const View& b, const View& out) { sum_terms(a, b, true, out); }

void sum(const View& x, const detail::AroundAxis& parts, const View& out) {
  const auto with_size = [&](const View& view, Index size) {
    const Shape shape{parts.outer, size, parts.inner};
    return View(view.data, view.dtype, shape, detail::contiguous_strides(shape));
  };
  sum(with_size(x, parts.size), with_size(out, 1));
}

void find_extremes(const View& x, int axis, bool largest, const View& values, const View& positions) {
  const Chunks chunks = chunks_along(x, axis, x.strides[axis] == 1);
  const auto kernel = HEADLIGHT_DISPATCH(search_block);
  const auto search = [&](const Block& block) { kernel(x.dtype, largest, chunks.are_rows, block); };
  if (x.shape[axis] <= chunks.length) return walk_chunks({x, values, positions}, chunks, search);

  const Tensor candidates = empty(one_for_each_chunk(x, chunks), x.dtype);
  const Tensor offsets = empty(candidates.shape(), DType::i32);
  const Tensor winners = empty(positions.shape, DType::i32);
  walk_chunks({x, candidates, offsets}, chunks, search);
  find_extremes(candidates, axis, largest, values, winners);
  gather(offsets, axis, winners, positions);
  const std::int32_t* const winner = View(winners).as<std::int32_t>();
  for (Index i = 0, count = positions.count(); i < count; ++i) {
    positions.as<std::int32_t>()[i] += static_cast<std::int32_t>(winner[i] * chunks.length);
  }
}

}  // namespace headlight::kernels
#endif
