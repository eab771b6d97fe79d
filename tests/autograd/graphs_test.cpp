// Random graphs of ops against finite differences. They share values, mix views with broadcasting, and leave
// branches unused, which is where a tape's bookkeeping goes wrong.
#include <doctest/doctest.h>
#include <headlight/autograd/attention.h>
#include <headlight/autograd/gradcheck.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/random.h>

#include "evaluate.h"

namespace headlight::testing {
namespace {

// Every value is a matrix. This repeats or cuts one to the size that an op needs.
Tensor fit(Tensor x, Index rows, Index columns) {
  while (x.size(0) < rows) x = concat({x, x}, 0);
  while (x.size(1) < columns) x = concat({x, x}, 1);
  return slice(slice(x, 0, 0, rows), 1, x.size(1) - columns, x.size(1));
}

// Only smooth ops that keep values moderate, so that finite differences stay accurate.
Tensor random_op(const Tensor& a, const Tensor& b, Random& random) {
  const Index rows = a.size(0);
  const Index columns = a.size(1);
  const int axis = static_cast<int>(random.below(2));
  const Index size = 1 + random.below(4);
  const Tensor partner = fit(b, random.below(3) == 0 ? 1 : rows, random.below(3) == 0 ? 1 : columns);
  const RandomScope stream(random.bits());
  const auto as_heads = [](const Tensor& x) { return unsqueeze(unsqueeze(x, 1), 0); };
  switch (random.below(24)) {
    case 0:
      return a + partner;
    case 1:
      return partner - a;
    case 2:
      return a * tanh(partner);
    case 3:
      return a / (1 + partner * partner);
    case 4:
      return a + a;
    case 5:
      return exp(sin(a));
    case 6:
      return log(sqrt(1 + pow(a, 2)));
    case 7:
      return gelu(a) + silu(partner);
    case 8:
      return softmax(a, axis);
    case 9:
      return log_softmax(a, axis);
    case 10:
      return mean(a, axis, true);
    case 11:
      return transpose(a);
    case 12:
      return reshape(a, {columns, rows});
    case 13:
      return broadcast_to(sum(a, 0, true), {size, columns});
    case 14:
      return concat({a, fit(b, size, columns)}, 0);
    case 15:
      return matmul(a, sigmoid(fit(b, columns, size)));
    case 16:
      return linear(cos(a), fit(b, size, columns), select(fit(a, 1, size), 0, 0));
    case 17:
      return layer_norm(a, select(fit(b, 1, columns), 0, 0), {}, 0.5);
    case 18:
      return where(randint(a.shape(), 2), a, partner);
    case 19:
      return gather(a, axis, randint(a.shape().with(axis, size), a.size(axis)));
    case 20:
      return embedding(a, randint({size}, rows));
    case 21:
      return dropout(a, 0.3);
    case 22:
      return split(concat({a, tanh(a)}, 1), 1, {1, 2 * columns - 1})[axis];
    default: {
      const Tensor keys = as_heads(fit(b, size, columns));
      return reshape(attention(as_heads(tanh(a)), keys, keys, {.causal = axis == 0}), a.shape());
    }
  }
}

Tensor random_graph(Tensors values, std::uint64_t seed) {
  Random random(seed);
  const auto pick = [&] { return values[random.below(static_cast<Index>(values.size()))]; };
  for (Index steps = 2 + random.below(14); steps > 0; --steps) {
    const Tensor a = random.below(2) == 0 ? values.back() : pick();
    const Tensor b = pick();
    values.push_back(random_op(a, b, random));
  }
  const Tensor other = pick();
  return concat({reshape(values.back(), {-1}), reshape(other, {-1})}, 0);
}

TEST_CASE("random graphs of ops match finite differences") {
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    CAPTURE(seed);
    const RandomScope stream(seed);
    const Tensors inputs{randn({3, 4}, DType::f64), randn({2, 5}, DType::f64), randn({4, 1}, DType::f64)};
    const GradcheckResult result = gradcheck([&](const Tensors& x) { return random_graph(x, seed); }, inputs);
    CHECK_MESSAGE(result.passed, result.message);
  }
}

}  // namespace
}  // namespace headlight::testing
