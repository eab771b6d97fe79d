#include <headlight/autograd/kernels/attention.h>
#include <headlight/autograd/kernels/parallel.h>
#include <headlight/autograd/kernels/targets.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "headlight/autograd/kernels/attention_backward.cpp"
#include <hwy/foreach_target.h>

#include <headlight/autograd/kernels/attention-inl.h>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {
namespace {

// With P the pattern and dO the upstream gradient:
//   dV = P^T dO,  dS = P * (dO V^T - rowsum(dO * O)),  dQ = dS K,  dK = dS^T Q.
// P stays unnormalised: the division by its row sums is applied to dO, which is much smaller.
template <class T>
class Backward {
 public:
  static constexpr Index wide = query_block<T>;

  Backward(Arena<T>& arena, const Attention& problem, const AttentionGradients& gradients)
      : block_(problem, arena),
        gradients_(gradients),
        d_keys_(arena.take(block_.padded_keys * block_.key_width)),
        d_values_(arena.take(block_.padded_keys * block_.value_width)),
        d_scores_(arena.take(key_block * wide)),
        d_queries_(arena.take(block_.key_width * wide)),
        query_rows_(arena.take(wide * block_.key_width)),
        upstream_rows_(arena.take(wide * block_.value_width)),
        upstream_(arena.take(block_.value_width * wide)),
        largest_(arena.take(wide)),
        expected_(arena.take(wide)) {}

  // One thread does all the heads of a group, so their key and value gradients add up in a fixed order.
  void run(Index batch, Index kv_head, Index next_piece) {
    const Attention& problem = block_.problem;
    block_.load_keys_and_values(batch, kv_head);
    block_.look_ahead_to(next_piece, {&problem.k, &problem.v, &problem.q, &problem.out, &gradients_.out,
                                      &gradients_.q, &gradients_.k, &gradients_.v});
    std::fill_n(d_keys_, block_.padded_keys * block_.key_width, T{0});
    std::fill_n(d_values_, block_.padded_keys * block_.value_width, T{0});
    T* const d_sinks = gradients_.sink.as<T>();
    for (Index head = kv_head * block_.group; head < (kv_head + 1) * block_.group; ++head) {
      double d_sink = 0;
      for (Index query = 0; query < block_.query_count; query += wide) {
        block_.load_queries(batch, head, query);
        load_upstream();
        run_block();
        if (d_sinks != nullptr) d_sink += sink_gradient();
      }
      if (d_sinks != nullptr) d_sinks[batch * problem.q.shape[2] + head] = static_cast<T>(d_sink);
    }
    write_keys(d_keys_, block_.key_width, static_cast<T>(problem.scale), gradients_.k, batch, kv_head);
    write_keys(d_values_, block_.value_width, 1, gradients_.v, batch, kv_head);
  }

 private:
  HWY_NOINLINE void load_upstream() {
    const Attention& problem = block_.problem;
    const Index width = block_.value_width;
    const Index d_value = block_.d_value;
    const Index count = block_.real_queries;
    copy_padded(block_.rows_of(problem.q), problem.q.strides[1], count, block_.d_head, query_rows_,
                block_.key_width, block_.key_width);
    copy_padded(block_.rows_of(gradients_.out), gradients_.out.strides[1], count, d_value, upstream_rows_,
                width, width);
    std::copy_n(block_.statistics(0), count, largest_);
    std::fill(largest_ + count, largest_ + wide, infinity<T>);
    std::fill(expected_ + count, expected_ + wide, T{0});

    const T* const inverse_totals = block_.statistics(1);
    const T* out = block_.rows_of(problem.out);
    for (Index query = 0; query < count; ++query, out += problem.out.strides[1]) {
      T* const row = upstream_rows_ + query * width;
      auto dot = splat<T>(0);
      each_part<T>(d_value, [&](auto part) HEADLIGHT_INLINE_LAMBDA {
        const auto scaled = load(row + part.first) * splat(inverse_totals[query]);
        store(scaled, row + part.first);
        dot = hn::MulAdd(scaled, part.load(out), dot);
      });
      expected_[query] = sum_lanes(dot);
    }
    block_.transpose_rows(upstream_rows_, width, d_value, upstream_);
  }

  void run_block() {
    const Index end = block_.end_key();
    if (block_.begin_key >= end) std::fill_n(d_queries_, block_.d_head * wide, T{0});
    for (Index key = block_.begin_key; key < end; key += key_block) {
      const Index count = std::min(Index{key_block}, end - key);
      low_keys_ = block_.low_keys(key, count);
      block_.compute_scores(key, count);
      block_.biased() ? differentiate_scores<true>(key, count) : differentiate_scores<false>(key, count);
      if (block_.problem.cap > 0) differentiate_cap(count);
      add_to_keys(block_.scores, upstream_rows_, block_.value_width, count,
                  d_values_ + key * block_.value_width);
      add_to_keys(d_scores_, query_rows_, block_.key_width, count, d_keys_ + key * block_.key_width);
      block_.add_weighted_rows(block_.keys, block_.key_width, block_.d_head, key, count, d_scores_,
                               d_queries_);
    }
    const auto scale = splat(static_cast<T>(block_.problem.scale));
    block_.write_rows(d_queries_, scale, scale, gradients_.q);
  }

  // Turns the scores into P, and fills d_scores_.
  template <bool Biased>
  HWY_NOINLINE void differentiate_scores(Index first_key, Index count) {
    const Index width = block_.value_width;
    const T* const values = block_.values + first_key * width;
    const T* const largest = largest_;
    const T* const expected = expected_;
    for (Index first = 0; first < count; first += tile_height) {
      T* const scores = block_.scores + first * wide;
      T* const d_scores = d_scores_ + first * wide;
      const bool high_only = first >= low_keys_;
      QueryTile<T> tile;
      block_.multiply_rows(tile, values + first * width, width, upstream_, block_.d_value, high_only);
      tile.each([&](Index row, Index column, Vector<T>& d_pattern) HEADLIGHT_INLINE_LAMBDA {
        if (column == 0 && high_only) return;
        const auto weight = weight_of<Biased>(load(scores + row * wide + column) - load(largest + column));
        store(weight, scores + row * wide + column);
        store(weight * (d_pattern - load(expected + column)), d_scores + row * wide + column);
      });
    }
  }

  HWY_NOINLINE void differentiate_cap(Index count) const {
    for (Index row = 0; row < count; ++row) {
      for (Index at = row * wide + (row < low_keys_ ? 0 : lanes<T>); at < (row + 1) * wide; at += lanes<T>)
        store(load(d_scores_ + at) * load(block_.cap_slopes + at), d_scores_ + at);
    }
  }

  // dS for a key whose value is zero, summed over the block's queries.
  HWY_NOINLINE double sink_gradient() const {
    const double sink = block_.sink();
    double total = 0;
    for (Index query = 0; query < block_.real_queries; ++query)
      total -= std::exp((sink - largest_[query]) / block_.unit) * expected_[query];
    return total;
  }

  // total [count, width] += weights [count, wide] rows [wide, width]
  void add_to_keys(const T* weights, const T* rows, Index width, Index count, T* total) {
    Index feature = 0;
    for (; feature + 2 * lanes<T> <= width; feature += 2 * lanes<T>)
      add_features<2>(weights, rows + feature, width, count, total + feature);
    if (feature < width) add_features<1>(weights, rows + feature, width, count, total + feature);
  }

  template <int Vectors>
  HWY_NOINLINE void add_features(const T* weights, const T* rows, Index width, Index count, T* total) {
    for (Index first = 0; first < count; first += tile_height) {
      block_.lookahead.step();
      Tile<T, tile_height, Vectors> tile;
      tile.load_from(total + first * width, width);
      const Index query = first < low_keys_ ? 0 : lanes<T>;
      tile.add_product(weights + first * wide + query, wide, 1, rows + query * width, width,
                       block_.real_queries - query);
      tile.store_to(total + first * width, width);
    }
  }

  HWY_NOINLINE void write_keys(const T* from, Index width, T factor, const View& view, Index batch,
                               Index kv_head) const {
    T* to = head_row<T>(view, batch, 0, kv_head);
    const Index stride = view.strides[1];
    const Index features = view.shape[3];
    for (Index left = block_.key_count; left > 0; --left, from += width, to += stride) {
      each_part<T>(features, [&](auto part) HEADLIGHT_INLINE_LAMBDA {
        part.store(part.load(from) * splat(factor), to);
      });
    }
  }

  HeadBlock<T> block_;
  const AttentionGradients& gradients_;
  T* d_keys_;           // [padded_keys, key_width]
  T* d_values_;         // [padded_keys, value_width]
  T* d_scores_;         // [key_block, wide]
  T* d_queries_;        // [key_width, wide]
  T* query_rows_;       // [wide, key_width]
  T* upstream_rows_;    // [wide, value_width]
  T* upstream_;         // [value_width, wide]
  T* largest_;          // [wide]
  T* expected_;         // [wide]: rowsum(dO * O)
  Index low_keys_ = 0;  // of the current block of keys
};

template <class T>
void run_backward(const Attention& problem, const AttentionGradients& gradients) {
  const Index kv_heads = problem.k.shape[2];
  parallel_for(problem.q.shape[0] * kv_heads, scratch_bytes<Backward<T>, T>(problem, gradients),
               [&](Index piece, Scratch& scratch) {
                 Arena<T> arena{static_cast<T*>(scratch.memory)};
                 Backward<T>(arena, problem, gradients).run(piece / kv_heads, piece % kv_heads, scratch.next);
               });
}

}  // namespace

void attention_backward(const Attention& problem, const AttentionGradients& gradients) {
  problem.q.dtype == DType::f32 ? run_backward<float>(problem, gradients)
                                : run_backward<double>(problem, gradients);
}

}  // namespace headlight::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headlight::kernels {

HWY_EXPORT(attention_backward);

void attention_backward(const Attention& problem, const AttentionGradients& gradients) {
  HEADLIGHT_DISPATCH(attention_backward)(problem, gradients);
}

}  // namespace headlight::kernels
#endif
