// The ops. All are differentiable in their floating-point inputs, and none promotes a dtype.
// A negative axis counts from the end. There are more in indexing.h, sorting.h, sequences.h, nonlinearities.h
// and losses.h, which a program includes only if it wants their names.
#pragma once

#include <headlight/autograd/tensor.h>

namespace headlight {

// ---- Arithmetic, with NumPy broadcasting. i32 has +, - and *.

Tensor operator+(const Tensor& a, const Tensor& b);
Tensor operator-(const Tensor& a, const Tensor& b);
Tensor operator*(const Tensor& a, const Tensor& b);
Tensor operator/(const Tensor& a, const Tensor& b);
Tensor operator+(const Tensor& a, double b);
Tensor operator-(const Tensor& a, double b);
Tensor operator*(const Tensor& a, double b);
Tensor operator/(const Tensor& a, double b);
Tensor operator+(double a, const Tensor& b);
Tensor operator-(double a, const Tensor& b);
Tensor operator*(double a, const Tensor& b);
Tensor operator/(double a, const Tensor& b);
Tensor operator-(const Tensor& x);
Tensor maximum(const Tensor& a, const Tensor& b);
Tensor minimum(const Tensor& a, const Tensor& b);

// ---- Comparisons give i32 tensors of 0 and 1.

Tensor operator<(const Tensor& a, const Tensor& b);
Tensor operator<=(const Tensor& a, const Tensor& b);
Tensor operator>(const Tensor& a, const Tensor& b);
Tensor operator>=(const Tensor& a, const Tensor& b);
Tensor equal(const Tensor& a, const Tensor& b);
Tensor not_equal(const Tensor& a, const Tensor& b);
Tensor operator<(const Tensor& a, double b);
Tensor operator<=(const Tensor& a, double b);
Tensor operator>(const Tensor& a, double b);
Tensor operator>=(const Tensor& a, double b);
Tensor equal(const Tensor& a, double b);
Tensor not_equal(const Tensor& a, double b);
Tensor where(const Tensor& condition, const Tensor& if_true, const Tensor& if_false);
Tensor where(const Tensor& condition, const Tensor& if_true, double if_false);
Tensor where(const Tensor& condition, double if_true, const Tensor& if_false);
Tensor where(const Tensor& condition, double if_true, double if_false, DType dtype = DType::f32);

// ---- Functions of each element

Tensor exp(const Tensor& x);
Tensor log(const Tensor& x);
Tensor sqrt(const Tensor& x);
Tensor pow(const Tensor& x, double exponent);
Tensor abs(const Tensor& x);
Tensor sin(const Tensor& x);
Tensor cos(const Tensor& x);
Tensor tanh(const Tensor& x);
Tensor sigmoid(const Tensor& x);
Tensor relu(const Tensor& x);
Tensor gelu(const Tensor& x);  // exact
Tensor gelu_tanh(const Tensor& x);
Tensor silu(const Tensor& x);

// Zeroes elements with this probability and scales up the rest. See RandomScope for its stream.
Tensor dropout(const Tensor& x, double probability);

// ---- Reductions. Without axes they reduce everything; {0, 2} names several.

Tensor sum(const Tensor& x);
Tensor sum(const Tensor& x, int axis, bool keep_axis = false);
Tensor sum(const Tensor& x, std::initializer_list<int> axes, bool keep_axes = false);
Tensor mean(const Tensor& x);
Tensor mean(const Tensor& x, int axis, bool keep_axis = false);
Tensor mean(const Tensor& x, std::initializer_list<int> axes, bool keep_axes = false);
Tensor max(const Tensor& x);
Tensor max(const Tensor& x, int axis, bool keep_axis = false);  // the first maximum gets the gradient
Tensor min(const Tensor& x);
Tensor min(const Tensor& x, int axis, bool keep_axis = false);
Tensor argmax(const Tensor& x, int axis, bool keep_axis = false);  // i32

Tensor softmax(const Tensor& x, int axis = -1);  // a row that is all -inf gives zeros
Tensor log_softmax(const Tensor& x, int axis = -1);

// ---- Views: these share memory with x. A reshape copies only when the strides force it to.

Tensor reshape(const Tensor& x, const Shape& shape);  // one size may be -1
Tensor transpose(const Tensor& x, int first = -2, int second = -1);
Tensor permute(const Tensor& x, const Shape& axes);
Tensor slice(const Tensor& x, int axis, Index begin, Index end);  // negative bounds count from the end
Tensor select(const Tensor& x, int axis, Index index);            // drops the axis
Tensor unsqueeze(const Tensor& x, int axis);
Tensor broadcast_to(const Tensor& x, const Shape& shape);
Tensor detach(const Tensor& x);  // no gradient flows back through it

// auto [a, b] = split(x, -1, {4, 2}). Cheaper in the backward pass than one slice for each part.
template <std::size_t N>
std::array<Tensor, N> split(const Tensor& x, int axis, const Index (&sizes)[N]);

// ---- Copies

Tensor clone(const Tensor& x);
Tensor contiguous(const Tensor& x);         // x itself if it already is
Tensor cast(const Tensor& x, DType dtype);  // x itself if it already has that dtype
Tensor concat(const std::vector<Tensor>& parts, int axis);
Tensor stack(const std::vector<Tensor>& parts, int axis = 0);

// Along axis 1, result[i, j] = x[i, indices[i, j]]. The two have one rank, and their other axes broadcast.
Tensor gather(const Tensor& x, int axis, const Tensor& indices);
Tensor embedding(const Tensor& table, const Tensor& indices);  // [rows, d], [...] -> [..., d]

// ---- Products

Tensor matmul(const Tensor& a, const Tensor& b);  // [..., m, k] x [..., k, n]; the leading axes broadcast
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias = {});  // weight is [out, in]

// ---- Norms over the last axis. The gain and the bias may be undefined.

Tensor layer_norm(const Tensor& x, const Tensor& gain = {}, const Tensor& bias = {}, double epsilon = 1e-5);
Tensor rms_norm(const Tensor& x, const Tensor& gain = {}, double epsilon = 1e-5);

// ---- Rotary positions

struct RotaryOptions {
  double base = 10000;
  Index dims = 0;  // how many of each head's features turn; 0 for all
  Index first_position = 0;

  // Llama 3's scaling. A pair of features that makes fewer than low_turns turns over the original context
  // turns `scale` times more slowly, one that makes more than high_turns is unchanged, and the rest blend.
  double scale = 1;
  Index original_context = 8192;
  double low_turns = 1;
  double high_turns = 4;
};

// x is [batch, position, head, d_head]. Feature i pairs with feature i + dims / 2.
Tensor rotary(const Tensor& x, const RotaryOptions& options = {});

// ---- Losses

constexpr std::int32_t ignored_target = -1;

// logits [..., classes], i32 targets [...]. The mean over the targets that are not ignored; 0 if all are.
// Soft targets are probabilities with the logits' shape and dtype, and none of those is ignored.
Tensor cross_entropy(const Tensor& logits, const Tensor& targets);
Tensor cross_entropy_per_target(const Tensor& logits, const Tensor& targets);  // [...]; 0 where ignored
Index count_targets(const Tensor& targets);                                    // those not ignored
Tensor mean_squared_error(const Tensor& prediction, const Tensor& target);

namespace detail {
void split(const Tensor& x, int axis, std::span<const Index> sizes, std::span<Tensor> parts);
}

template <std::size_t N>
std::array<Tensor, N> split(const Tensor& x, int axis, const Index (&sizes)[N]) {
  std::array<Tensor, N> parts;
  detail::split(x, axis, sizes, parts);
  return parts;
}

}  // namespace headlight
