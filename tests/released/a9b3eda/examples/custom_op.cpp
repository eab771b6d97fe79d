// A new op with a hand-written gradient.
#include <headlight/autograd/gradcheck.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/profiler.h>
#include <headlight/autograd/random.h>
#include <headlight/autograd/tape.h>

#include <iostream>

using namespace headlight;

// log(1 + exp(x)), in a form that cannot overflow.
Tensor softplus(const Tensor& x) {
  Op op("softplus", {x});  // the ops below are not recorded one by one
  op.expect(x.dtype() != DType::i32, "floating-point values");
  const Tensor y = relu(x) + log(1 + exp(-abs(x)));
  return op.record(y, [x](Gradients& g) { g.add(0, g.output() * sigmoid(x)); });
}

int main() {
  const GradcheckResult check = gradcheck(
      [](const std::vector<Tensor>& inputs) { return softplus(inputs[0]); }, {randn({3, 5}, DType::f64)});
  std::cout << "The gradient is within " << check.worst_error << " of finite differences, so it is "
            << (check.passed ? "right" : "wrong") << ". The profile lists it like any op:\n";

  const Tensor x = randn({512, 512}).set_requires_grad();
  const Profiler profiler;
  Tape tape;
  tape.backward(mean(softplus(matmul(x, x))));
  std::cout << profiler.table();
  return check.passed ? 0 : 1;
}
