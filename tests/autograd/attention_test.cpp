#include <headlight/autograd/attention.h>
#include <headlight/autograd/detail/rotary_attention.h>
#include <headlight/autograd/grad.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/positions.h>
#include <headlight/autograd/random.h>

#include <cfloat>

#include "evaluate.h"
#include "support/checks.h"
#include "support/runtime.h"

namespace headlight::testing {
namespace {

struct Sizes {
  Index queries, keys, heads, kv_heads, d_head;
  Index d_value = d_head;
};

constexpr Index batch = 2;

Tensors draw_qkv(const Sizes& s, DType dtype) {
  const Shape keys{batch, s.keys, s.kv_heads, s.d_head};
  return {randn({batch, s.queries, s.heads, s.d_head}, dtype), randn(keys, dtype),
          randn(keys.with(3, s.d_value), dtype)};
}

// A fourth input is the sink.
AttentionOptions with_sink(AttentionOptions options, const Tensors& x) {
  if (x.size() > 3) options.sink = x[3];
  return options;
}

Function fused(const AttentionOptions& options) {
  return [=](const Tensors& x) { return attention(x[0], x[1], x[2], with_sink(options, x)); };
}

Function composed(const AttentionOptions& options) {
  return
      [=](const Tensors& x) { return detail::composed_attention(x[0], x[1], x[2], with_sink(options, x)); };
}

// The padding hides the first half of the first sequence, so whole tiles and whole rows see no key.
AttentionOptions masks(const Sizes& s, DType dtype, int mode) {
  AttentionOptions options{.causal = (mode & 1) != 0};
  if ((mode & 2) != 0) {
    options.padding = stack({arange(s.keys) * 2 >= static_cast<double>(s.keys), rand({s.keys}) < 0.7});
  }
  if ((mode & 4) != 0) {
    const Shape shape{s.heads, s.queries, s.keys};
    options.bias = where(rand(shape) < 0.8, randn(shape, dtype), -HUGE_VAL);
  }
  return options;
}

TEST_CASE("attention that turns its own rows gives the bits of rotary and then attention") {
  const RandomScope stream(3);
  for (const Sizes& s :
       std::vector<Sizes>{{1, 1, 1, 1, 2}, {64, 64, 4, 4, 16}, {37, 37, 6, 2, 22, 5}, {270, 270, 2, 1, 64}}) {
    for (const RotaryOptions& turning :
         {RotaryOptions(), RotaryOptions{.base = 100, .dims = 2, .first_position = 9}}) {
      for (const AttentionOptions& options :
           {AttentionOptions{.causal = false}, AttentionOptions{.window = 20}}) {
        INFO(s.queries << " queries, d_head " << s.d_head << ", dims " << turning.dims << ", window "
                       << options.window);
        const Function inside = [&](const Tensors& x) {
          return detail::rotary_attention(x[0], x[1], x[2], turning, options);
        };
        const Function before = [&](const Tensors& x) {
          return attention(rotary(x[0], turning), rotary(x[1], turning), x[2], options);
        };
        for (const DType dtype : {DType::f32, DType::f64}) {
          const Tensors qkv = draw_qkv(s, dtype);
          on_every_target([&] { check_agree(evaluate(inside, qkv), evaluate(before, qkv), 0); });
        }
      }
    }
  }
}

TEST_CASE("fused attention agrees with its twin in every mask and grouping mode") {
  const RandomScope stream(1);
  for (const Sizes& s : std::vector<Sizes>{{1, 1, 1, 1, 1},
                                           {64, 64, 4, 4, 16},
                                           {37, 37, 6, 2, 8},
                                           {129, 129, 3, 1, 32},
                                           {1, 150, 4, 2, 64},
                                           {5, 270, 3, 3, 13},
                                           {70, 33, 4, 1, 24},
                                           {67, 131, 2, 2, 128},
                                           {261, 261, 1, 1, 7},
                                           {17, 17, 5, 5, 80},
                                           {19, 23, 4, 2, 65}}) {
    for (int mode = 0; mode < 8; ++mode) {
      INFO(s.queries << " queries, " << s.keys << " keys, d_head " << s.d_head << ", masks " << mode);
      for (const DType dtype : {DType::f32, DType::f64}) {
        const Tensors qkv = draw_qkv(s, dtype);
        const AttentionOptions options = masks(s, dtype, mode);
        const Tensors expected = evaluate(composed(options), qkv);
        on_every_target([&] {
          check_agree(evaluate(fused(options), qkv), expected, dtype == DType::f32 ? 2e-5 : 1e-11);
        });
      }
    }
  }
}

TEST_CASE("fused attention agrees with its twin with a window, a sink, a cap and values of another width") {
  const RandomScope stream(2);
  struct Extras {
    Index window;
    bool sink;
    double cap;
  };
  for (const Sizes& s : std::vector<Sizes>{{7, 7, 3, 3, 5, 19},
                                           {1, 150, 4, 2, 24, 3},
                                           {70, 33, 2, 1, 8, 40},
                                           {37, 141, 2, 2, 33, 16},
                                           {291, 291, 1, 1, 7, 9}}) {
    for (const Extras& extras : std::vector<Extras>{
             {0, true, 0}, {0, false, 0.7}, {1, false, 0}, {5, true, 2}, {64, false, 0}, {99, true, 30}}) {
      for (const int mode : {extras.window > 0 ? 1 : 0, 3, 7}) {
        INFO(s.queries << " queries, " << s.keys << " keys, window " << extras.window << ", cap "
                       << extras.cap << ", masks " << mode);
        for (const DType dtype : {DType::f32, DType::f64}) {
          Tensors inputs = draw_qkv(s, dtype);
          if (extras.sink) inputs.push_back(randn({s.heads}, dtype) * 2);
          AttentionOptions options = masks(s, dtype, mode);
          options.window = extras.window;
          options.cap = extras.cap;
          const Tensors expected = evaluate(composed(options), inputs);
          on_every_target([&] {
            check_agree(evaluate(fused(options), inputs), expected, dtype == DType::f32 ? 2e-5 : 1e-11);
          });
        }
      }
    }
  }
}

// With q = k = 0 every visible key weighs the same, and the values are 1, 2, 3, 4.
Tensors level_scores() {
  return {zeros({1, 4, 1, 1}), zeros({1, 4, 1, 1}), tensor({1, 4, 1, 1}, {1, 2, 3, 4})};
}

void check_both_paths(const Tensors& inputs, const AttentionOptions& options,
                      std::initializer_list<double> expected) {
  on_every_target([&] {
    for (const Function& path : {fused(options), composed(options)})
      CHECK(relative_error(path(inputs), tensor({1, 4, 1, 1}, expected)) < 1e-6);
  });
}

TEST_CASE(
    "a window counts the query's own key and no pad, a sink takes its share, and a cap bounds a score") {
  check_both_paths(level_scores(), {.window = 2}, {1, 1.5, 2.5, 3.5});
  check_both_paths(level_scores(), {.padding = tensor({1, 4}, {1, 1, 0, 1}, DType::i32), .window = 2},
                   {1, 1.5, 1.5, 3});
  check_both_paths(level_scores(), {.sink = full({1}, std::log(2.0))}, {1.0 / 3, 3.0 / 4, 6.0 / 5, 10.0 / 6});
  check_both_paths(level_scores(), {.sink = full({1}, -HUGE_VAL)}, {1, 1.5, 2, 2.5});
  const Tensors first_stands_out{ones({1, 4, 1, 1}), tensor({1, 4, 1, 1}, {1e4, 0, 0, 0}), level_scores()[2]};
  check_both_paths(first_stands_out, {.cap = std::log(3.0)}, {1, 5.0 / 4, 8.0 / 5, 2});
}

TEST_CASE("a finite bias hides no key, however large it is") {
  for (const double bias : {-FLT_MAX, FLT_MAX})
    check_both_paths(level_scores(), {.causal = false, .bias = full({4}, bias)}, {2.5, 2.5, 2.5, 2.5});
  check_both_paths(level_scores(), {.bias = tensor({4}, {-FLT_MAX, -3e38, -FLT_MAX, FLT_MAX})}, {1, 2, 2, 4});

  const Tensors qkv = draw_qkv({70, 70, 2, 1, 8}, DType::f64);
  const AttentionOptions options{.bias = where(arange(70) < 66, full({}, -DBL_MAX, DType::f64), 0.0)};
  on_every_target(
      [&] { check_agree(evaluate(fused(options), qkv), evaluate(composed(options), qkv), 1e-11); });
}

TEST_CASE("keys outside the window are not read") {
  const Tensors qkv = draw_qkv({300, 300, 2, 1, 8}, DType::f32);
  const Tensors spoiled{qkv[0], qkv[1], clone(qkv[2])};
  slice(spoiled[2], 1, 0, 8).fill(NAN);  // a masked tile would still multiply them by 0
  on_every_target([&] {
    const Tensors expected = evaluate(fused({.window = 16}), qkv);
    const Tensors actual = evaluate(fused({.window = 16}), spoiled);
    for (std::size_t i = 0; i < actual.size(); ++i)
      CHECK(same_bits(slice(actual[i], 1, 64, 300), slice(expected[i], 1, 64, 300)));
  });
}

TEST_CASE("a window, a sink and a cap give the same bits at any thread count, and bad ones are refused") {
  const RestoreRuntime restore;
  Tensors x = draw_qkv({600, 600, 4, 2, 8, 5}, DType::f32);
  x.push_back(randn({4}));
  set_threads(1);
  const Tensors alone = evaluate(fused({.window = 70, .cap = 3}), x);
  set_threads(3);
  check_agree(evaluate(fused({.window = 70, .cap = 3}), x), alone, 0);

  CHECK(refuses([&] { attention(x[0], x[1], x[2], {.window = -1}); }, {"window"}));
  CHECK(refuses([&] { attention(x[0], x[1], x[2], {.causal = false, .window = 3}); }, {"causal"}));
  CHECK(refuses([&] { attention(x[0], x[1], x[2], {.sink = zeros({2})}); }, {"sink"}));
  CHECK(refuses([&] { attention(x[0], x[1], x[2], {.cap = NAN}); }, {"cap"}));
}

TEST_CASE("rotary turns each token by its own position, and scaling slows only the slow pairs") {
  const Tensor padding = tensor({2, 4}, {0, 0, 1, 7, 1, 0, 1, 0}, DType::i32);
  const Tensor positions = positions_from_padding(padding);
  CHECK(same_bits(positions, tensor({2, 4}, {0, 0, 0, 1, 0, 0, 1, 1}, DType::i32)));
  const Tensor x = randn({2, 4, 3, 6});
  const Tensor turned = rotary(x, positions * 9 + 2, {.first_position = 3});
  for (Index row = 0; row < 2; ++row) {
    for (Index token = 0; token < 4; ++token) {
      const auto one = [&](const Tensor& all) {
        return slice(slice(all, 0, row, row + 1), 1, token, token + 1);
      };
      const auto position = static_cast<Index>(positions.at({row, token})) * 9 + 5;
      CHECK(same_bits(one(turned), rotary(one(x), {.first_position = position})));
    }
  }
  CHECK(refuses([&] { rotary(x, positions - 1, {}); }, {"at least 0"}));

  // Over 150 positions, rates of 1, 0.1 and 0.01 make 23.9, 2.39 and 0.239 turns.
  const double kept = (15 / (2 * M_PI) - 1) / 3;
  const Tensor rates = tensor({1, 1, 1, 3}, {1, 0.1 * (kept + (1 - kept) / 8), 0.01 / 8}, DType::f64);
  const Tensor unit = tensor({1, 1, 1, 6}, {1, 1, 1, 0, 0, 0}, DType::f64);
  CHECK(
      relative_error(rotary(unit, {.base = 1000, .first_position = 50, .scale = 8, .original_context = 150}),
                     concat({cos(rates * 50), sin(rates * 50)}, 3)) < 1e-12);
}

TEST_CASE("attention and rotary have second derivatives, with every option") {
  const RandomScope stream(3);
  const Sizes s{4, 6, 4, 2, 2, 3};
  Tensors inputs = draw_qkv(s, DType::f64);
  inputs[0] = transpose(randn({batch, 4, 2, 4}, DType::f64));
  AttentionOptions options = masks(s, DType::f64, 7);
  options.window = 2;
  options.cap = 1.5;
  const Function turned = [&](const Tensors& x) {
    Tensors y = x;
    y[0] = rotary(x[0], {.first_position = 2});
    y[1] = rotary(x[1], positions_from_padding(options.padding), {});
    return fused(options)(y);
  };
  for (const bool sink : {false, true}) {
    if (sink) inputs.push_back(randn({4}, DType::f64));
    const GradcheckResult result = gradgradcheck(turned, inputs);
    CHECK_MESSAGE(result.passed, result.message);
  }
}

TEST_CASE("a query that sees no key gets zeros and gives no gradient") {
  const Tensors qkv = draw_qkv({5, 7, 4, 2, 3}, DType::f32);
  const AttentionOptions options{.padding = zeros({batch, 7}, DType::i32)};
  on_every_target([&] {
    for (const Function& path : {fused(options), composed(options)}) {
      for (const Tensor& result : evaluate(path, qkv)) CHECK(sum(abs(result)).item() == 0);
    }
  });
}

TEST_CASE("fused attention survives scores that would overflow exp") {
  const Tensors qkv = draw_qkv({150, 150, 3, 3, 16}, DType::f64);
  const AttentionOptions options{.scale = 300};
  on_every_target(
      [&] { check_agree(evaluate(fused(options), qkv), evaluate(composed(options), qkv), 1e-9); });
}

}  // namespace
}  // namespace headlight::testing
