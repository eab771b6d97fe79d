#pragma once

#include <headlight/models/run_config.h>
#include <headlight/nn/transformer.h>
#include <headlight/optim/optimizer.h>

namespace headlight {

struct StepResult {
  double loss = 0;
  double gradient_norm = 0;  // before clipping
  double lr = 0;
};

// One training step, with the optimizer, schedule, clipping and precision of a config. Once warmed up, it
// allocates nothing.
class TrainingStep {
 public:
  // Heads that the config ablates lose their query and output weights here, and stay that way.
  TrainingStep(Transformer& model, const RunConfig& config);

  // Steps count from 0. Under mpirun, give every process the whole batch: each takes its share of the rows.
  // A non-finite loss or gradient throws a NonFiniteError, and no weight changes.
  StepResult operator()(const Tensor& tokens, const Tensor& targets, Index step);

  Transformer& model() const { return model_; }
  Optimizer& optimizer() const { return *optimizer_; }
  const RunConfig& config() const { return config_; }

 private:
  struct HeldWeights {  // a slice of a parameter, which belongs to a frozen head
    Tensor parameter;
    int axis;
    Index begin;
    Index end;
    Tensor values;
  };
  void hold_head(Index layer, Index head, bool silence);

  Transformer& model_;
  RunConfig config_;
  std::vector<Tensor> parameters_;
  std::unique_ptr<Optimizer> optimizer_;
  std::vector<HeldWeights> held_;
};

}  // namespace headlight
