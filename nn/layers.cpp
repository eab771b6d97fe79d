#include <headlight/autograd/ops.h>
#include <headlight/autograd/random.h>
#include <headlight/autograd/tape.h>
#include <headlight/nn/layers.h>

#include <utility>

namespace headlight {
namespace {

thread_local bool skip_initialization = false;

Tensor initial_matrix(const Shape& shape, double deviation) {
  return skip_initialization ? empty(shape) : randn(shape) * deviation;
}

Tensor norm_with_hooks(const Norm& norm, const Tensor& x, const HookPoint& hook_scale,
                       const HookPoint& hook_normalized) {
  const auto normalized = [&] {
    const Tensor centered = norm.centers ? x - mean(x, -1, true) : x;
    const Tensor scale = hook_scale(sqrt(mean(centered * centered, -1, true) + norm.epsilon));
    return hook_normalized(centered / scale);
  };
  if (hook_scale.intercepted() || hook_normalized.intercepted()) {
    const Tensor scaled = normalized() * norm.weight;
    return norm.bias.defined() ? scaled + norm.bias : scaled;
  }
  if (hook_scale.watched() || hook_normalized.watched()) {
    const NoTape on_the_side;
    normalized();
  }
  return detail::norm_without_hooks(norm, x);
}

}  // namespace

Tensor detail::norm_without_hooks(const Norm& norm, const Tensor& x) {
  if (!norm.normalizes()) return x;
  return norm.centers ? layer_norm(x, norm.weight, norm.bias, norm.epsilon)
                      : rms_norm(x, norm.weight, norm.epsilon);
}

detail::SkipInitialization::SkipInitialization() : outer_(std::exchange(skip_initialization, true)) {}
detail::SkipInitialization::~SkipInitialization() { skip_initialization = outer_; }

Linear::Linear(Index in, Index out, const LinearOptions& options)
    : weight(add_parameter("weight", initial_matrix({out, in}, options.init_std))),
      bias(options.bias ? add_parameter("bias", zeros({out})) : Tensor()) {}

Tensor Linear::forward(const Tensor& x) { return linear(x, weight, bias); }

Embedding::Embedding(Index count, Index width, double init_std)
    : weight(add_parameter("weight", initial_matrix({count, width}, init_std))) {}

Tensor Embedding::forward(const Tensor& indices) { return embedding(weight, indices); }

Norm::Norm(Index width, double epsilon, bool centers, bool has_bias)
    : weight(add_parameter("weight", ones({width}))),
      bias(has_bias ? add_parameter("bias", zeros({width})) : Tensor()),
      epsilon(epsilon),
      centers(centers) {}

LayerNorm::LayerNorm(Index width, double epsilon, bool has_bias) : Norm(width, epsilon, true, has_bias) {}

Tensor LayerNorm::forward(const Tensor& x) {
  return norm_with_hooks(*this, x, hook_scale_, hook_normalized_);
}

RMSNorm::RMSNorm(Index width, double epsilon, HookAxes axes)
    : Norm(width, epsilon, false, false),
      hook_scale_(add_hook_point("hook_scale", axes)),
      hook_normalized_(add_hook_point("hook_normalized", axes)) {}

Tensor RMSNorm::forward(const Tensor& x) { return norm_with_hooks(*this, x, hook_scale_, hook_normalized_); }

Dropout::Dropout(double probability) : probability_(probability) {
  if (!(probability >= 0 && probability < 1)) {
    throw InputError("dropout is " + std::to_string(probability) + "; it must be at least 0 and below 1",
                     "dropout");
  }
}

Tensor Dropout::forward(const Tensor& x) {
  return training() && probability_ > 0 ? dropout(x, probability_) : x;
}

}  // namespace headlight
