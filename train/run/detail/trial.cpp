#include <headlight/train/run/detail/trial.h>

#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>
#include <headlight/autograd/terms.h>
#include <headlight/models/settings.h>
#include <headlight/nn/registry.h>
#include <headlight/train/detail/objective.h>
#include <headlight/train/processes.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace headlight::detail {
namespace {

bool holds(const std::vector<Tensor>& tensors, const Tensor& wanted) {
  return std::any_of(tensors.begin(), tensors.end(), [&](const Tensor& each) { return each.is(wanted); });
}

// Equal models give equal bits. A NaN differs from itself, and is the step's to report.
bool differ(const Tensor& first, const Tensor& second) {
  return sum(where(equal(first, first), cast(not_equal(first, second), DType::f32), 0)).item() > 0;
}

class Trial {
 public:
  Trial(const Start& start, const StepParts& parts) : start_(start), config_(start.config), parts_(parts) {}

  void check_reload() const {
    const Tensor logits = logits_of(start_.model.module(), config_.model);
    if (const Shape expected{1, config_.row_length(), config_.model.vocab}; logits.shape() != expected) {
      throw InputError(
          fmt::format("the model must give logits [batch, position, vocab], here {}, but gave {}",
                      to_string(expected), to_string(logits.shape())));
    }
    if (!differ(logits, logits_of(*copy(), config_.model))) return;
    send_warning(
        "this model would give other results once it is saved and loaded: a layer holds random values that "
        "are not registered, or has replaced a registered tensor. Use add_parameter or add_buffer, and "
        "change them with assign");
  }

  void check_registration() const {
    const std::unique_ptr<SequenceLayer> model = copy();
    const Index share = std::max<Index>(config_.batch / process_count(), 1);
    const RandomScope noise(config_.seed);
    const Tape tape;
    const LossTerms terms;
    part_of_objective(parts_, rows(config_.micro_batch > 0 ? std::min(config_.micro_batch, share) : share), 1,
                      {config_, start_.model.step, {*model, config_.model}});
    const std::vector<Tensor> used = tape.leaves();
    const std::vector<Tensor> registered = model->parameters();
    for (const Tensor& leaf : used) {
      if (holds(registered, leaf)) continue;
      send_warning(fmt::format(
          "a weight of shape {} is not registered, so it will be neither trained nor saved; make it with "
          "add_parameter, or register its module",
          to_string(leaf.shape())));
    }
    if (parts_.objective) return;  // which may well read only a part of the model
    std::vector<std::string> unused;
    for (const NamedTensor& parameter : model->named_parameters()) {
      if (parameter.tensor.requires_grad() && !holds(used, parameter.tensor))
        unused.push_back(parameter.name);
    }
    if (unused.empty()) return;
    send_warning(fmt::format(
        "the first batch did not use {}; if a layer replaced the registered tensor, change it with "
        "assign instead",
        fmt::join(unused, ", ")));
  }

  void check_cutting() const {
    const Batch pair = rows(2);
    const Losses together = losses_of(pair, 0, 2);
    const Losses first = losses_of(pair, 0, 1);
    const Losses second = losses_of(pair, 1, 2);
    const auto depends = [&](double Losses::*part) {
      return std::abs(first.*part + second.*part - together.*part) > 1e-3 * std::abs(together.*part) + 1e-9;
    };
    const auto warn = [](const char* what, const char* remedy) {
      send_warning(
          fmt::format("{} on how the batch is cut, so micro-batches and processes will not give the whole "
                      "batch's weights; {}",
                      what, remedy));
    };
    if (depends(&Losses::objective))
      warn("the loss depends", "make it a mean over the rows, or say what else with StepParts::count");
    if (depends(&Losses::terms))
      warn("the extra loss terms depend", "give add_loss a mean over the rows, or add_summed_loss a sum");
  }

  // A user's layer may not read these settings, and each of them needs others to mean anything.
  void check_attention_settings() const {
    constexpr std::array keys = {"d_value",      "sliding_window", "full_layers", "qk_norm",
                                 "learned_sink", "score_cap",      "rotary_scale"};
    for (const Difference& change : differences({}, config_)) {
      if (std::find(keys.begin(), keys.end(), change.key) == keys.end()) continue;
      RunConfig without = config_;
      set_setting(without, change.key, change.first);
      if (!differ(noisy_logits(config_.model), noisy_logits(without.model)))
        send_warning(fmt::format("{} = {} has no effect on this model", change.key, change.second));
    }
  }

 private:
  struct Losses {
    double objective;
    double terms;
  };

  Batch rows(Index count) const { return start_.task.batch(config_.seed, 0, count); }

  // As it would be after loading.
  std::unique_ptr<SequenceLayer> copy() const {
    std::unique_ptr<SequenceLayer> model = make_architecture(config_.model, config_.seed + 1);
    model->load_parameters(start_.model.module().named_parameters());
    model->load_buffers(start_.model.module().named_buffers());
    return model;
  }

  Tensor logits_of(SequenceLayer& model, const TransformerConfig& config) const {
    const EvalScope evaluating(model);
    const NoTape no_tape;
    const RandomScope same_noise(0);
    return ModelView(model, config).logits(rows(1));
  }

  // Weights that start at zero would hide whatever comes before them.
  Tensor noisy_logits(const TransformerConfig& config) const {
    const std::unique_ptr<SequenceLayer> model = make_architecture(config);
    const NoTape no_tape;
    const RandomScope same_noise(0);
    for (Tensor& parameter : model->parameters())
      parameter.assign(parameter + 0.1 * randn(parameter.shape(), parameter.dtype()));
    return logits_of(*model, config);
  }

  Losses losses_of(const Batch& batch, Index begin, Index end) const {
    const std::unique_ptr<SequenceLayer> model = copy();
    const RandomScope noise(Random(config_.seed), begin, end - begin);
    const Tape tape;  // an objective may take gradients
    const LossTerms terms;
    const Tensor loss = part_of_objective(parts_, batch.rows(begin, end), objective_count(parts_, batch),
                                          {config_, start_.model.step, {*model, config_.model}});
    const double share = static_cast<double>(end - begin) / static_cast<double>(batch.tokens.size(0));
    return {loss.item(), terms.added_to(zeros({}, DType::f64), share).item()};
  }

  const Start& start_;
  const RunConfig& config_;
  const StepParts& parts_;
};

}  // namespace

void try_before_training(const Start& start, const StepParts& parts) {
  if (process_rank() != 0) return;
  const RunConfig& config = start.config;
  const Trial trial(start, parts);
  if (config.model.has_custom_layers()) {
    trial.check_reload();
    trial.check_registration();
  }
  const bool is_cut = process_count() > 1 || (config.micro_batch > 0 && config.micro_batch < config.batch);
  if (is_cut && (config.model.has_custom_layers() || parts.objective)) trial.check_cutting();
  if (config.from.empty() && config.fork.empty()) trial.check_attention_settings();
  if (parts.optimizer && config.optimizer != RunConfig().optimizer)
    send_warning("this program has an optimizer of its own, which takes the place of the setting optimizer");
}

}  // namespace headlight::detail
