#include <headlight/autograd/kernels/attention.h>
#include <headlight/autograd/kernels/parallel.h>
#include <headlight/autograd/kernels/targets.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "headlight/autograd/kernels/attention_forward.cpp"
#include <hwy/foreach_target.h>

#include <headlight/autograd/kernels/attention-inl.h>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {
namespace {

template <class T>
class Forward {
 public:
  static constexpr Index wide = query_block<T>;

  Forward(Arena<T>& arena, const Attention& problem)
      : block(problem, arena), mixed_(arena.take(block.value_width * wide)) {}

  // The online softmax: each block of keys rescales what the earlier ones added.
  template <bool Biased>
  void run_block() {
    // Finite, so that a query with every key hidden computes -inf - lowest, not -inf + inf.
    for (auto& half : largest_) half = splat(std::numeric_limits<T>::lowest());
    for (auto& half : total_) half = splat<T>(0);
    if (block.problem.sink.data != nullptr) start_with_sink();

    const Index end = block.end_key();
    if (block.begin_key >= end) std::fill_n(mixed_, block.d_value * wide, T{0});
    for (Index key = block.begin_key; key < end; key += key_block) {
      const Index count = std::min(Index{key_block}, end - key);
      block.compute_scores(key, count);
      const auto low = exponentiate<Biased>(0, block.low_keys(key, count));
      const auto high = exponentiate<Biased>(1, count);
      if (key > block.begin_key) block.scale_columns(mixed_, block.d_value, low, high);
      block.add_weighted_rows(block.values, block.value_width, block.d_value, key, count, block.scores,
                              mixed_);
    }

    for (auto& half : total_) half = hn::IfThenZeroElse(half == splat<T>(0), splat<T>(1) / half);
    block.write_rows(mixed_, total_[0], total_[1], block.problem.out);
    each_part<T>(block.real_queries, [&](auto part) {
      part.store(largest_[part.first / lanes<T>], block.statistics(0));
      part.store(total_[part.first / lanes<T>], block.statistics(1));
    });
  }

  HeadBlock<T> block;

 private:
  // The sink is a first key, which every query sees and whose value is zero.
  void start_with_sink() {
    const T sink = block.sink();
    if (sink == -infinity<T>) return;
    for (auto& half : largest_) half = splat(sink);
    for (auto& half : total_) half = splat<T>(std::isnan(sink) ? sink : 1);
  }

  // Turns one vector of queries' scores into unnormalised weights. Returns the factor on earlier blocks.
  template <bool Biased>
  HWY_INLINE Vector<T> exponentiate(int half, Index count) {
    T* const scores = block.scores + half * lanes<T>;
    auto largest = largest_[half];
    for (Index row = 0; row < count; row += 4) {
      const T* const at = scores + row * wide;
      largest = hn::Max(largest, hn::Max(hn::Max(load(at), load(at + wide)),
                                         hn::Max(load(at + 2 * wide), load(at + 3 * wide))));
    }
    auto total = splat<T>(0);
    for (Index row = 0; row < count; ++row) {
      const auto weight = weight_of<Biased>(load(scores + row * wide) - largest);
      store(weight, scores + row * wide);
      total += weight;
    }
    const auto factor = weight_of<Biased>(largest_[half] - largest);
    largest_[half] = largest;
    total_[half] = hn::MulAdd(total_[half], factor, total);
    return factor;
  }

  T* mixed_;  // [value_width, wide]
  Vector<T> largest_[2];
  Vector<T> total_[2];
};

constexpr Index queries_per_piece = 256;

template <class T>
void run_piece(const Attention& problem, Index spans, Index piece, Scratch& scratch) {
  Arena<T> arena{static_cast<T*>(scratch.memory)};
  Forward<T> pass(arena, problem);
  const Index sequence_head = piece / spans;
  const Index batch = sequence_head / problem.k.shape[2];
  const Index kv_head = sequence_head % problem.k.shape[2];
  if (scratch.holds != sequence_head) pass.block.load_keys_and_values(batch, kv_head);
  scratch.holds = sequence_head;
  if (spans == 1)
    pass.block.look_ahead_to(scratch.next, {&problem.k, &problem.v, &problem.q, &problem.out}, 1);

  const Index begin = piece % spans * queries_per_piece;
  const Index end = std::min(problem.q.shape[1], begin + queries_per_piece);
  for (Index head = kv_head * pass.block.group; head < (kv_head + 1) * pass.block.group; ++head) {
    for (Index query = begin; query < end; query += query_block<T>) {
      pass.block.load_queries(batch, head, query);
      pass.block.biased() ? pass.template run_block<true>() : pass.template run_block<false>();
    }
  }
}

template <class T>
void run_forward(const Attention& problem) {
  const Index spans = divide_up(problem.q.shape[1], queries_per_piece);
  parallel_for(problem.q.shape[0] * problem.k.shape[2] * spans, scratch_bytes<Forward<T>, T>(problem),
               [&](Index piece, Scratch& scratch) { run_piece<T>(problem, spans, piece, scratch); });
}

}  // namespace

void attention(const Attention& problem) {
  problem.q.dtype == DType::f32 ? run_forward<float>(problem) : run_forward<double>(problem);
}

}  // namespace headlight::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headlight::kernels {

HWY_EXPORT(attention);

void attention(const Attention& problem) { HEADLIGHT_DISPATCH(attention)(problem); }

void find_window_starts(const View& padding, Index keys, Index window, const View& starts) {
  const Index queries = starts.shape[1];
  for (Index batch = 0; batch < starts.shape[0]; ++batch) {
    const auto is_real = [&](Index key) {
      return padding.data == nullptr ||
             padding.as<std::int32_t>()[batch * padding.strides[0] + key * padding.strides[1]] != 0;
    };
    Index start = 0;
    Index inside = 0;  // the real keys from start to the diagonal
    for (Index diagonal = std::min<Index>(keys - queries, 0); diagonal < keys; ++diagonal) {
      if (diagonal >= 0 && is_real(diagonal)) ++inside;
      for (; start <= diagonal && (inside > window || !is_real(start)); ++start)
        inside -= is_real(start) ? 1 : 0;
      const Index query = diagonal - (keys - queries);
      if (query >= 0) starts.as<std::int32_t>()[batch * queries + query] = static_cast<std::int32_t>(start);
    }
  }
}

}  // namespace headlight::kernels
#endif
