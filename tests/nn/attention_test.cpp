#include <headlight/nn/attention.h>
#include <headlight/nn/cache.h>
#include <headlight/nn/registry.h>

#include "models.h"
#include "support/runtime.h"

namespace headlight::testing {
namespace {

TransformerConfig unrotated(Index kv_heads = 0, Index d_head = 0, Index d_value = 0) {
  TransformerConfig config = small_config();
  config.positions = Positions::none;
  config.kv_heads = kv_heads;
  config.d_head = d_head;
  config.d_value = d_value;
  return config;
}

// What one head adds to the output, from its own four matrices. The mask is added to the scores.
Tensor one_head(MultiHeadAttention& layer, Index head, const Tensor& x, const Tensor& source,
                const Tensor& mask) {
  const Tensor q = matmul(x, layer.w_q(head));
  const Tensor k = matmul(source, layer.w_k(head));
  const Tensor v = matmul(source, layer.w_v(head));
  const Tensor pattern = softmax(matmul(q, transpose(k)) / std::sqrt(layer.d_head) + mask);
  return matmul(matmul(pattern, v), layer.w_o(head));
}

Tensor separate_heads(MultiHeadAttention& layer, const Tensor& x, const Tensor& source, const Tensor& mask) {
  Tensor total = zeros(x.shape());
  for (Index head = 0; head < layer.heads; ++head) total = total + one_head(layer, head, x, source, mask);
  return total;
}

Tensor hiding(const Tensor& visible) { return where(visible, zeros({}), -HUGE_VAL); }
Tensor causal_mask() { return hiding(unsqueeze(arange(length), 1) >= arange(length)); }

TEST_CASE("packed heads agree with separate heads, gradients included") {
  for (const TransformerConfig& config : {unrotated(), unrotated(2), unrotated(1, 3), unrotated(2, 3, 10)}) {
    MultiHeadAttention layer(config);
    const Tensor x = randn({batch, length, 24});
    const Tensor upstream = randn(x.shape());
    const auto run = [&](bool packed) {
      layer.zero_grad();
      Tape tape;
      const Tensor output = packed ? layer(x) : separate_heads(layer, x, x, causal_mask());
      tape.backward(output, upstream);
      return std::array{output, layer.qkv.weight.grad(), layer.out.weight.grad()};
    };
    const auto packed = run(true);
    const auto separate = run(false);
    for (std::size_t i = 0; i < packed.size(); ++i) CHECK(relative_error(packed[i], separate[i]) < 1e-5);
  }
}

TEST_CASE("bidirectional attention and cross-attention honour padding and a bias") {
  TransformerConfig config = unrotated(2, 0, 3);
  config.causal = false;
  MultiHeadAttention layer(config);
  const Tensor x = randn({batch, length, 24});
  CHECK(relative_error(layer(x), separate_heads(layer, x, x, zeros({}))) < 1e-5);

  const Tensor memory = randn({batch, 13, 24});
  const Tensor padding = randint({batch, 13}, 2);
  const Tensor bias = randn({length, 13});
  CHECK(relative_error(layer(x, {.memory = memory, .padding = padding, .bias = bias}),
                       separate_heads(layer, x, memory, hiding(unsqueeze(padding, 1)) + bias)) < 1e-5);
  CHECK(refuses([&] { layer(x, {.memory = randn({batch, 13, 23})}); }, {"23"}));
  CHECK(refuses([&] { layer(randn({length, 24})); }, {"[7, 24]"}));
}

TEST_CASE("attention has 4 d^2 parameters for any head count") {
  for (const Index heads : {1, 2, 4, 8})
    CHECK(MultiHeadAttention({.heads = heads}).parameter_count() == 4 * 64 * 64);
  CHECK(refuses([] { MultiHeadAttention({.heads = 5}); }, {"5", "64"}));
}

TEST_CASE("a head's result is its share of the output, and zeroing its z or its W_O removes just that") {
  MultiHeadAttention layer(unrotated());
  const Tensor x = randn({batch, length, 24});
  const Tensor share = one_head(layer, 2, x, x, causal_mask());
  Tensor results;
  Hook hook = layer.observe("hook_result", [&](const Tensor& value) { results = value; });
  const Tensor whole = layer(x);
  CHECK(relative_error(select(results, 2, 2), share) < 1e-5);
  CHECK(relative_error(sum(results, 2), whole) < 1e-5);

  hook = layer.edit("hook_z", [](const Tensor& z) { return z * tensor({4, 1}, {1, 1, 0, 1}); });
  CHECK(relative_error(layer(x), whole - share) < 1e-5);
  hook = {};
  layer.w_o(2).fill(0);
  CHECK(relative_error(layer(x), whole - share) < 1e-5);
  CHECK(refuses([&] { layer.w_q(4); }));
}

TEST_CASE("a window leaves out the first full_layers layers, in a variant that ignores its layer too") {
  register_attention("unnumbered", [](const TransformerConfig& config) {
    return std::make_unique<MultiHeadAttention>(config);
  });
  TransformerConfig config = unrotated();
  config.sliding_window = 3;
  config.full_layers = 1;
  const Tensor x = randn({batch, length, 24});
  const Tensor window = causal_mask() + hiding(unsqueeze(arange(length), 1) - arange(length) < 3);
  for (const char* name : {"", "unnumbered"}) {
    config.attention = name;
    const Transformer model(config);
    for (const Index index : {0, 1}) {
      MultiHeadAttention& layer = *model.attention(index);
      CHECK(relative_error(layer(x), separate_heads(layer, x, x, index == 0 ? causal_mask() : window)) <
            1e-5);
    }
  }
}

TEST_CASE("QK-norm comes between hook_q and the rotary turn, and the cap and the sink shape the pattern") {
  TransformerConfig config = small_config();
  config.qk_norm = config.learned_sink = true;
  config.score_cap = 2;
  MultiHeadAttention layer(config);
  for (const char* name : {"q_norm.weight", "k_norm.weight", "sink"})
    layer.parameter(name).assign(randn(layer.parameter(name).shape()));
  Tensor q, k, pattern;
  const Hook hooks[] = {layer.observe("hook_q", [&](const Tensor& value) { q = value; }),
                        layer.observe("hook_k", [&](const Tensor& value) { k = value; }),
                        layer.observe("hook_pattern", [&](const Tensor& value) { pattern = value; })};
  layer(randn({batch, length, 24}));
  const auto by_head = [&](const Tensor& x, const char* gain) {
    return transpose(rotary(rms_norm(x, layer.parameter(gain))), 1, 2);
  };
  const Tensor scores =
      matmul(by_head(q, "q_norm.weight"), transpose(by_head(k, "k_norm.weight"))) / std::sqrt(6);
  const Tensor weights = exp(2 * tanh(scores / 2) + causal_mask());
  CHECK(relative_error(pattern, weights / (sum(weights, -1, true) + reshape(exp(layer.sink), {4, 1, 1}))) <
        1e-5);
}

struct Variant : MultiHeadAttention {
  using MultiHeadAttention::change_keys;
  using MultiHeadAttention::change_output;
  using MultiHeadAttention::change_pattern;
  using MultiHeadAttention::change_queries;
  using MultiHeadAttention::change_scores;
  using MultiHeadAttention::change_values;
  using MultiHeadAttention::MultiHeadAttention;
};

TEST_CASE("a variant changes values, the pattern or the output, before their hook points") {
  const Tensor x = randn({batch, length, 24});
  for (const auto& [change, point] :
       {std::pair(&Variant::change_values, "hook_v"), std::pair(&Variant::change_pattern, "hook_pattern"),
        std::pair(&Variant::change_output, "hook_z")}) {
    Variant layer(small_config());
    Tensor seen;
    const Hook hook = layer.observe(point, [&](const Tensor& value) { seen = value; });
    const Tensor plain = layer(x);
    const Tensor before = seen;
    (layer.*change)([](const Tensor& value) { return value * 3; });
    KeyValueCache cache;
    CHECK(relative_error(layer(x, {.cache = &cache}), plain * 3) < 1e-5);
    CHECK(relative_error(seen, before * 3) < 1e-5);
    CHECK(refuses([&] { layer(x, {.cache = &cache}); }, {"variant", "cache"}));
  }

  Variant layer(small_config());
  layer.change_pattern([](const Tensor& pattern) { return ones(pattern.shape()); });
  Tensor pattern;
  const Hook hook = layer.observe("hook_pattern", [&](const Tensor& value) { pattern = value; });
  layer(x);
  CHECK(relative_error(pattern, broadcast_to(exp(causal_mask()), pattern.shape())) < 1e-6);
}

TEST_CASE("a variant changes queries, keys or scores, and hidden keys stay hidden") {
  const Tensor x = randn({batch, length, 24});
  for (const auto change : {&Variant::change_queries, &Variant::change_keys, &Variant::change_scores}) {
    Variant layer(small_config());
    (layer.*change)([](const Tensor& value) { return zeros(value.shape()); });
    Tensor pattern;
    const Hook hook = layer.observe("hook_pattern", [&](const Tensor& value) { pattern = value; });
    layer(x);
    CHECK(relative_error(pattern, broadcast_to(softmax(causal_mask()), pattern.shape())) < 1e-6);
  }

  Variant layer(small_config());
  layer.change_keys([](const Tensor& keys) { return ones(keys.shape()); });
  layer.change_keys([](const Tensor& keys) { return keys * 3; });
  Tensor keys;
  const Hook hook = layer.observe("hook_k", [&](const Tensor& value) { keys = value; });
  layer(x);
  CHECK(same_bits(keys, full(keys.shape(), 3)));
}

}  // namespace
}  // namespace headlight::testing
