#include <headlight/autograd/detail/feed_forward.h>
#include <headlight/autograd/ops.h>
#include <headlight/nn/feed_forward.h>

namespace headlight {
namespace {

LinearOptions input_options(const TransformerConfig& config) {
  if (config.d_ff < 1) throw InputError("a FeedForward layer needs a d_ff of at least 1");
  return {config.ffn_bias, config.init_std};
}

kernels::Unary function_of(Activation activation) {
  switch (activation) {
    case Activation::gelu:
      return kernels::Unary::gelu;
    case Activation::gelu_tanh:
      return kernels::Unary::gelu_tanh;
    case Activation::relu:
      return kernels::Unary::relu;
    default:
      return kernels::Unary::silu;
  }
}

}  // namespace

FeedForward::FeedForward(const TransformerConfig& config)
    : gate(config.activation == Activation::swiglu
               ? &add<Linear>("gate", config.d_model, config.d_ff, input_options(config))
               : nullptr),
      up(add<Linear>("up", config.d_model, config.d_ff, input_options(config))),
      down(add<Linear>("down", config.d_ff, config.d_model,
                       LinearOptions{config.ffn_bias, config.init_std * config.ffn_output_init})),
      activation_(config.activation) {}

Tensor FeedForward::forward(const Tensor& x) {
  if (gate == nullptr && !hook_pre_.watched() && !hook_post_.watched()) {
    return detail::feed_forward(x, up.weight, up.bias, function_of(activation_), down.weight, down.bias);
  }
  Tensor hidden = detail::activate(function_of(activation_), hook_pre_(gate != nullptr ? (*gate)(x) : up(x)));
  if (gate != nullptr) hidden = hidden * up(x);
  return down(hook_post_(hidden));
}

}  // namespace headlight
