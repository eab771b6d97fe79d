#include <headlight/inspect/detail/later_blocks.h>
#include <headlight/inspect/detail/passes.h>
#include <headlight/inspect/detail/structure.h>

#include <utility>

namespace headlight::detail {

LaterBlocks::LaterBlocks(const ModelView& model)
    : model_(model), can_skip_(model.structure().stock_blocks && !is_watched(&model.module())) {}

void LaterBlocks::add(Evaluator& evaluator, const Batch& batch, Index first_changed) {
  if (!can_skip_ || first_changed == 0) return evaluator.add(batch);
  Tensor stream = stream_into(first_changed, batch);
  for (SequenceLayer* const block : std::span(model_.structure().blocks).subspan(first_changed))
    stream = (*block)(stream, {.padding = batch.padding});
  evaluator.add(batch, stream);
}

Tensor LaterBlocks::stream_into(Index layer, const Batch& batch) {
  constexpr Index most_kept_values = Index{1} << 23;  // 32 MB
  if (std::exchange(layer_, layer) != layer) {
    kept_.clear();
    kept_values_ = 0;
  }
  for (const KeptStream& kept : kept_) {
    if (kept.tokens.is(batch.tokens)) return kept.stream;
  }
  Tensor stream = run_until(model_, batch, model_.sites()[layer].residual);
  if (kept_values_ + stream.count() <= most_kept_values) {
    kept_values_ += stream.count();
    kept_.push_back({batch.tokens, stream});
  }
  return stream;
}

}  // namespace headlight::detail
