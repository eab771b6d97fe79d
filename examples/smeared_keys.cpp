// Smeared keys (Olsson et al. 2022) let a single layer learn induction, which otherwise takes two.
#include <headlight/autograd/ops.h>
#include <headlight/models/model_file.h>
#include <headlight/nn/attention.h>
#include <headlight/nn/check_module.h>
#include <headlight/nn/registry.h>
#include <headlight/train/run.h>

#include <iostream>

using namespace headlight;

// Mixes each key with the one before it, in a proportion that each head learns.
class SmearedAttention : public MultiHeadAttention {
 public:
  explicit SmearedAttention(const TransformerConfig& config) : MultiHeadAttention(config) {
    change_keys([this](const Tensor& k) {  // [batch, position, kv_head, d_head]
      const Tensor previous = concat({slice(k, 1, 0, 1), slice(k, 1, 0, -1)}, 1);
      return previous + sigmoid(alpha_) * (k - previous);
    });
  }

 private:
  Tensor alpha_ = add_parameter("alpha", zeros({kv_heads, 1}));
};

int main() {
  register_attention<SmearedAttention>("smeared");
  RunConfig config = preset("induction");
  config.model.layers = 1;
  config.model.d_ff = 0;
  config.model.init_std = 0.02;
  config.model.attention = "smeared";

  const ModuleCheck check =
      check_module([&] { return std::make_unique<SmearedAttention>(config.model); }, randn({2, 5, 64}));
  std::cout << check;
  if (!check.passed()) return 1;

  std::cout << to_text(Run("runs/smeared_keys", config, {.overwrite = true}).train());

  const LoadedModel loaded = load_model("runs/smeared_keys");  // works because "smeared" is registered
  double best = 0;
  for (const HeadScores& head : score_heads(*loaded.transformer, {.bos = loaded.bos})) {
    best = std::max(best, head.score("induction"));
  }
  std::cout << "\nThe saved one-layer model's best induction score is " << best << ".\n"
            << "Its keys carry the previous token, so it needs no shift head.\n";
  return best >= 0.8 ? 0 : 1;
}
