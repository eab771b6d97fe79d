// Multi-head attention from its formula: what several heads cost, what they add, and why scores are scaled.
#include <headlight/autograd/ops.h>
#include <headlight/autograd/random.h>
#include <headlight/nn/attention.h>

#include <cmath>
#include <cstdio>

using namespace headlight;

constexpr Index width = 64;
constexpr Index length = 32;

// The sum over heads of softmax(Q K^T / sqrt(d_head)) V W_O, one head at a time.
Tensor separate_heads(const MultiHeadAttention& layer, const Tensor& x) {
  Tensor output = zeros(x.shape());
  for (Index head = 0; head < layer.heads; ++head) {
    const Tensor q = matmul(x, layer.w_q(head));  // [batch, position, d_head]
    const Tensor k = matmul(x, layer.w_k(head));
    const Tensor v = matmul(x, layer.w_v(head));
    const Tensor pattern = softmax(matmul(q, transpose(k)) / std::sqrt(layer.d_head));
    output = output + matmul(matmul(pattern, v), layer.w_o(head));
  }
  return output;
}

// Takes the longest row's direction out of every row, until nothing is left.
Index rank_of(Tensor rows) {
  for (Index rank = 0;; ++rank) {
    const Tensor lengths = sqrt(sum(rows * rows, 1));
    if (max(lengths).item() < 1e-4) return rank;
    const Tensor direction = select(rows, 0, static_cast<Index>(argmax(lengths, 0).item())) / max(lengths);
    rows = rows - sum(rows * direction, 1, true) * direction;
  }
}

double mean_entropy(const Tensor& scores) {
  return -mean(sum(softmax(scores) * log_softmax(scores), -1)).item();
}

int main() {
  bool holds = true;
  const Tensor x = randn({1, length, width});
  std::puts("heads  packed - separate  parameters  rank of one query's rows");
  for (const Index heads : {1, 2, 4, 8}) {
    MultiHeadAttention layer(
        {.d_model = width, .heads = heads, .causal = false, .positions = Positions::none});
    Tensor pattern;  // [batch, head, query, key]
    const Hook hook = layer.observe("hook_pattern", [&](const Tensor& value) { pattern = value; });
    const double difference = max(abs(layer(x) - separate_heads(layer, x))).item();
    const Index rank = rank_of(select(select(pattern, 0, 0), 1, -1));  // of [head, key]
    std::printf("%5ld  %17.1e  %10ld  %24ld\n", heads, difference, layer.parameter_count(), rank);
    holds = holds && difference < 1e-5 && layer.parameter_count() == 4 * width * width && rank == heads;
  }
  std::puts(
      "Packed heads are separate heads, at 4 d^2 parameters for any count. Each adds an independent\n"
      "way for one query to weigh the keys.\n");

  std::printf("d_head  entropy, scaled  unscaled   (uniform attention has %.2f)\n", std::log(length));
  for (const Index d_head : {32, 128, 512}) {
    const Tensor scores = matmul(randn({64, length, d_head}), randn({64, d_head, length}));
    const double scaled = mean_entropy(scores / std::sqrt(d_head));
    const double unscaled = mean_entropy(scores);
    std::printf("%6ld  %15.2f  %8.2f\n", d_head, scaled, unscaled);
    holds = holds && scaled > 2.9 && unscaled < 1;
  }
  std::puts(
      "Without 1 / sqrt(d_head), a new wide head stares at one key, where the softmax has little gradient.");
  return holds ? 0 : 1;
}
