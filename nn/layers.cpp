#include <headlight/autograd/ops.h>
#include <headlight/autograd/random.h>
#include <headlight/nn/layers.h>

#include <utility>

namespace headlight {
namespace {

thread_local bool skip_initialization = false;

Tensor initial_matrix(const Shape& shape, double deviation) {
  return skip_initialization ? empty(shape) : randn(shape) * deviation;
}

}  // namespace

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

Tensor LayerNorm::forward(const Tensor& x) { return layer_norm(x, weight, bias, epsilon); }

RMSNorm::RMSNorm(Index width, double epsilon) : Norm(width, epsilon, false, false) {}

Tensor RMSNorm::forward(const Tensor& x) { return rms_norm(x, weight, epsilon); }

Dropout::Dropout(double probability) : probability_(probability) {
  if (!(probability >= 0 && probability < 1)) {
    throw InputError("dropout is " + std::to_string(probability) + "; it must be at least 0 and below 1");
  }
}

Tensor Dropout::forward(const Tensor& x) {
  return training() && probability_ > 0 ? dropout(x, probability_) : x;
}

}  // namespace headlight
