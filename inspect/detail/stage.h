// One step of a pass, as a function of the residual stream alone: an attention or a feed-forward layer. Its
// sources add to the stream, and each source has one or three readers, which can be given streams of their
// own.
#pragma once

#include <headlight/inspect/detail/packing.h>
#include <headlight/inspect/detail/structure.h>

#include <span>

namespace headlight::detail {

// The tokens that a stage runs on. Unless a comment says otherwise, a stage's tensors are [token, n].
struct StageTokens {
  const Batch& batch;  // for its padding and extras. A stage's output does not depend on its tokens
  const Packing& packing;
  Tensor background;  // from Stage::background() on the tokens before these; undefined if there are none
  Tensor read{};      // i32: if it is defined, only these tokens' outputs matter
};

struct StageRun {
  Tensor input;
  Tensor output;             // of all its sources together
  std::vector<Tensor> taps;  // the values on the tape whose gradients give the readers'
  Tensor projected;          // these two are the stage's own
  Tensor z;
};

// What a stage keeps of the gradients of several runs.
struct GradientSums {
  std::vector<Tensor> taps;
  std::vector<Tensor> directions;
  std::vector<Tensor> amounts;
};

class Stage {
 public:
  Stage(Index sources, Index parts) : sources(sources), parts(parts) {}
  virtual ~Stage() = default;

  // Reader r belongs to source r % sources: first all the queries, then the keys and the values.
  const Index sources;
  const Index parts;
  Index readers() const { return sources * parts; }

  virtual StageRun run(const StageTokens& tokens, const Tensor& input) const = 0;

  // As `base`, but for the readers whose input is defined. The result serves only change().
  virtual StageRun rerun(const StageTokens& tokens, const StageRun& base,
                         std::span<const Tensor> inputs) const = 0;

  // One source's output in `now`, less that in `base`.
  virtual Tensor change(const StageTokens& tokens, const StageRun& now, const StageRun& base,
                        Index source) const = 0;

  // Whether a token's output depends on other tokens, and what a run on later ones needs of this run.
  virtual bool mixes_positions() const { return true; }
  virtual Tensor background(const StageTokens& tokens, const StageRun& run) const;

  // The second gives the sum of the runs' gradients at each reader's stream, [reader, token, d_model].
  virtual void add_gradients(GradientSums& sums, const StageRun& run, std::span<const Tensor> of_taps) const;
  virtual Tensor reader_gradients(const GradientSums& sums) const;
};

// A stage with one source and one reader.
std::unique_ptr<Stage> whole_stage(std::function<Tensor(const StageTokens&, const Tensor&)> function,
                                   bool mixes_positions);

// Calls a MultiHeadAttention, or a variant, for all but its products with weights. `norm` may be null.
std::unique_ptr<Stage> direct_attention(MultiHeadAttention& attention, const Norm* norm);

// A layer that can be reached only by running the model with hooks.
struct HookedLayer {
  ModelView model;
  Point entry;                  // its block's input
  std::vector<Point> silenced;  // the block's earlier writers, so that the layer reads that input as it is
  Point exit;
};
std::unique_ptr<Stage> hooked_whole(const HookedLayer& layer);

// The heads of one site. With `split_inputs` they are read at hook_q, hook_k and hook_v, and else at their z.
std::unique_ptr<Stage> hooked_heads(const HookedLayer& layer, Index site, bool split_inputs);

}  // namespace headlight::detail
