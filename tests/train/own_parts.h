// A user's layer, model, objective and optimizer, which the tests of runs share.
#pragma once

#include <headlight/autograd/ops.h>
#include <headlight/autograd/terms.h>
#include <headlight/nn/block.h>
#include <headlight/nn/registry.h>
#include <headlight/train/run.h>

namespace headlight::testing {

// It has a setting, noise, a buffer, two terms, a logged value and a gain of rank 2.
class NoisyGate : public Layer {
 public:
  explicit NoisyGate(const TransformerConfig& config)
      : penalty_(config.setting<double>("gate_penalty")),
        gate_(add<Linear>("gate", config.d_model, config.d_model)),
        gain_(add_parameter("gain", ones({config.d_model, 1}), ParameterKind::gain)) {}

  Tensor forward(const Tensor& x) override {
    const Tensor opening = sigmoid(gate_(training() ? x + 0.1 * randn(x.shape(), x.dtype()) : x));
    add_loss("opening", penalty_ * mean(opening * opening));
    add_summed_loss("total_opening", penalty_ * 1e-3 * sum(opening));
    log_value("input_size", abs(x));
    if (training()) passes.assign(passes + 1);
    return x * opening * reshape(gain_, {-1});
  }

  Tensor passes = add_buffer("passes", zeros({}, DType::i32));

 private:
  double penalty_;
  Linear& gate_;
  Tensor gain_;
};

class OneBlockTwice : public SequenceLayer {
 public:
  explicit OneBlockTwice(const TransformerConfig& config)
      : embed_(add<Embedding>("embed", config.vocab, config.d_model)),
        block_(add<Block>("loop", config)),
        unembed_(add<Linear>("unembed", config.d_model, config.vocab)) {}

  Tensor forward(const Tensor& tokens, const AttentionInputs& inputs) override {
    return unembed_(block_(block_(embed_(tokens), inputs), inputs));
  }

 private:
  Embedding& embed_;
  Block& block_;
  Linear& unembed_;
};

inline void register_own_parts() {
  register_feed_forward<NoisyGate>("noisy_gate", {{"gate_penalty", 0.5, "Weight of the gate's penalty"}});
  register_architecture<OneBlockTwice>("one_block_twice");
}

// Follows a running mean of the gradient, which is its state.
class Smoothing : public Optimizer {
 public:
  Smoothing(const std::vector<ParameterGroup>& groups, const RunConfig& config)
      : Optimizer(groups, config.lr, config.weight_decay) {
    for (Slot& slot : slots()) slot.buffers = {{"mean", zeros(slot.parameter.shape())}};
  }

 private:
  void update(std::span<Slot* const> active, double lr_factor, double gradient_scale) override {
    for (Slot* const slot : active) {
      Tensor& running = slot->buffers[0].tensor;
      running.assign(0.5 * running + 0.5 * gradient_scale * slot->parameter.grad());
      slot->parameter.assign(slot->parameter -
                             slot->lr * lr_factor * (running + slot->weight_decay * slot->parameter));
    }
  }
};

// Rows of different lengths, padded on the left, each with a weight.
inline Task weighted_task() {
  return {{.name = "weighted",
           .vocabulary = 20,
           .context = 12,
           .validation_rows = 8,
           .extras = {{"weight", {1}}}},
          [](Random& random, Sequence row) {
            const auto first = static_cast<Index>(random.below(8));
            for (Index i = 0; i < std::ssize(row.tokens); ++i) {
              row.targets[i] = row.tokens[i] = static_cast<Token>(random.below(20));
              row.present[i] = i >= first;
            }
            row.extra<float>("weight")[0] = 1 + static_cast<float>(random.below(3));
          }};
}

inline RunOptions own_options() {
  const auto objective = [](SequenceLayer& model, const Batch& rows) {
    const Tensor losses =
        cross_entropy_per_target(model(rows.tokens, {.padding = rows.padding}), rows.targets);
    if (rows.tokens.size(0) == 2) log_value("in_pairs", 7);  // so on one of two processes, with five rows
    return sum(losses * rows.extra("weight")) / static_cast<double>(count_targets(rows.targets));
  };
  return {.task = weighted_task(),
          .quiet = true,
          .step = {.objective = objective,
                   .count = [](const Batch& rows) { return count_targets(rows.targets); },
                   .optimizer =
                       [](const auto& groups, const RunConfig& config) {
                         return std::make_unique<Smoothing>(groups, config);
                       },
                   .groups = {{.names = "blocks.*.mlp", .lr = 0.3}}},
          .metrics = {{"mean_weight", [](SequenceLayer& /*model*/, const Batch& rows) {
                         return mean(rows.extra("weight")).item();
                       }}}};
}

inline RunConfig own_config() {
  return {.model = {.d_model = 16, .heads = 2, .d_ff = 24, .dropout = 0.1, .feed_forward = "noisy_gate"},
          .steps = 8,
          .batch = 5,
          .lr = 0.1,
          .warmup = 2,
          .probe_every = 4,
          .checkpoint_every = 4};
}

}  // namespace headlight::testing
