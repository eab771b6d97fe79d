// Infinities, NaN, ties and large magnitudes: the values that the op table keeps clear of.
#include <headlight/autograd/attention.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/random.h>

#include "evaluate.h"
#include "support/checks.h"
#include "support/runtime.h"

namespace headlight::testing {
namespace {

constexpr double inf = HUGE_VAL;

void in_both_precisions(const std::function<void(DType)>& test) {
  on_every_target([&] {
    test(DType::f32);
    test(DType::f64);
  });
}

TEST_CASE("no op turns NaN into a number, which would hide divergence") {
  for (const OpCase& row : op_table()) {
    if (row.name.starts_with("where")) continue;
    CAPTURE(row.name);
    in_both_precisions([&](DType dtype) {
      Tensors inputs = draw(row.samples[0], dtype);
      if (inputs[0].dtype() == DType::i32) return;
      inputs[0].fill(NAN);
      const Tensor output = row.op(inputs);
      if (output.dtype() != DType::i32) CHECK(std::isnan(sum(output).item()));
    });
  }
}

TEST_CASE("one NaN among numbers reaches the result") {
  in_both_precisions([](DType dtype) {
    for (const Index place : {0, 17, 36}) {
      const Tensor x = where(not_equal(arange(37), static_cast<double>(place)), randn({37}, dtype), NAN);
      const Tensor keys = reshape(x, {1, 37, 1, 1});
      CHECK(std::isnan(max(x).item()));
      CHECK(std::isnan(min(x).item()));
      CHECK(std::isnan(softmax(x).at({5})));
      CHECK(std::isnan(cross_entropy(unsqueeze(x, 0), full({1}, 5, DType::i32)).item()));
      CHECK(std::isnan(attention(ones({1, 1, 1, 1}, dtype), keys, ones(keys.shape(), dtype)).item()));
    }
  });
}

TEST_CASE("functions reach their limits") {
  in_both_precisions([](DType dtype) {
    const auto is = [&](const Tensor& actual, std::initializer_list<double> expected) {
      return relative_error(actual, tensor({actual.count()}, expected, dtype)) < 1e-6;
    };
    CHECK(is(exp(tensor({4}, {-inf, -1e4, 1e4, inf}, dtype)), {0, 0, inf, inf}));
    CHECK(is(log(tensor({4}, {0, -1, inf, 1}, dtype)), {-inf, NAN, inf, 0}));
    CHECK(is(exp(tensor({1}, {88}, dtype)), {std::exp(88.0)}));
    CHECK(is(tanh(tensor({1}, {1e-6}, dtype)), {1e-6}));

    const Tensor far = tensor({4}, {-1e20, -200, 200, 1e20}, dtype);
    CHECK(is(tanh(far), {-1, -1, 1, 1}));
    CHECK(is(sigmoid(far), {0, 0, 1, 1}));
    const Tensor wide = tensor({4}, {-1e4, -200, 200, 1e4}, dtype);
    const Tensors rectified = evaluate([](const Tensors& x) { return relu(x[0]); }, {wide});
    for (const auto activation : {gelu, gelu_tanh, silu}) {
      check_agree(evaluate([&](const Tensors& x) { return activation(x[0]); }, {wide}), rectified, 1e-6);
    }
    CHECK(is(softmax(tensor({3}, {1e4, 1e4, -1e4}, dtype)), {0.5, 0.5, 0}));
    CHECK(is(log_softmax(tensor({3}, {1e4, 0, -inf}, dtype)), {0, -1e4, -inf}));
  });
}

TEST_CASE("layer_norm keeps its precision far from zero") {
  on_every_target([] {
    const Tensor x = randn({3, 37}) + 1000;
    CHECK(relative_error(layer_norm(x), layer_norm(cast(x, DType::f64))) < 1e-3);
  });
}

TEST_CASE("a softmax row that is all -inf gives zeros and a zero gradient") {
  in_both_precisions([](DType dtype) {
    const Tensor masked = full({2, 19}, -inf, dtype);
    const Tensor zero = zeros({2, 19}, dtype);
    check_agree(evaluate([](const Tensors& x) { return softmax(x[0]); }, {masked}), {zero, zero}, 1e-30);
  });
}

TEST_CASE("cross_entropy skips ignored rows, whatever they hold") {
  in_both_precisions([](DType dtype) {
    const Function loss = [](const Tensors& x) { return cross_entropy(x[0], x[1]); };
    const Tensor logits = tensor({3, 3}, {-inf, -inf, -inf, 0, 0, -inf, NAN, 1, 2}, dtype);
    const Tensor targets = tensor({3}, {ignored_target, 1, ignored_target}, DType::i32);
    const Tensors one_counted = evaluate(loss, {logits, targets});
    CHECK(count_targets(targets) == 1);
    CHECK(one_counted[0].item() == doctest::Approx(std::log(2)));
    CHECK(relative_error(one_counted[1] / upstream_for(one_counted[0]),
                         tensor({3, 3}, {0, 0, 0, 0.5, -0.5, 0, 0, 0, 0})) < 1e-6);

    const Tensors none_counted = evaluate(loss, {logits, full({3}, ignored_target, DType::i32)});
    check_agree(none_counted, {zeros({}), zeros({3, 3}), Tensor()}, 1e-30);
  });
}

TEST_CASE("the first of equal maxima is chosen, and gets the gradient") {
  const Tensor x = tensor({4}, {1, 5, 5, 2});
  CHECK(argmax(x, 0).item() == 1);
  const Tensors results = evaluate([](const Tensors& in) { return max(in[0], 0); }, {x});
  CHECK(relative_error(results[1] / upstream_for(results[0]), tensor({4}, {0, 1, 0, 0})) == 0);
  CHECK(refuses([] { max(zeros({0})); }));
}

}  // namespace
}  // namespace headlight::testing
