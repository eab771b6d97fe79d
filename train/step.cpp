#include <headlight/train/step.h>

#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>
#include <headlight/inspect/head.h>
#include <headlight/nn/attention.h>
#include <headlight/optim/muon.h>
#include <headlight/optim/sgd.h>
#include <headlight/train/processes.h>

#include <fmt/format.h>

#include <cmath>

namespace headlight {
namespace {

constexpr std::uint64_t dropout_stream = 0x64726f706f7574;  // apart from the streams of weights and batches

std::unique_ptr<Optimizer> make_optimizer(const Transformer& model, const RunConfig& config) {
  const AdamOptions adam{config.lr, config.beta1, config.beta2, config.adam_epsilon, config.weight_decay};
  if (config.optimizer == OptimizerKind::muon) {
    std::vector<Tensor> matrices;
    std::vector<Tensor> rest;
    for (const NamedTensor& parameter : model.named_parameters()) {
      const bool is_block_matrix = parameter.name.starts_with("blocks.") && parameter.tensor.rank() == 2;
      (is_block_matrix ? matrices : rest).push_back(parameter.tensor);
    }
    const MuonOptions muon{config.muon_lr, config.momentum, config.weight_decay};
    return std::make_unique<Muon>(matrices, muon, decay_matrices_only(rest), adam);
  }
  const std::vector<ParameterGroup> groups = decay_matrices_only(model.parameters());
  if (config.optimizer == OptimizerKind::sgd) {
    return std::make_unique<SGD>(groups, SGDOptions{config.lr, config.momentum, config.weight_decay});
  }
  if (config.optimizer == OptimizerKind::adam) return std::make_unique<Adam>(groups, adam);
  return std::make_unique<AdamW>(groups, adam);
}

}  // namespace

TrainingStep::TrainingStep(Transformer& model, const RunConfig& config)
    : model_(model), config_(config), parameters_(model.parameters()) {
  config_.model = model.config();
  config_.validate();
  optimizer_ = make_optimizer(model, config_);
  // Ablation goes first, so that a head on both lists is held at zero.
  if (!config.ablate.empty()) {
    for (const Head head : parse_heads(model, config.ablate)) hold_head(head.layer, head.head, true);
  }
  if (!config.freeze.empty()) {
    for (const Head head : parse_heads(model, config.freeze)) hold_head(head.layer, head.head, false);
  }
}

// Silencing a head through its weights, not by a hook, means that the saved model is the one that trained.
void TrainingStep::hold_head(Index layer, Index head, bool silence) {
  const MultiHeadAttention* attention = model_.attention(layer);
  if (attention == nullptr) {
    throw InputError(fmt::format("cannot freeze or ablate head {}.{}: its layer is not a MultiHeadAttention",
                                 layer, head));
  }
  const NoTape no_tape;
  const auto hold = [&](const Tensor& parameter, int axis, Index place) {
    if (!parameter.defined()) return;
    const Index begin = place * attention->d_head;
    const Index end = begin + attention->d_head;
    Tensor weights = slice(parameter, axis, begin, end);
    if (silence) weights.fill(0);
    held_.push_back({parameter, axis, begin, end, clone(weights)});
  };
  const Index shared = head / (attention->heads / attention->kv_heads);
  std::vector<Index> places = {head};
  if (!silence) places = {head, attention->heads + shared, attention->heads + attention->kv_heads + shared};
  for (const Index place : places) {
    hold(attention->qkv.weight, 0, place);
    hold(attention->qkv.bias, 0, place);
  }
  hold(attention->out.weight, 1, head);
}

StepResult TrainingStep::operator()(const Tensor& tokens, const Tensor& targets, Index step) {
  const PrecisionScope precision(config_.precision);
  optimizer_->zero_grad();
  const Random stream = Random(config_.seed).fork(dropout_stream).fork(step);
  const double loss =
      accumulate_across_processes(model_, parameters_, tokens, targets, {config_.micro_batch, stream});
  if (!std::isfinite(loss)) throw NonFiniteError("the loss is not finite");

  // Zero gradients keep held weights out of the clipping norm; decay and momentum would still move them.
  const NoTape no_tape;
  for (const HeldWeights& held : held_) {
    if (held.parameter.grad().defined())
      slice(held.parameter.grad(), held.axis, held.begin, held.end).fill(0);
  }
  const double factor = config_.schedule().factor(step);
  const double gradient_norm = optimizer_->step({factor, config_.clip});
  for (const HeldWeights& held : held_)
    slice(held.parameter, held.axis, held.begin, held.end).assign(held.values);
  return {loss, gradient_norm, config_.lr * factor};
}

}  // namespace headlight
