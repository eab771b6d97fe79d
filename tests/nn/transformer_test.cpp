#include <headlight/autograd/gradcheck.h>
#include <headlight/autograd/profiler.h>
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
  Transformer model({});
  const Tensor exact = logits_and_gradients(model);
  const Tensor exact_gradient = clone(model.embedding_matrix().grad());
  const PrecisionScope precision(Precision::bf16);
  CHECK(relative_error(logits_and_gradients(model), exact) < 2e-2);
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

}  // namespace
}  // namespace headlight::testing
