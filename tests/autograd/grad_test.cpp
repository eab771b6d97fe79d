#include <headlight/autograd/grad.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/pool.h>
#include <headlight/autograd/random.h>

#include <cmath>
#include <functional>
#include <vector>

#include "support/checks.h"
#include "support/runtime.h"

namespace headlight::testing {
namespace {

Tensor variable(double value) { return full({}, value, DType::f64).set_requires_grad(); }

// As a user may write it: the slope comes from the forward pass, so it is not on the tape.
Tensor saved_slope_cube(const Tensor& x, bool promised = false) {
  Op op("saved_slope_cube", {x});
  const auto backward = [slope = 3 * x * x](Gradients& g) { g.add(0, g.output() * slope); };
  return promised ? op.record_differentiable(x * x * x, backward) : op.record(x * x * x, backward);
}

TEST_CASE("grad gives leaves' and intermediate values' gradients, touches no leaf, and keeps the tape") {
  const Tensor x = variable(2);
  const Tensor w = variable(5);
  Tape tape;
  const Tensor square = x * x;
  const Tensor y = square * w + square;
  for (int pass = 0; pass < 2; ++pass) {
    const std::vector<Tensor> slopes = grad(y, {square, x, w, y, x});
    CHECK(stack(slopes).to_vector<double>() == std::vector<double>{6, 24, 4, 1, 24});
  }
  CHECK(grad(x, {x})[0].item() == 1);
  CHECK_FALSE(x.grad().defined());
  CHECK_FALSE(w.grad().defined());
  tape.backward(y);
  CHECK(x.grad().item() == 24);
}

TEST_CASE("grad's results share no memory") {
  const Tensor a = ones({3}).set_requires_grad();
  const Tensor b = ones({3}).set_requires_grad();
  const Tensor upstream = full({3}, 2);
  const Tape tape;
  std::vector<Tensor> slopes = grad(a + b, {a, b}, {.upstream = upstream});
  slopes[0].fill(7);
  CHECK(same_bits(slopes[1], full({3}, 2)));
  CHECK(same_bits(upstream, full({3}, 2)));
}

TEST_CASE("grad does no work for what was not asked for") {
  std::vector<std::vector<bool>> wanted;
  const auto product = [&](const Tensor& a, const Tensor& b) {
    Op op("product", {a, b});
    return op.record(a * b, [&wanted, a, b](Gradients& g) {
      wanted.push_back({g.wants(0), g.wants(1)});
      g.add(0, g.output() * b);
      g.add(1, g.output() * a);
    });
  };
  const Tensor w = variable(3);
  const Tape tape;
  const Tensor activation = product(variable(2), w);
  const Tensor y = product(activation, w) + product(w, w);
  product(activation, activation);
  CHECK(grad(y, {activation})[0].item() == 3);
  CHECK(wanted == std::vector<std::vector<bool>>{{true, false}});
}

TEST_CASE("grad refuses what it cannot do") {
  const Tensor x = ones({3}).set_requires_grad();
  const Tensor unused = ones({2}).set_requires_grad();
  CHECK(refuses([&] { grad(sum(x), {x}); }, {"no Tape"}));
  Tape tape;
  Tensor factor = ones({3});
  const Tensor loss = sum(x * factor);
  CHECK(refuses([&] { grad(x * 2, {x}); }, {"[3]", "upstream"}));
  CHECK(refuses([&] { grad(x * 2, {x}, {.upstream = ones({4})}); }, {"[3]", "[4]"}));
  CHECK(refuses([&] { grad(sum(factor), {x}); }, {"not on the tape"}));
  CHECK(refuses([&] { grad(loss, {x, factor}); }, {"input 1", "set_requires_grad"}));
  CHECK(refuses([&] { grad(loss, {x, unused}); }, {"input 1", "allow_unused"}));
  CHECK(same_bits(grad(loss, {unused}, {.allow_unused = true})[0], zeros({2})));
  CHECK(refuses([&] { hessian_vector_product(loss, {x}, {}); }, {"1 parts"}));
  CHECK(refuses([&] { hessian_vector_product(loss, {x}, {ones({1})}); }, {"[3]", "[1]"}));
  factor.fill(2);
  CHECK(refuses<Error>([&] { grad(loss, {x}); }, {"multiply", "written"}));
  const Tensor total = sum(x);
  tape.backward(total);
  CHECK(refuses([&] { grad(total, {x}); }, {"already run"}));
}

TEST_CASE("a gradient inside a loss is differentiated if it was recorded, and refused if not") {
  const Tensor x = variable(2);
  Tape tape;
  const Tensor y = x * x * x;
  CHECK(refuses([&] { tape.backward(x + grad(y, {x})[0]); }, {"`record`"}));
  CHECK(refuses([&] { grad(x * grad(y, {x})[0], {x}); }, {"`record`"}));
  tape.backward(x + grad(y, {x}, {.record = true})[0]);
  CHECK(x.grad().item() == 13);
}

TEST_CASE("recorded gradients go to any order") {
  const Tensor x = variable(0.7);
  const Tape tape;
  const auto derivative = [&](Tensor y, int order) {
    for (int i = 0; i < order; ++i) y = grad(y, {x}, {.record = true})[0];
    return y.item();
  };
  const double density = std::exp(-0.49 / 2) / std::sqrt(2 * std::acos(-1));
  CHECK(derivative(sin(2 * x), 5) == doctest::Approx(32 * std::cos(1.4)));
  CHECK(derivative(gelu(x), 3) == doctest::Approx(density * (0.343 - 4 * 0.7)));
}

TEST_CASE("one forward pass serves many Hessian-vector products, and the tape does not grow") {
  const Tensor x = tensor({2}, {1, 2}, DType::f64).set_requires_grad();
  const Tensor w = variable(3);
  const Tensor linear_part = variable(1);
  Tape tape;
  const Tensor loss = w * sum(x * x * x) + linear_part;
  std::size_t after_first = 0;
  for (int pass = 1; pass <= 20; ++pass) {
    if (pass == 2) after_first = detail::pool_usage().live_bytes;
    const std::vector<Tensor> product = hessian_vector_product(
        loss, {x, w, linear_part}, {tensor({2}, {1.0 * pass, -1}, DType::f64), variable(2), variable(1)});
    CHECK(product[0].to_vector<double>() == std::vector<double>{18.0 * pass + 6, -36 + 24});
    CHECK(product[1].item() == 3 * pass - 12);
    CHECK(product[2].item() == 0);
  }
  CHECK(detail::pool_usage().live_bytes == after_first);
  tape.backward(loss);
  CHECK(w.grad().item() == 9);
}

TEST_CASE("a user's first-order op refuses a second derivative by name, only if one passes through it") {
  const Tensor x = variable(2);
  const Tensor w = variable(5);
  Tape tape;
  const Tensor y = saved_slope_cube(x) + x * w;
  const Tensor slope = grad(y, {x}, {.record = true})[0];
  CHECK(slope.item() == 17);
  CHECK(grad(slope, {w})[0].item() == 1);
  const auto names_it = [](const auto& action) {
    return refuses<Error>(action, {"saved_slope_cube", "record_differentiable"});
  };
  CHECK(names_it([&] { grad(slope, {x}); }));
  CHECK(names_it([&] { hessian_vector_product(y, {x}, {variable(1)}); }));
  CHECK(names_it([&] { tape.backward(y + slope); }));
}

TEST_CASE("a twin gives each input its own gradient, even if they are one tensor or come from each other") {
  const auto square_times = [](const Tensor& a, const Tensor& b) {
    Op op("square_times", {a, b});
    return op.record_differentiable(a * a * b, [a, b, square = a * a](Gradients& g) {
      if (g.recorded()) return g.add_through(a * a * b);
      g.add(0, g.output() * 2 * a * b);
      g.add(1, g.output() * square);
    });
  };
  const Tensor x = variable(2);
  const Tape tape;
  const Tensor slope = grad(square_times(x, x) + square_times(x, x * x), {x}, {.record = true})[0];
  CHECK(slope.item() == 12 + 32);
  CHECK(grad(slope, {x})[0].item() == 12 + 48);
}

TEST_CASE("a twin that does not fit its op is refused") {
  const Tensor x = variable(2);
  const Tape tape;
  const auto with_twin = [&](const std::function<Tensor()>& twin, bool record) {
    Op op("twinned", {x});
    const Tensor y = op.record_differentiable(x * x, [=](Gradients& g) { g.add_through(twin()); });
    grad(y, {x}, {.record = record});
  };
  CHECK(refuses([&] { with_twin([&] { return x * x; }, false); }, {"twinned", "recorded()"}));
  CHECK(refuses([&] { with_twin([&] { return stack({x, x}); }, true); }, {"twinned", "[2]"}));
  CHECK(refuses<Error>([&] { with_twin([&] { return detach(x) * 2; }, true); }, {"twinned", "no gradient"}));
}

TEST_CASE("gradgradcheck passes a kept promise, and fails a broken one") {
  using Inputs = const std::vector<Tensor>&;
  const auto kept = [](Inputs in) {
    Op op("kept", {in[0]});
    return op.record_differentiable(exp(in[0]), [](Gradients& g) { g.add(0, g.output() * g.result()); });
  };
  const auto broken = [](Inputs in) { return saved_slope_cube(in[0], true); };
  const Tensor x = randn({3, 5}, DType::f64);
  CHECK(gradgradcheck(kept, {x}).passed);
  CHECK(gradcheck(broken, {x}).passed);
  CHECK_FALSE(gradgradcheck(broken, {x}).passed);
}

}  // namespace
}  // namespace headlight::testing
