#include <headlight/nn/attention.h>
#include <headlight/nn/block.h>
#include <headlight/nn/check_module.h>
#include <headlight/nn/feed_forward.h>

#include "models.h"
#include "support/runtime.h"

namespace headlight::testing {
namespace {

using Kind = ModuleFault::Kind;

template <class M, class... Arguments>
ModuleCheck check(const Tensor& input, const Arguments&... arguments) {
  return check_module([&] { return std::make_unique<M>(arguments...); }, input);
}

Tensor some_values() {
  const RandomScope stream(1);
  return randn({3, 5, 24});
}

void expect_none(const ModuleCheck& result) { CHECK_MESSAGE(result.passed(), result); }

void expect_only(Kind kind, const ModuleCheck& result) {
  INFO(result);
  CHECK(result.found(kind));
  CHECK(result.faults.size() == 1);
}

// A sound layer, until it is given a last step that breaks it.
struct Breakable : Layer {
  using Step = Tensor (*)(Breakable& self, const Tensor& x);
  explicit Breakable(Step step) : step(step) {}
  Tensor forward(const Tensor& x) override { return step(*this, x * gain); }

  Step step;
  Tensor gain = add_parameter("gain", zeros({24}));  // zero, which would hide every fault if it were left so
  Tensor noise = randn({24});
  Tensor stray = ones({24}).set_requires_grad();
};

ModuleCheck check_broken(Breakable::Step step) { return check<Breakable>(some_values(), step); }

TEST_CASE("check_module passes every stock module") {
  const Tensor x = some_values();
  expect_none(check<Linear>(x, 24, 7, LinearOptions{.bias = true}));
  expect_none(check<Embedding>(some_tokens(), 11, 6));
  expect_none(check<LayerNorm>(x, 24));
  expect_none(check<RMSNorm>(x, 24));
  expect_none(check<Dropout>(x, 0.5));
  for (TransformerConfig config : varied_configs()) {
    config.dropout = 0.1;
    expect_none(check<MultiHeadAttention>(x, config));
    if (config.d_ff > 0) expect_none(check<FeedForward>(x, config));
    expect_none(check<Block>(x, config));
    expect_none(check<Transformer>(slice(some_tokens(), 0, 0, 2), config));
  }
}

TEST_CASE("check_module finds a wrong gradient") {
  expect_only(Kind::wrong_gradient, check_broken([](Breakable&, const Tensor& x) {
                Op op("square", {x});
                return op.record(x * x, [x](Gradients& g) { g.add(0, g.output() * x); });
              }));
  expect_only(Kind::wrong_gradient, check_broken([](Breakable&, const Tensor& x) { return x * detach(x); }));
  expect_only(Kind::wrong_gradient, check_broken([](Breakable&, const Tensor& x) { return x * ones({24}); }));
}

TEST_CASE("check_module finds a leak from the future, unless that is meant") {
  const Breakable::Step peek = [](Breakable&, const Tensor& x) {
    return concat({slice(x, 1, 0, 3), slice(x, 1, 4, 5), slice(x, 1, 4, 5)}, 1);
  };
  expect_only(Kind::future_leak, check_broken(peek));
  expect_none(
      check_module([&] { return std::make_unique<Breakable>(peek); }, some_values(), {.causal = false}));

  TransformerConfig bidirectional = small_config();
  bidirectional.causal = false;
  expect_only(Kind::future_leak, check<Transformer>(slice(some_tokens(), 0, 0, 2), bidirectional));
}

TEST_CASE("check_module finds a leak between sequences, in either mode") {
  expect_only(Kind::batch_leak, check_broken([](Breakable& self, const Tensor& x) {
                return self.training() ? x - mean(x, 0, true) : x;
              }));
  expect_only(Kind::batch_leak, check_broken([](Breakable& self, const Tensor& x) {
                return self.training() ? x : x + select(x, 0, 2);
              }));
}

TEST_CASE("check_module finds unused and unregistered parameters") {
  expect_only(Kind::unused_parameter, check_broken([](Breakable&, const Tensor& x) { return x * 0; }));
  CHECK(check_broken([](Breakable&, const Tensor& x) { return detach(x); }).found(Kind::unused_parameter));
  expect_only(Kind::unregistered_parameter,
              check_broken([](Breakable& self, const Tensor& x) { return x * self.stray; }));
}

TEST_CASE("check_module finds state that a checkpoint would lose") {
  expect_only(Kind::changed_by_reload,
              check_broken([](Breakable& self, const Tensor& x) { return x * cast(self.noise, x.dtype()); }));
}

TEST_CASE("check_module finds dropout that outlasts training") {
  expect_only(Kind::random_in_evaluation,
              check_broken([](Breakable&, const Tensor& x) { return dropout(x, 0.5); }));
}

TEST_CASE("check_module names a NaN or a failed backward pass, and blames nothing else") {
  expect_only(Kind::not_finite, check_broken([](Breakable&, const Tensor& x) { return sqrt(x); }));
  expect_only(Kind::wrong_gradient, check_broken([](Breakable&, const Tensor& x) {
                Op op("silent", {x});
                return op.record(x * 2, [](Gradients&) {});
              }));
  const ModuleCheck masked = check_broken(
      [](Breakable&, const Tensor& x) { return where(x > 0, x, -std::numeric_limits<double>::infinity()); });
  for (const Kind kind : {Kind::not_finite, Kind::future_leak, Kind::batch_leak, Kind::changed_by_reload})
    CHECK_FALSE(masked.found(kind));
}

TEST_CASE("check_module refuses an input too small to show a leak") {
  CHECK(refuses([] { check<LayerNorm>(ones({1, 5, 24}), 24); }, {"[1, 5, 24]"}));
}

}  // namespace
}  // namespace headlight::testing
