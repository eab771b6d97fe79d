// The smallest autograd program.
#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>

#include <iostream>

using namespace headlight;

int main() {
  const Tensor x = tensor({3}, {1, 2, 3}).set_requires_grad();

  Tape tape;  // records the ops that follow
  const Tensor loss = sum(x * x);
  tape.backward(loss);

  std::cout << "The gradient of sum(x * x) is 2x:\n" << x.grad() << '\n';
  return max(abs(x.grad() - 2 * x)).item() == 0 ? 0 : 1;
}
