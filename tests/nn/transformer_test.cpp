#include <headlight/autograd/gradcheck.h>
#include <headlight/autograd/profiler.h>
#include <headlight/nn/block.h>
#include <headlight/nn/cache.h>
#include <headlight/nn/cost.h>

#include "models.h"
#include "support/runtime.h"

namespace headlight::testing {
namespace {

TEST_CASE("whole models pass gradcheck") {
  for (TransformerConfig config : varied_configs()) {
    config.dropout = 0.1;
    Transformer model(config);
    model.convert(DType::f64);
    const GradcheckResult result = gradcheck([&](const std::vector<Tensor>&) { return model(some_tokens()); },
                                             model.parameters(), {.max_elements = 6});
    CHECK_MESSAGE(result.passed, result.message);
  }
}

TEST_CASE("a seed fixes the weights, and the bits of a step at 1, 2 and 3 threads") {
  const RestoreRuntime restore;
  const Tensor tokens = randint({7, 61}, 64);
  const auto step = [&](int thread_count, std::uint64_t seed) {
    set_threads(thread_count);
    Transformer model({.kv_heads = 2, .dropout = 0.1}, seed);
    const RandomScope stream(3);
    return logits_and_gradients(model, tokens);
  };
  const Tensor alone = step(1, 5);
  CHECK(same_bits(step(2, 5), alone));
  CHECK(same_bits(step(3, 5), alone));
  CHECK_FALSE(same_bits(step(1, 6), alone));
}

TEST_CASE("a step in bf16 is close to one in f32") {
  if (!bf16_available()) {
    MESSAGE("skipped: this CPU has no bf16 products");
    return;
  }
  Transformer model({});
  const Tensor exact = logits_and_gradients(model);
  const Tensor exact_gradient = clone(model.embedding_matrix().grad());
  const PrecisionScope precision(Precision::bf16);
  const Tensor rounded = logits_and_gradients(model);
  CHECK_FALSE(same_bits(rounded, exact));
  CHECK(relative_error(rounded, exact) < 2e-2);
  CHECK(relative_error(model.embedding_matrix().grad(), exact_gradient) < 3e-2);
}

TEST_CASE("cached and uncached logits agree, however the tokens are cut") {
  const Tensor tokens = some_tokens();
  for (const TransformerConfig& config : varied_configs()) {
    Transformer model(config);
    KeyValueCache cache;
    for (const std::vector<Index>& ends : {std::vector<Index>{1, 2, 3, 4, 5, 6, 7}, {3, 4, 7}}) {
      cache.clear();
      std::vector<Tensor> parts;
      parts.reserve(ends.size());
      for (const Index end : ends)
        parts.push_back(model(slice(tokens, 1, cache.length(), end), {.cache = &cache}));
      CHECK(relative_error(concat(parts, 1), model(tokens)) < 1e-5);
      CHECK(cache.stored_values() == batch * length * model_cost(config).kv_cache_values_per_token);
    }
  }
}

TEST_CASE("the cache refuses another batch size, and training") {
  Transformer model(small_config());
  KeyValueCache cache;
  model(randint({2, 3}, 11), {.cache = &cache});
  CHECK(refuses([&] { model(randint({1, 1}, 11), {.cache = &cache}); }));
  const Tape tape;
  CHECK(refuses<Error>([&] { model(randint({2, 1}, 11), {.cache = &cache}); }));
  CHECK(cache.length() == 3);
}

TEST_CASE("padded positions do not affect the others") {
  TransformerConfig config = small_config();
  config.causal = false;
  Transformer model(config);
  const Tensor padded = model(some_tokens(), {.padding = broadcast_to(arange(length) < 4, {batch, length})});
  CHECK(relative_error(slice(padded, 1, 0, 4), model(slice(some_tokens(), 1, 0, 4))) < 1e-5);
}

TEST_CASE("a row with pads on either side or within gives the logits of the row alone, cached or not") {
  const std::vector<std::vector<std::int32_t>> kept{
      {3, 4, 5, 6}, {0, 1, 2, 3}, {0, 1, 5, 6}, {1, 3, 4, 6}, {2, 3, 4, 5}};
  Tensor padding = zeros({batch, length}, DType::i32);
  for (Index row = 0; row < batch; ++row) {
    for (const Index token : kept[row]) padding.mutable_values<std::int32_t>()[row * length + token] = 1;
  }
  const auto real_part = [&](const Tensor& x) {
    std::vector<Tensor> parts;
    for (Index row = 0; row < batch; ++row) {
      for (const Index token : kept[row]) parts.push_back(select(select(x, 0, row), 0, token));
    }
    return reshape(stack(parts), x.shape().with(1, 4));
  };
  const Tensor tokens = some_tokens();
  for (const TransformerConfig& config : varied_configs()) {
    Transformer model(config);
    const Tensor alone = model(real_part(tokens));
    CHECK(relative_error(real_part(model(tokens, {.padding = padding})), alone) < 1e-5);

    KeyValueCache cache;
    const auto run_to = [&](Index end) {
      return model(slice(tokens, 1, cache.length(), end),
                   {.padding = slice(padding, 1, 0, end), .cache = &cache});
    };
    CHECK(relative_error(real_part(concat({run_to(2), run_to(5), run_to(6), run_to(7)}, 1)), alone) < 1e-5);
    const Tensor next = slice(tokens, 1, 0, 1);
    CHECK(refuses([&] { model(next, {.cache = &cache}); }, {"padding"}));
    CHECK(refuses(
        [&] {
          model(next, {.padding = ones({batch, 1}, DType::i32), .cache = &cache});
        },
        {"[5, 8]"}));
    CHECK(cache.length(*model.find("blocks.0.attn")) == length);

    const Hook composed = model.edit("blocks.1.attn.hook_pattern", [](const Tensor& x) { return x; });
    CHECK(relative_error(real_part(model(tokens, {.padding = padding})), alone) < 1e-5);
  }
}

TEST_CASE("without norms, a block adds its layers' outputs to the bare stream") {
  Transformer model(varied_configs()[6]);
  auto& block = dynamic_cast<Block&>(model.block(0));
  const Tensor x = randn({batch, length, 24});
  const Tensor mid = x + block.attn(x);
  CHECK(same_bits(block(x), mid + (*block.mlp)(mid)));
  CHECK(same_bits(model.logits(x), linear(x, model.output_matrix())));
  CHECK_FALSE(model.final_norm().normalizes());
}

TEST_CASE("bad tokens and settings are refused by name") {
  Transformer model(varied_configs()[1]);
  CHECK(refuses([&] { model(full({1, 2}, 11, DType::i32)); }, {"11"}));
  CHECK(refuses([&] { model(zeros({1, 10}, DType::i32)); }, {"10", "9"}));
  CHECK(refuses([&] { model(zeros({3}, DType::i32)); }, {"[3]"}));
  CHECK(refuses([&] { model(zeros({1, 3})); }, {"f32"}));
  CHECK(refuses([&] { model.block(2); }));
  CHECK(refuses([] { Transformer({.heads = 0}); }, {"heads"}));
  CHECK(refuses([] { Transformer({.kv_heads = 3}); }, {"kv_heads"}));
  CHECK(refuses([] { Transformer({.d_head = 7}); }, {"rotary"}));
  CHECK(refuses([] { Transformer({.dropout = NAN}); }, {"dropout"}));
  CHECK(refuses([] { Transformer({.d_value = -1}); }, {"d_value"}));
  CHECK(refuses([] { Transformer({.sliding_window = -1}); }, {"sliding_window"}));
  CHECK(refuses([] { Transformer({.causal = false, .sliding_window = 4}); }, {"sliding_window", "causal"}));
  CHECK(refuses([] { Transformer({.full_layers = -1}); }, {"full_layers"}));
  CHECK(refuses([] { Transformer({.score_cap = -1}); }, {"score_cap"}));
  CHECK(refuses([] { Transformer({.rotary_scale = 0}); }, {"rotary_scale"}));
  CHECK(refuses([] { Transformer({.rotary_low_turns = 4}); }, {"rotary_high_turns"}));
}

TEST_CASE("the cost formulas match real counts") {
  for (const TransformerConfig& config : varied_configs()) {
    Transformer model(config);
    const ModelCost cost = model_cost(config);
    CHECK(cost.parameters == model.parameter_count());
    CHECK(cost.attention_parameters_per_layer == model.find("blocks.0.attn")->parameter_count());
    const Module* mlp = model.find("blocks.0.mlp");
    CHECK(cost.ffn_parameters_per_layer == (mlp != nullptr ? mlp->parameter_count() : 0));

    const Profiler profiler;
    model(randint({1, config.context}, config.vocab));
    double flops = 0;
    for (const ProfileRow& row : profiler.rows()) flops += row.flops;
    CHECK(cost.forward_flops_per_token * static_cast<double>(config.context) ==
          doctest::Approx(flops).epsilon(0.02));
  }
  const ModelCost huge = model_cost({.layers = 80, .d_model = 8192, .heads = 64, .d_ff = 32768});
  CHECK(huge.attention_parameters_per_layer == 268'435'456);
  CHECK(huge.ffn_parameters_per_layer == 536'870'912);
}

TEST_CASE("the cost formulas refuse a user's layer, unless asked for the stock count") {
  for (const auto place : {&TransformerConfig::attention, &TransformerConfig::feed_forward,
                           &TransformerConfig::block, &TransformerConfig::architecture}) {
    TransformerConfig config;
    config.*place = "homemade";
    CHECK(refuses([&] { model_cost(config); }, {"homemade", "parameter_count"}));
    CHECK(stock_model_cost(config).parameters == model_cost({}).parameters);
  }
}

}  // namespace
}  // namespace headlight::testing
