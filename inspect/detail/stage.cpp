#include <headlight/autograd/indexing.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>
#include <headlight/inspect/detail/stage.h>

namespace headlight::detail {
namespace {

class WholeStage : public Stage {
 public:
  WholeStage(std::function<Tensor(const StageTokens&, const Tensor&)> function, bool mixes_positions)
      : Stage(1, 1), function_(std::move(function)), mixes_positions_(mixes_positions) {}

  StageRun run(const StageTokens& tokens, const Tensor& input) const override {
    const Tensor own = Tape::recording() ? clone(input) : input;  // the stream's gradient has other readers'
    return {.input = input, .output = output(tokens, own), .taps = {own}};
  }

  StageRun rerun(const StageTokens& tokens, const StageRun& /*base*/,
                 std::span<const Tensor> inputs) const override {
    return run(tokens, inputs.front());
  }

  Tensor change(const StageTokens& /*tokens*/, const StageRun& now, const StageRun& base,
                Index /*source*/) const override {
    return now.output - base.output;
  }

  bool mixes_positions() const override { return mixes_positions_; }

 private:
  Tensor output(const StageTokens& tokens, const Tensor& input) const {
    if (mixes_positions_ || !tokens.read.defined()) return function_(tokens, input);
    return index_add(zeros(input.shape(), input.dtype()), 0, tokens.read,
                     function_(tokens, embedding(input, tokens.read)));
  }

  std::function<Tensor(const StageTokens&, const Tensor&)> function_;
  bool mixes_positions_;
};

}  // namespace

Tensor Stage::background(const StageTokens& tokens, const StageRun& run) const {
  return tokens.packing.unpack(run.input);
}

void Stage::add_gradients(GradientSums& sums, const StageRun& /*run*/,
                          std::span<const Tensor> of_taps) const {
  sums.taps.resize(of_taps.size());
  for (std::size_t i = 0; i < of_taps.size(); ++i)
    sums.taps[i] = sums.taps[i].defined() ? sums.taps[i] + of_taps[i] : of_taps[i];
}

Tensor Stage::reader_gradients(const GradientSums& sums) const { return stack(sums.taps); }

std::unique_ptr<Stage> whole_stage(std::function<Tensor(const StageTokens&, const Tensor&)> function,
                                   bool mixes_positions) {
  return std::make_unique<WholeStage>(std::move(function), mixes_positions);
}

}  // namespace headlight::detail
