#include <headlight/autograd/attention.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/random.h>

#include "evaluate.h"
#include "support/checks.h"
#include "support/runtime.h"

namespace headlight::testing {
namespace {

struct Sizes {
  Index queries, keys, heads, kv_heads, d_head;
};

constexpr Index batch = 2;

Tensors draw_qkv(const Sizes& s, DType dtype) {
  const Shape keys{batch, s.keys, s.kv_heads, s.d_head};
  return {randn({batch, s.queries, s.heads, s.d_head}, dtype), randn(keys, dtype), randn(keys, dtype)};
}

Function fused(const AttentionOptions& options) {
  return [=](const Tensors& x) { return attention(x[0], x[1], x[2], options); };
}

Function composed(const AttentionOptions& options) {
  return [=](const Tensors& x) { return attend(softmax(attention_scores(x[0], x[1], options)), x[2]); };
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
