#include <headlight/autograd/detail/named.h>
#include <headlight/autograd/detail/state.h>
#include <headlight/autograd/kernels/update.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>
#include <headlight/optim/detail/settings.h>
#include <headlight/optim/optimizer.h>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace headlight {
namespace {

double checked_norm(std::span<const kernels::View> gradients) {
  const Op op("gradient_norm", {});
  const double norm = std::sqrt(kernels::sum_of_squares(gradients));
  if (!std::isfinite(norm)) {
    throw NonFiniteError(
        fmt::format("the gradient's norm is {}, so no weight was changed; try a lower learning rate", norm));
  }
  return norm;
}

double clipping_scale(double norm, double max_norm) {
  return std::min(max_norm / (norm + 1e-6), 1.0);
}  // as PyTorch

}  // namespace

void detail::expect_setting(const char* name, double value, double below) {
  if (value >= 0 && value < below) return;
  throw InputError(fmt::format("{} is {}; it must be at least 0 and {}", name, value,
                               std::isinf(below) ? "finite" : fmt::format("below {}", below)));
}

std::vector<ParameterGroup> decay_matrices_only(const std::vector<Tensor>& parameters) {
  std::vector<ParameterGroup> groups = {{}, {.weight_decay = 0}};
  for (const Tensor& parameter : parameters) {
    const ParameterKind kind = parameter_kind(parameter);
    const bool decays = kind == ParameterKind::by_rank ? parameter.rank() >= 2 : kind != ParameterKind::gain;
    groups[decays ? 0 : 1].parameters.push_back(parameter);
  }
  return groups;
}

Optimizer::Optimizer(const std::vector<ParameterGroup>& groups, double lr, double weight_decay) {
  std::map<const detail::TensorState*, std::size_t> group_of;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    const ParameterGroup& group = groups[index];
    detail::expect_setting("the learning rate", group.lr.value_or(lr));
    detail::expect_setting("the weight decay", group.weight_decay.value_or(weight_decay));
    for (const Tensor& parameter : group.parameters) {
      if (!detail::is_float(parameter) || !parameter.is_contiguous()) {
        throw InputError("an optimizer's parameters must be contiguous f32 or f64 tensors");
      }
      const auto [entry, is_new] = group_of.emplace(&detail::state(parameter), index);
      if (entry->second != index) {
        throw InputError(fmt::format("a parameter of shape {} is in two groups, {} and {}; keep it in one",
                                     to_string(parameter.shape()), entry->second, index));
      }
      if (is_new)
        slots_.push_back({parameter, index, group.lr.value_or(lr), group.weight_decay.value_or(weight_decay),
                          zeros({}, DType::i32)});
    }
  }
}

double Optimizer::step(const StepOptions& options) {
  detail::expect_setting("lr_factor", options.lr_factor);
  detail::expect_setting("max_norm", options.max_norm);
  const NoTape unrecorded;
  detail::PoolVector<Slot*> active;
  detail::PoolVector<kernels::View> gradients;
  for (Slot& slot : slots_) {
    if (!slot.parameter.requires_grad() || !slot.parameter.grad().defined()) continue;
    if (!slot.buffers.empty() && slot.buffers.front().tensor.dtype() != slot.parameter.dtype()) {
      throw InputError("a parameter's dtype changed after its optimizer was made; convert the model first");
    }
    active.push_back(&slot);
    gradients.emplace_back(slot.parameter.grad());
  }
  const double norm = checked_norm(gradients);
  for (Slot* const slot : active) {
    detail::note_write(slot->parameter);
    ++slot->steps.mutable_values<std::int32_t>()[0];
  }
  update(active, options.lr_factor, options.max_norm > 0 ? clipping_scale(norm, options.max_norm) : 1);
  return norm;
}

void Optimizer::adjust(const ParameterGroup& group) {
  detail::expect_setting("the learning rate", group.lr.value_or(0));
  detail::expect_setting("the weight decay", group.weight_decay.value_or(0));
  for (const Tensor& parameter : group.parameters) {
    const auto slot = std::find_if(slots_.begin(), slots_.end(),
                                   [&](const Slot& each) { return each.parameter.is(parameter); });
    if (slot == slots_.end())
      throw InputError("this optimizer was not given the parameter of shape " + to_string(parameter.shape()));
    slot->lr = group.lr.value_or(slot->lr);
    slot->weight_decay = group.weight_decay.value_or(slot->weight_decay);
  }
}

void Optimizer::zero_grad() {
  for (Slot& slot : slots_) slot.parameter.clear_grad();
}

std::vector<NamedTensor> Optimizer::state() const {
  std::vector<NamedTensor> tensors;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    tensors.push_back({fmt::format("{}.steps", i), slots_[i].steps});
    for (const auto& [name, buffer] : slots_[i].buffers)
      tensors.push_back({fmt::format("{}.{}", i, name), buffer});
  }
  return tensors;
}

void Optimizer::load_state(const std::vector<NamedTensor>& values) {
  detail::load_named(state(), values, "optimizer state");
}

double clip_grad_norm(const std::vector<Tensor>& parameters, double max_norm) {
  detail::expect_setting("max_norm", max_norm);
  detail::PoolVector<Tensor> gradients;
  for (const Tensor& parameter : parameters) {
    const Tensor gradient = parameter.grad();
    const auto is_same = [&](const Tensor& other) { return other.is(gradient); };
    if (gradient.defined() && std::none_of(gradients.begin(), gradients.end(), is_same))
      gradients.push_back(gradient);
  }
  const double norm = checked_norm(detail::PoolVector<kernels::View>(gradients.begin(), gradients.end()));
  if (const double scale = clipping_scale(norm, max_norm); scale < 1) {
    for (Tensor& gradient : gradients) gradient.assign(gradient * scale);
  }
  return norm;
}

}  // namespace headlight
