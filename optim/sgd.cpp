#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>
#include <headlight/optim/detail/settings.h>
#include <headlight/optim/sgd.h>

namespace headlight {

SGD::SGD(const std::vector<Tensor>& parameters, const SGDOptions& options)
    : SGD(std::vector{ParameterGroup{parameters}}, options) {}

SGD::SGD(const std::vector<ParameterGroup>& groups, const SGDOptions& options)
    : Optimizer(groups, options.lr, options.weight_decay), options_(options) {
  detail::expect_setting("momentum", options.momentum, 1);
  if (options.momentum == 0) return;
  for (Slot& slot : slots())
    slot.buffers.push_back({"velocity", zeros(slot.parameter.shape(), slot.parameter.dtype())});
}

void SGD::update(std::span<Slot* const> slots, double lr_factor, double gradient_scale) {
  const Op op("sgd", {});
  for (Slot* const slot : slots) {
    Tensor& parameter = slot->parameter;
    Tensor direction = parameter.grad() * gradient_scale + parameter * slot->weight_decay;
    if (options_.momentum > 0) {
      Tensor& velocity = slot->buffers[0].tensor;
      velocity.assign(velocity * options_.momentum + direction);
      direction = options_.nesterov ? direction + velocity * options_.momentum : velocity;
    }
    parameter.assign(parameter - direction * (slot->lr * lr_factor));
  }
}

}  // namespace headlight
