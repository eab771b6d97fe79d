// ALiBi (Press et al. 2022) as a change to the scores: each head penalises distance at its own rate.
#include <headlight/autograd/ops.h>
#include <headlight/autograd/random.h>
#include <headlight/nn/attention.h>
#include <headlight/nn/check_module.h>

#include <cmath>
#include <iostream>

using namespace headlight;

// [query, key]: how far back each key lies. The last query lines up with the last key.
Tensor distances(Index queries, Index keys, DType dtype) {
  return unsqueeze(slice(arange(keys, dtype), 0, keys - queries, keys), 1) - arange(keys, dtype);
}

class AlibiAttention : public MultiHeadAttention {
 public:
  explicit AlibiAttention(const TransformerConfig& config) : MultiHeadAttention(config) {
    change_scores([this](const Tensor& scores) {  // [batch, head, query, key]
      const Tensor slopes = exp((arange(heads, scores.dtype()) + 1) * (-8 * std::log(2) / heads));
      return scores -
             reshape(slopes, {heads, 1, 1}) * distances(scores.size(2), scores.size(3), scores.dtype());
    });
  }
};

int main() {
  const TransformerConfig config{.positions = Positions::none};
  const ModuleCheck check =
      check_module([&] { return std::make_unique<AlibiAttention>(config); }, randn({2, 5, config.d_model}));
  std::cout << check;

  AlibiAttention layer(config);
  Tensor pattern;
  const Hook hook = layer.observe("hook_pattern", [&](const Tensor& value) { pattern = value; });
  layer(randn({8, 64, config.d_model}));
  const Tensor reach = mean(sum(pattern * distances(64, 64, DType::f32), -1), {0, 2});
  std::cout << "How many positions each untrained head looks back, on average:\n"
            << reach << '\n'
            << "The slopes alone give the heads a range of distances, with no position embedding.\n";
  return check.passed() && min(slice(reach, 0, 1, 4) - slice(reach, 0, 0, 3)).item() > 0 ? 0 : 1;
}
