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
        upstream_rows_(arena.take(wide * block_.value_width)),
        upstream_(arena.take(block_.value_width * wide)),
        largest_(arena.take(wide)),
        expected_(arena.take(wide)) {}

  // One thread does all the heads of a group, so their key and value gradients add up in a fixed order.
  void run(Index batch, Index kv_head, Index next_piece) {
    const Attention& problem = block_.problem;
    block_.load_keys_and_values(batch, kv_head);
    block_.look_ahead_to(next_piece,
                         {&problem.k, &problem.v, &problem.q, &problem.out, &gradients_.out, &gradients_.q,
                          &gradients_.k, &gradients_.v},
                         4);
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
    block_.turn(head_row<T>(gradients_.k, batch, 0, kv_head), gradients_.k.strides[1], 0, block_.key_count,
                -1);
    write_keys(d_values_, block_.value_width, 1, gradients_.v, batch, kv_head);
  }

 private:
  HWY_NOINLINE void load_upstream() {
    const Attention& problem = block_.problem;
    const Index width = block_.value_width;
    const Index d_value = block_.d_value;
    const Index count = block_.real_queries;
    copy_padded(block_.rows_of(gradients_.out), gradients_.out.strides[1], count, d_value, upstream_rows_,
                width);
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
      add_to_keys(d_scores_, block_.query_rows, block_.key_width, count, d_keys_ + key * block_.key_width);
      block_.add_weighted_rows(block_.keys, block_.key_width, block_.d_head, key, count, d_scores_,
                               d_queries_);
    }
    const auto scale = splat(static_cast<T>(block_.problem.scale));
    block_.write_rows(d_queries_, scale, scale, gradients_.q);
    block_.turn(block_.rows_of(gradients_.q), gradients_.q.strides[1], block_.first_query,
                block_.real_queries, -1);
  }

  // Turns the scores into P, and fills d_scores_.
  template <bool Biased>
  HWY_NOINLINE void differentiate_scores(Index first_key, Index count) {
    block_.multiply_rows(block_.values, block_.value_width, block_.d_value, first_key, count, upstream_,
                         d_scores_);
    for (const Index column : {Index{0}, lanes<T>}) {
      const auto largest = load(largest_ + column);
      const auto expected = load(expected_ + column);
      T* const scores = block_.scores + column;
      T* const d_scores = d_scores_ + column;
      for (Index at = 0, end = (column == 0 ? low_keys_ : count) * wide; at < end; at += wide) {
        const auto weight = weight_of<Biased>(load(scores + at) - largest);
        store(weight, scores + at);
        store(weight * (load(d_scores + at) - expected), d_scores + at);
      }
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
    const auto add_keys = [&](Index begin, Index end, Index query) HEADLIGHT_INLINE_LAMBDA {
      const Index depth = block_.real_queries - query;
      for (Index first = begin; first < end; first += tile_height) {
        block_.lookahead.step();
        Tile<T, tile_height, Vectors> tile;
        tile.load_from(total + first * width, width);
        tile.add_product(weights + first * wide + query, wide, 1, rows + query * width, width, depth);
        tile.store_to(total + first * width, width);
      }
    };
    add_keys(0, low_keys_, 0);
    add_keys(low_keys_, count, lanes<T>);
  }

  HWY_NOINLINE void write_keys(const T* from, Index width, T factor, const View& view, Index batch,
                               Index kv_head) const {
    T* const to = head_row<T>(view, batch, 0, kv_head);
    each_part_of_rows<T>(block_.key_count, view.shape[3],
                         [=, stride = view.strides[1]](Index row, auto part) HEADLIGHT_INLINE_LAMBDA {
                           part.store(part.load(from + row * width) * splat(factor), to + row * stride);
                         });
  }

  HeadBlock<T> block_;
  const AttentionGradients& gradients_;
  T* d_keys_;           // [padded_keys, key_width]
  T* d_values_;         // [padded_keys, value_width]
  T* d_scores_;         // [key_block, wide]
  T* d_queries_;        // [key_width, wide]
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
