#include <headlight/autograd/kernels/update.h>
#include <headlight/autograd/tape.h>
#include <headlight/optim/adam.h>
#include <headlight/optim/detail/settings.h>

#include <cmath>

namespace headlight {

Adam::Adam(const std::vector<Tensor>& parameters, const AdamOptions& options)
    : Adam(std::vector{ParameterGroup{parameters}}, options) {}

Adam::Adam(const std::vector<ParameterGroup>& groups, const AdamOptions& options)
    : Adam(groups, options, false) {}

Adam::Adam(const std::vector<ParameterGroup>& groups, const AdamOptions& options, bool decoupled)
    : Optimizer(groups, options.lr, options.weight_decay.value_or(decoupled ? 0.01 : 0)),
      options_(options),
      decoupled_(decoupled) {
  detail::expect_setting("beta1", options.beta1, 1);
  detail::expect_setting("beta2", options.beta2, 1);
  detail::expect_setting("epsilon", options.epsilon);
  for (Slot& slot : slots()) {
    for (const char* name : {"mean", "mean_square"})
      slot.buffers.push_back({name, zeros(slot.parameter.shape(), slot.parameter.dtype())});
  }
}

void Adam::update(std::span<Slot* const> slots, double lr_factor, double gradient_scale) {
  const Op op(decoupled_ ? "adamw" : "adam", {});
  detail::PoolVector<kernels::AdamUpdate> updates;
  updates.reserve(slots.size());
  for (const Slot* const slot : slots) {
    const double lr = slot->lr * lr_factor;
    const double step = slot->steps.item();
    updates.push_back({.parameter = slot->parameter,
                       .gradient = slot->parameter.grad(),
                       .mean = slot->buffers[0].tensor,
                       .mean_square = slot->buffers[1].tensor,
                       .gradient_scale = gradient_scale,
                       .coupled_decay = decoupled_ ? 0 : slot->weight_decay,
                       .shrink = decoupled_ ? 1 - lr * slot->weight_decay : 1,
                       .beta1 = options_.beta1,
                       .beta2 = options_.beta2,
                       .step_size = lr / (1 - std::pow(options_.beta1, step)),
                       .deviation_correction = 1 / std::sqrt(1 - std::pow(options_.beta2, step)),
                       .epsilon = options_.epsilon});
  }
  kernels::adam(updates);
}

AdamW::AdamW(const std::vector<Tensor>& parameters, const AdamOptions& options)
    : AdamW(std::vector{ParameterGroup{parameters}}, options) {}

AdamW::AdamW(const std::vector<ParameterGroup>& groups, const AdamOptions& options)
    : Adam(groups, options, true) {}

}  // namespace headlight
