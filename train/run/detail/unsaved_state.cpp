#include <headlight/train/run/detail/unsaved_state.h>

#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>
#include <headlight/autograd/terms.h>
#include <headlight/nn/registry.h>
#include <headlight/train/detail/objective.h>
#include <headlight/train/processes.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace headlight::detail {
namespace {

bool holds(const std::vector<Tensor>& tensors, const Tensor& wanted) {
  return std::any_of(tensors.begin(), tensors.end(), [&](const Tensor& each) { return each.is(wanted); });
}

Tensor evaluated(const ModelView& model, const Batch& rows) {
  const EvalScope evaluating(model.module());
  const NoTape no_tape;
  const RandomScope same_noise(0);
  return model.logits(rows);
}

// Equal models give equal bits. A NaN differs from itself, and is the step's to report.
bool gives_other_logits(const ModelView& first, const ModelView& second, const Batch& rows) {
  const Tensor logits = evaluated(first, rows);
  const Tensor changed =
      where(equal(logits, logits), cast(not_equal(logits, evaluated(second, rows)), DType::f32), 0);
  return sum(changed).item() > 0;
}

}  // namespace

void warn_of_unsaved_state(const Start& start, const StepParts& parts) {
  const RunConfig& config = start.config;
  if (!config.model.has_custom_layers() || process_rank() != 0) return;
  const Index share = std::max<Index>(config.batch / process_count(), 1);
  const Batch rows =
      start.task.batch(config.seed, 0, config.micro_batch > 0 ? std::min(config.micro_batch, share) : share);

  SequenceLayer& model = start.model.module();
  const std::unique_ptr<SequenceLayer> copy = make_architecture(config.model, config.seed + 1);
  copy->load_parameters(model.named_parameters());
  copy->load_buffers(model.named_buffers());
  if (gives_other_logits({model, config.model}, {*copy, config.model}, slice_rows(rows, 0, 1))) {
    send_warning(
        "this model would give other results once it is saved and loaded: a layer holds random values that "
        "are not "
        "registered, or has replaced a registered tensor. Use add_parameter or add_buffer, and change them "
        "with assign");
  }

  const RandomScope noise(config.seed);
  const Tape tape;
  const LossTerms terms;
  part_of_objective(parts, {*copy, config.model}, rows, 1, {config, start.model.step});
  const std::vector<Tensor> used = tape.leaves();
  const std::vector<Tensor> registered = copy->parameters();
  for (const Tensor& leaf : used) {
    if (holds(registered, leaf)) continue;
    send_warning(fmt::format(
        "a weight of shape {} is not registered, so it will be neither trained nor saved; make it with "
        "add_parameter, or its module with add",
        to_string(leaf.shape())));
  }
  if (parts.objective) return;  // which may well read only a part of the model
  std::vector<std::string> unused;
  for (const NamedTensor& parameter : copy->named_parameters()) {
    if (parameter.tensor.requires_grad() && !holds(used, parameter.tensor)) unused.push_back(parameter.name);
  }
  if (unused.empty()) return;
  send_warning(
      fmt::format("the first batch did not use {}; if a layer replaced the registered tensor, change it with "
                  "assign instead",
                  fmt::join(unused, ", ")));
}

}  // namespace headlight::detail
