// Passes through the stages on one batch of pairs. What the two prompts share is computed once, and every
// pass then runs only the positions from their first difference on.
#pragma once

#include <headlight/inspect/detail/stage_graph.h>

namespace headlight::detail {

struct StagedPass {
  std::vector<Tensor> streams;  // the input, and the stream after each stage that has run
  std::vector<StageRun> runs;

  StagedPass before(Index stage) const;  // to go on from there in another way
  void add(StageRun run);
};

class StagedBatch {
 public:
  StagedBatch(const StageGraph& graph, const PairBatch& batch);

  const Packing& packing() const { return packing_; }
  StageTokens tokens(Index stage) const;

  const Tensor& clean_input() const { return clean_input_; }
  const Tensor& corrupted_input() const { return corrupted_input_; }

  StagedPass run(const Tensor& input) const { return finish({{input}, {}}); }
  StagedPass finish(StagedPass pass) const;   // with the stages that it lacks
  Tensor logits(const Tensor& stream) const;  // [question, vocab]

 private:
  void run_prefix(const Tensor& embedded);

  const StageGraph& graph_;
  const PairBatch& batch_;
  Packing packing_;
  std::vector<Tensor> backgrounds_;  // for each stage, and for the readout
  Index mixing_stages_;              // after so many, no position hears from another
  Tensor asked_;                     // i32 [question], among the packed tokens
  Tensor clean_input_;
  Tensor corrupted_input_;
};

}  // namespace headlight::detail
