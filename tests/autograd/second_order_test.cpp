// grad(), plain and recorded, through every row of the op table.
#include <headlight/autograd/detail/feed_forward.h>
#include <headlight/autograd/grad.h>
#include <headlight/autograd/ops.h>

#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "evaluate.h"
#include "support/checks.h"
#include "support/runtime.h"

namespace headlight::testing {
namespace {

// Every op of the library has a second derivative, so a row that throws is a failure, which names it.
void for_each_small_sample(const std::function<void(const Function&, const Tensors&)>& check) {
  for (const OpCase& row : op_table()) {
    for (const Sample& sample : row.samples) {
      std::string name = row.name;
      Index elements = 0;
      for (const Input& input : sample) {
        name += " " + to_string(input.shape);
        elements += input.shape.count();
      }
      if (elements >= 2000 && &sample != &row.samples.front()) continue;
      INFO(name);
      const Tensors inputs = draw(sample, DType::f64);
      if (row.op(inputs).dtype() != DType::i32) CHECK_NOTHROW(check(row.op, inputs));
    }
  }
}

// An op makes contiguous copies of such inputs, which a recorded gradient must not use.
Tensor strided_copy(const Tensor& x) { return select(stack({x, x}, -1), -1, 1); }

void check_second_order(const Function& op, const Tensors& inputs) {
  const GradcheckResult result = gradgradcheck(op, inputs, {.max_elements = 16});
  CHECK_MESSAGE(result.passed, result.message);
}

// What grad() gives, for all the inputs and for each alone, against what backward then gives on that tape.
void check_against_backward(const Function& op, const Tensors& inputs) {
  const Tensors expected = evaluate(op, inputs);
  Tensors all;
  Tensors leaves;
  Tensors gradients;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    all.push_back(clone(inputs[i]));
    if (!expected[i + 1].defined()) continue;
    leaves.push_back(all.back().set_requires_grad());
    gradients.push_back(expected[i + 1]);
  }
  Tape tape;
  const Tensor output = op(all);
  const Tensor upstream = upstream_for(output);
  for (const bool record : {false, true}) {
    CAPTURE(record);
    const GradOptions options{.upstream = upstream, .record = record};
    check_agree(grad(output, leaves, options), gradients, 1e-11);
    for (std::size_t i = 0; i < leaves.size(); ++i)
      check_agree(grad(output, {leaves[i]}, options), {gradients[i]}, 1e-11);
  }
  tape.backward(output, upstream);
  for (std::size_t i = 0; i < leaves.size(); ++i) CHECK(same_bits(leaves[i].grad(), gradients[i]));
}

TEST_CASE("every op gives grad what it gives backward, and backward the same bits after that") {
  for_each_small_sample(check_against_backward);
}

TEST_CASE("every op's second derivative matches finite differences") {
  for_each_small_sample([](const Function& op, const Tensors& inputs) {
    check_second_order(op, inputs);
    Tensors strided;
    for (const Tensor& input : inputs) strided.push_back(strided_copy(input));
    check_second_order(op, strided);
  });
}

TEST_CASE("the fused feed-forward has a second derivative, and survives grad") {
  using kernels::Unary;
  const Tensors inputs = draw({{2, 3, 5}, {7, 5}, {7}, {4, 7}, {4}}, DType::f64);
  for (const Unary activation : {Unary::relu, Unary::gelu, Unary::gelu_tanh, Unary::silu}) {
    const Function op = [=](const Tensors& x) {
      return detail::feed_forward(x[0], x[1], x[2], activation, x[3], x[4]);
    };
    check_against_backward(op, inputs);
    check_second_order(op, inputs);
  }
}

TEST_CASE("second derivatives stay finite where values are masked, or at 0") {
  const auto curvature = [](const std::function<Tensor(const Tensor&)>& function, Tensor x) {
    x.set_requires_grad();
    const Tape tape;
    const Tensor y = function(x);
    return hessian_vector_product(y, {x}, {upstream_for(x)}, {.upstream = upstream_for(y)})[0];
  };
  const Tensor masked = tensor({2, 3}, {1, -HUGE_VAL, 2, -HUGE_VAL, -HUGE_VAL, -HUGE_VAL});
  const Tensor targets = tensor({2}, {0, ignored_target}, DType::i32);
  for (const Tensor& result :
       {curvature([](const Tensor& x) { return softmax(x); }, clone(masked)),
        curvature([&](const Tensor& x) { return cross_entropy(x, targets); }, clone(masked))}) {
    CHECK(std::abs(result.at({0, 0})) > 0);
    CHECK(result.at({0, 1}) == 0);
    CHECK(sum(abs(select(result, 0, 1))).item() == 0);
  }
  for (const double exponent : {0, 1, 3})
    CHECK(curvature([=](const Tensor& x) { return pow(x, exponent); }, zeros({})).item() == 0);
}

}  // namespace
}  // namespace headlight::testing
