// Infinities, NaN, ties and large magnitudes: the values that the op table keeps clear of.
#include <headlight/autograd/attention.h>
#include <headlight/autograd/indexing.h>
#include <headlight/autograd/losses.h>
#include <headlight/autograd/nonlinearities.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/random.h>
#include <headlight/autograd/sequences.h>
#include <headlight/autograd/sorting.h>

#include <limits>
#include <numbers>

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

// The gradient of the function's sum.
Tensor slopes(const std::function<Tensor(const Tensor&)>& function, const Tensor& x) {
  const Tensors results = evaluate([&](const Tensors& inputs) { return sum(function(inputs[0])); }, {x});
  return results[1] / upstream_for(results[0]);
}

bool holds(const Tensor& actual, std::initializer_list<double> expected) {
  return relative_error(actual, tensor(actual.shape(), expected, DType::f64)) < 1e-6;
}

TEST_CASE("no op turns NaN into a number, which would hide divergence") {
  for (const OpCase& row : op_table()) {
    if (row.name.starts_with("where") || row.name == "sign") continue;  // these only compare, as PyTorch's do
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
    CHECK(holds(exp(tensor({4}, {-inf, -1e4, 1e4, inf}, dtype)), {0, 0, inf, inf}));
    CHECK(holds(log(tensor({4}, {0, -1, inf, 1}, dtype)), {-inf, NAN, inf, 0}));
    CHECK(holds(exp(tensor({1}, {88}, dtype)), {std::exp(88.0)}));
    CHECK(holds(tanh(tensor({1}, {1e-6}, dtype)), {1e-6}));

    const Tensor far = tensor({4}, {-1e20, -200, 200, 1e20}, dtype);
    CHECK(holds(tanh(far), {-1, -1, 1, 1}));
    CHECK(holds(sigmoid(far), {0, 0, 1, 1}));
    const Tensor wide = tensor({4}, {-1e4, -200, 200, 1e4}, dtype);
    const Tensors rectified = evaluate([](const Tensors& x) { return relu(x[0]); }, {wide});
    for (const auto activation : {gelu, gelu_tanh, silu}) {
      check_agree(evaluate([&](const Tensors& x) { return activation(x[0]); }, {wide}), rectified, 1e-6);
    }
    CHECK(holds(softmax(tensor({3}, {1e4, 1e4, -1e4}, dtype)), {0.5, 0.5, 0}));
    CHECK(holds(log_softmax(tensor({3}, {1e4, 0, -inf}, dtype)), {0, -1e4, -inf}));

    const Tensor ends = tensor({4}, {-inf, -200, 200, inf}, dtype);
    CHECK(holds(softplus(ends, 1, inf), {0, 0, 200, inf}));
    CHECK(holds(log_sigmoid(ends), {-inf, -200, 0, 0}));
    CHECK(holds(elu(ends, 2), {-2, -2, 200, inf}));
    CHECK(holds(slopes([](const Tensor& x) { return elu(x); }, ends), {0, 0, 1, 1}));
    CHECK(holds(softplus(full({}, -30, dtype)), {std::exp(-30.0)}));
    CHECK(holds(log_sigmoid(full({}, 30, dtype)), {-std::exp(-30.0)}));
    CHECK(holds(elu(full({}, -1e-9, dtype)), {-1e-9}));
    CHECK(holds(sign(tensor({4}, {-inf, 0, NAN, inf}, dtype)), {-1, 0, 0, 1}));
  });
}

// The largest error of an f32 function against its f64 self, which is the C library's, in f32's epsilons.
double worst_error(const std::function<Tensor(const Tensor&)>& function, const Tensor& x) {
  const Tensor exact = function(cast(x, DType::f64));
  const Tensor errors = abs(cast(function(x), DType::f64) / exact - 1);
  return max(errors).item() / std::numeric_limits<float>::epsilon();
}

TEST_CASE("f32 sin and cos are accurate near their zeros and for huge arguments") {
  const Tensor quarter_turns = cast((arange(200000, DType::f64) + 1) * (std::numbers::pi / 2), DType::f32);
  const Tensor of_every_size = exp(rand({20000}) * 160 - 80);
  on_every_target([&] {
    for (const Tensor& x : {randn({20000}) * 4, quarter_turns, -quarter_turns, of_every_size}) {
      CHECK(worst_error(sin, x) < 2);
      CHECK(worst_error(cos, x) < 2);
      CHECK(max(maximum(abs(sin(x)), abs(cos(x)))).item() <= 1);
    }
    CHECK(holds(sin(tensor({4}, {-inf, inf, NAN, 0})), {NAN, NAN, NAN, 0}));
    CHECK(holds(cos(tensor({4}, {-inf, inf, NAN, 0})), {NAN, NAN, NAN, 1}));
    CHECK(std::signbit(sin(full({}, -0.0)).item()));
  });
}

TEST_CASE("f32 pow is accurate over the whole range, and has the C library's special values") {
  on_every_target([] {
    for (const double p : {-20.5, -8.0, -7.75, -1.5, -1.0, -0.25, 0.0, 0.125, 0.5, 1.0, 2.0, 3.0, 7.5, 9.0}) {
      CAPTURE(p);
      const Tensor x = exp((rand({20000}) * 160 - 80) / std::max(std::abs(p), 1.0));
      CHECK(worst_error([p](const Tensor& base) { return pow(base, p); }, x) < 2 + std::abs(p) / 2);

      const Tensor special = tensor({9}, {0, -0.0, 1, -1, -2, inf, -inf, NAN, 0x1p127});
      const Tensor expected = cast(pow(cast(special, DType::f64), p), DType::f32);
      for (Index i = 0; i < special.count(); ++i) {
        CAPTURE(i);
        CHECK(holds(select(pow(special, p), 0, i), {expected.at({i})}));
        if (i < 8) CHECK(holds(select(expected, 0, i), {std::pow(special.at({i}), p)}));
      }
    }
  });
}

TEST_CASE("a division by zero gives an infinity or NaN, in values and gradients") {
  in_both_precisions([](DType dtype) {
    const Tensor zero = tensor({3}, {0, 0, 0}, dtype);
    CHECK(holds(tensor({3}, {2, -2, 0}, dtype) / zero, {inf, -inf, NAN}));
    CHECK(holds(slopes([](const Tensor& x) { return log(x); }, zero), {inf, inf, inf}));
    CHECK(holds(slopes([](const Tensor& x) { return sqrt(x); }, zero), {inf, inf, inf}));
  });
}

TEST_CASE("f32 softplus is accurate, also where it is tiny") {
  on_every_target(
      [] { CHECK(worst_error([](const Tensor& x) { return softplus(x); }, randn({20000}) * 10) < 3); });
}

TEST_CASE("nonzero finds NaN and denormals, and not -0") {
  const std::vector<float> values{-0.0F, std::numeric_limits<float>::denorm_min(), 0, NAN};
  CHECK(holds(nonzero(tensor({2, 1, 2}, values)), {0, 0, 1, 1, 0, 1}));
}

TEST_CASE("maximum and minimum pass on a NaN from either side, and the first of equals gets the gradient") {
  in_both_precisions([](DType dtype) {
    const Tensor a = tensor({4}, {NAN, 1, 2, -inf}, dtype);
    const Tensor b = tensor({4}, {1, NAN, 2, 3}, dtype);
    CHECK(holds(maximum(a, b), {NAN, NAN, 2, 3}));
    CHECK(holds(minimum(a, b), {NAN, NAN, 2, -inf}));
    CHECK(holds(slopes([&](const Tensor& x) { return maximum(x, b); }, a), {1, 0, 1, 0}));
    CHECK(holds(slopes([&](const Tensor& x) { return minimum(a, x); }, b), {0, 1, 0, 0}));
    CHECK(holds(not_equal(a, b), {1, 1, 0, 1}));
    CHECK(holds(a <= b, {0, 0, 1, 1}));
  });
}

TEST_CASE("argmax finds the first maximum, or the first NaN, in long rows and columns") {
  in_both_precisions([](DType dtype) {
    const Tensor places = unsqueeze(arange(9001), 1);
    const Tensor firsts = tensor({9}, {0, 7, 63, 64, 4095, 4096, 5000, 8999, 9000}, DType::i32);
    for (const double peak : {1.0, inf, double{NAN}}) {
      CAPTURE(peak);
      const Tensor columns = where(places >= firsts, peak, -inf, dtype);
      CHECK(same_bits(argmax(columns, 0), firsts));
      CHECK(same_bits(argmax(contiguous(transpose(columns)), 1), firsts));
      CHECK(same_bits(argmax(transpose(columns), 1), firsts));
    }
    CHECK(same_bits(argmax(places >= firsts, 0), firsts));
    CHECK(same_bits(argmax(contiguous(transpose(places >= firsts)), 1), firsts));
  });
}

TEST_CASE("softmax and logsumexp take infinities along an inner axis too") {
  in_both_precisions([](DType dtype) {
    const Tensor odd_rows = tensor({4, 2}, {-inf, -inf, -inf, 3, 1e4, 1e4, NAN, 1}, dtype);
    const Tensor rows = concat({odd_rows, randn({29, 2}, dtype), odd_rows}, 0);
    const Tensor columns = contiguous(transpose(rows));
    CHECK(relative_error(softmax(columns, 0), transpose(softmax(rows))) < 1e-6);
    CHECK(relative_error(log_softmax(columns, 0), transpose(log_softmax(rows))) < 1e-6);
    CHECK(relative_error(logsumexp(columns, 0), logsumexp(rows, 1)) < 1e-6);
  });
}

TEST_CASE("layer_norm and its gradient keep their precision far from zero") {
  const Function norm = [](const Tensors& x) { return layer_norm(x[0]); };
  on_every_target([&] {
    for (const Index width : {37, 768}) {
      for (const double offset : {10.0, 1234.56, -1e6}) {
        CAPTURE(offset);
        for (const double spread : {1.0, 1e-3}) {
          const Tensor x = randn({11, width}) * spread + offset;
          check_agree(evaluate(norm, {x}), evaluate(norm, {cast(x, DType::f64)}), 1e-5);
        }
      }
    }
  });
}

TEST_CASE("a constant row normalizes to 0") {
  in_both_precisions([](DType dtype) {
    for (const Index width : {3, 768, 5000}) {
      for (const double value : {1234.56, 0.01, -7e8, 1e30}) {
        CAPTURE(value);
        CHECK(max(abs(layer_norm(full({width}, value, dtype)))).item() == 0);
      }
    }
  });
}

TEST_CASE("the mean of equal f32 numbers is that number, along any axes") {
  on_every_target([] {
    const Tensor x = full({77, 3, 1301}, 1234.56);
    for (const Tensor& average : {mean(x), mean(x, 0, true), mean(x, -1, true), mean(x, {0, 2}, true)}) {
      CHECK(max(abs(x - average)).item() == 0);
    }
  });
}

TEST_CASE("a long f32 cumsum does not drift") {
  CHECK(cumsum(full({100000}, 0.1), 0).at({-1}) == doctest::Approx(10000).epsilon(1e-7));
}

TEST_CASE("logsumexp takes infinities and empty rows, and a row of -inf has a zero gradient") {
  in_both_precisions([](DType dtype) {
    const auto of_rows = [](const Tensor& x) { return logsumexp(x, -1); };
    const Tensor rows = tensor({5, 2}, {-inf, -inf, -inf, 3, 1e4, 1e4, inf, 1, inf, NAN}, dtype);
    CHECK(holds(of_rows(rows), {-inf, 3, 1e4 + std::log(2), inf, NAN}));
    CHECK(holds(slopes(of_rows, slice(rows, 0, 0, 3)), {0, 0, 0, 1, 0.5, 0.5}));
    CHECK(holds(of_rows(zeros({2, 0}, dtype)), {-inf, -inf}));
  });
}

TEST_CASE("sorting keeps ties in order, and puts NaN above every number") {
  for (const DType dtype : {DType::f32, DType::f64}) {
    const Tensor x = tensor({8}, {0, NAN, -inf, 2, -0.0, -NAN, inf, 2}, dtype);
    CHECK(holds(argsort(x), {2, 0, 4, 3, 7, 6, 1, 5}));
    CHECK(holds(argsort(x, 0, true), {1, 5, 6, 3, 7, 0, 4, 2}));
    CHECK(holds(topk(x, 2).indices, {1, 5}));
    CHECK(holds(topk(x, 2, 0, false).indices, {2, 0}));
    CHECK(holds(topk(zeros({100}, dtype), 3).indices, {0, 1, 2}));
    CHECK(topk(x, 0).values.count() == 0);
    CHECK(refuses([&] { topk(x, -1); }, {"topk", "from 0 to 8"}));
  }
}

TEST_CASE("cumprod has its gradient at zeros") {
  const auto products = [](const Tensor& x) { return cumprod(x, 0); };
  CHECK(holds(slopes(products, tensor({5}, {2, 0, 3, 0, 5})), {1, 8, 0, 0, 0}));
}

TEST_CASE("clamp passes the gradient at its bounds, and the upper one wins where they cross") {
  const Tensor x = tensor({4}, {0, 1, 2, 3});
  CHECK(holds(slopes([](const Tensor& y) { return clamp(y, 1, 2); }, x), {0, 1, 1, 0}));
  CHECK(holds(slopes([](const Tensor& y) { return clamp(y, 2, 1); }, x), {0, 0, 0, 0}));
  CHECK(holds(clamp(x, 2, 1), {1, 1, 1, 1}));
  CHECK(holds(clamp(arange(4), 1, inf), {1, 1, 2, 3}));
}

TEST_CASE("options at the ends of their range work, or are refused by name") {
  constexpr Index most = std::numeric_limits<Index>::max();
  const Tensor x = tensor({2, 2}, {1, 2, 3, 4});
  CHECK(holds(tril(x, most), {1, 2, 3, 4}));
  CHECK(holds(tril(x, -most), {0, 0, 0, 0}));
  CHECK(holds(roll(x, most, 0), {3, 4, 1, 2}));
  CHECK(one_hot(arange(3)).shape() == Shape{3, 3});
  CHECK(refuses([&] { one_hot(arange(0)); }, {"one_hot", "classes"}));
  CHECK(refuses([&] { pad(x, {most, most}); }, {"pad", "widths"}));
  CHECK(refuses([&] { pad(x, {1}); }, {"pad", "two widths"}));
  CHECK(refuses([&] { clamp(x, NAN, 1); }, {"clamp", "NaN"}));
  CHECK(refuses([&] { clamp(arange(3), 0.5, 1); }, {"clamp", "cast()"}));
  CHECK(refuses([&] { softplus(x, 0); }, {"softplus", "beta"}));
  for (const double smoothing : {-0.1, 1.1, double{NAN}}) {
    CHECK(refuses([&] { cross_entropy(x, arange(2), {.label_smoothing = smoothing}); }, {"label_smoothing"}));
  }
  for (const Conv1dOptions& options : std::vector<Conv1dOptions>{{.stride = 0},
                                                                 {.padding = -1},
                                                                 {.padding = most},
                                                                 {.dilation = most},
                                                                 {.groups = 0},
                                                                 {.padding = 1, .causal = true}}) {
    CHECK(refuses([&] { conv1d(x, ones({1, 2, 2}), {}, options); }, {"conv1d"}));
  }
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

TEST_CASE("label smoothing skips ignored rows too") {
  in_both_precisions([](DType dtype) {
    const Tensor targets = tensor({3}, {ignored_target, 1, ignored_target}, DType::i32);
    const auto loss = [&](const Tensor& x) { return cross_entropy(x, targets, {.label_smoothing = 0.5}); };
    const Tensor logits = tensor({3, 2}, {-inf, -inf, 7, 7, NAN, 1}, dtype);
    CHECK(holds(loss(logits), {std::log(2)}));
    CHECK(holds(slopes(loss, logits), {0, 0, 0.25, -0.25, 0, 0}));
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
