// The ways in which matmul folds, cuts and lays out a batch of products.
#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>

#include "every_way.h"

namespace headlight::testing {
namespace {

using Viewer = std::function<Tensor(const Tensor&)>;

Tensor as_stored(const Tensor& x) { return x; }
Tensor as_columns(const Tensor& x) { return transpose(x); }
Tensor as_heads(const Tensor& x) { return transpose(x, 1, 2); }
Tensor as_keys(const Tensor& x) { return transpose(as_heads(x)); }

// The oracle has no matrix product in it.
void check_matmul(const Sample& sample, const Viewer& left = as_stored, const Viewer& right = as_stored) {
  INFO(sample[0].shape << " and " << sample[1].shape);
  const Function elementwise = [&](const Tensors& x) {
    return sum(unsqueeze(left(x[0]), -1) * unsqueeze(right(x[1]), -3), -2);
  };
  check_every_way([&](const Tensors& x) { return matmul(left(x[0]), right(x[1])); }, sample,
                  evaluate(elementwise, draw(sample, DType::f64)));
}

TEST_CASE("matmul of batches is right for every height and width of its tiles") {
  for (const Index rows : {1, 2, 3, 5, 6, 11}) {
    for (const Index columns : {1, 7, 8, 16, 23, 32, 48, 64, 67}) {
      check_matmul({{2, rows, 5}, {2, 5, columns}});
      check_matmul({{2, 5, rows}, {2, columns, 5}}, as_columns, as_columns);
    }
  }
}

TEST_CASE("matmul of batches is right across blocks and threads") {
  check_matmul({{2, 13, 263}, {2, 263, 131}});
  check_matmul({{2, 263, 37}, {2, 131, 263}}, as_columns, as_columns);
  check_matmul({{67, 19, 17}, {67, 17, 33}});
  check_matmul({{301, 1, 16}, {301, 16, 65}});
}

TEST_CASE("matmul sums its gradients over the batches that an input is broadcast to") {
  check_matmul({{5, 3, 13, 7}, {7, 19}});
  check_matmul({{5, 3, 1, 7}, {7, 19}});
  check_matmul({{5, 3, 13, 7}, {3, 7, 19}});
  check_matmul({{5, 1, 13, 7}, {1, 3, 7, 19}});
  check_matmul({{5, 7, 13}, {19, 7}}, as_columns, as_columns);
  check_matmul({{13, 7}, {5, 7, 1}});
  check_matmul({{67, 41}, {9, 41, 37}});
  check_matmul({{0, 13, 7}, {7, 19}});
  check_matmul({{5, 13, 7}, {7, 19}}, as_stored, [](const Tensor& x) { return broadcast_to(x, {5, 7, 19}); });
  check_matmul({{5, 13, 7}, {7, 19}}, [](const Tensor& x) { return slice(x, 1, 12, 13); });
  check_matmul({{5, 13, 7}, {7, 19}}, [](const Tensor& x) { return slice(x, 1, 2, 13); });
}

TEST_CASE("matmul reads heads in place, and lays out their gradients as they are") {
  const Sample sample = {{2, 13, 3, 17}, {2, 19, 3, 17}};
  check_matmul(sample, as_heads, as_keys);
  check_matmul({{2, 1, 3, 17}, {2, 19, 1, 17}}, as_heads, as_keys);

  Tensors stored = draw(sample, DType::f32);
  int gradients_seen = 0;
  const auto watched = [&](const Tensor& view) {
    return Op("watched", {view}).record(view, [&gradients_seen](Gradients& g) {
      CHECK(g.output().strides() == g.input(0).strides());
      ++gradients_seen;
      g.add(0, g.output());
    });
  };
  Tape tape;
  tape.backward(sum(matmul(watched(as_heads(stored[0].set_requires_grad())),
                           watched(as_keys(stored[1].set_requires_grad())))));
  CHECK(gradients_seen == 2);
}

TEST_CASE("matmul stays in f32 under bf16 precision") {
  if (!bf16_available()) MESSAGE("this CPU has no bf16 products that it could use");
  const Function product = [](const Tensors& x) { return matmul(x[0], x[1]); };
  const Tensors inputs = draw({{3, 67, 71}, {71, 131}}, DType::f32);
  const Tensors exact = evaluate(product, inputs);
  const PrecisionScope precision(Precision::bf16);
  check_agree(evaluate(product, inputs), exact, 0);
}

}  // namespace
}  // namespace headlight::testing
