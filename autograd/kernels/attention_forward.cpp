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
      : block(problem, arena), mixed_(arena.take(block.width * wide)) {}

  // The online softmax: each block of keys rescales what the earlier ones added.
  void run_block() {
    // Finite, so that a query with every key hidden computes -inf - lowest, not -inf + inf.
    for (auto& half : largest_) half = splat(std::numeric_limits<T>::lowest());
    for (auto& half : total_) half = splat<T>(0);

    const Index visited = block.visited_keys();
    if (visited == 0) std::fill_n(mixed_, block.d_head * wide, T{0});
    for (Index key = 0; key < visited; key += key_block) {
      const Index count = std::min(Index{key_block}, visited - key);
      block.compute_scores(key, count);
      const auto low = exponentiate(0, block.low_keys(key, count));
      const auto high = exponentiate(1, count);
      if (key > 0) block.scale_columns(mixed_, low, high);
      block.add_weighted_rows(block.values, key, count, block.scores, mixed_);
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
  // Turns one vector of queries' scores into unnormalised weights. Returns the factor on earlier blocks.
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
      const auto weight = exp2_negative(load(scores + row * wide) - largest);
      store(weight, scores + row * wide);
      total += weight;
    }
    const auto factor = exp2_negative(largest_[half] - largest);
    largest_[half] = largest;
    total_[half] = hn::MulAdd(total_[half], factor, total);
    return factor;
  }

  T* mixed_;  // [width, wide]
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
  if (spans == 1) pass.block.look_ahead_to(scratch.next, {&problem.k, &problem.v, &problem.q, &problem.out});

  const Index begin = piece % spans * queries_per_piece;
  const Index end = std::min(problem.q.shape[1], begin + queries_per_piece);
  for (Index head = kv_head * pass.block.group; head < (kv_head + 1) * pass.block.group; ++head) {
    for (Index query = begin; query < end; query += query_block<T>) {
      pass.block.load_queries(batch, head, query);
      pass.run_block();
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

}  // namespace headlight::kernels
#endif
