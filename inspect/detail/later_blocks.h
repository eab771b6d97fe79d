// Tests of heads run a model on the same batches again and again, each time with one layer changed. The
// blocks before that layer give the same stream every time, so they need to run only once.
#pragma once

#include <headlight/inspect/evaluate.h>

namespace headlight::detail {

class LaterBlocks {
 public:
  // Make it before the tests attach their hooks. A model that already has any, or has a user's layers, is
  // always run whole, since either may carry something from one block to another.
  explicit LaterBlocks(const ModelView& model);

  // As evaluator.add(batch), while no hook changes anything before the layer `first_changed`.
  void add(Evaluator& evaluator, const Batch& batch, Index first_changed);

 private:
  Tensor stream_into(Index layer, const Batch& batch);

  struct KeptStream {
    Tensor tokens;
    Tensor stream;
  };

  const ModelView& model_;
  bool can_skip_;
  Index layer_ = 0;  // that the kept streams enter
  std::vector<KeptStream> kept_;
  Index kept_values_ = 0;
};

}  // namespace headlight::detail
