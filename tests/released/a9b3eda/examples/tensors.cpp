// Tensors, broadcasting, views and errors.
#include <headlight/autograd/ops.h>

#include <iostream>

using namespace headlight;

int main() {
  const Tensor x = tensor({2, 3}, {1, 2, 3, 4, 5, 6});
  const Tensor centred = x - mean(x, -1, true);  // [2, 3] - [2, 1]
  std::cout << "Each row less its mean:\n" << centred << '\n';
  std::cout << "The rows' dot products:\n" << matmul(x, transpose(x)) << '\n';

  Tensor column = select(x, 1, 0);  // a view, which shares x's memory
  column.fill(0);
  std::cout << "A write through a view changes x:\n" << x << '\n';

  try {
    matmul(x, x);
  } catch (const InputError& error) {
    std::cout << "A mistake names the op and the shapes:\n" << error.what() << '\n';
  }
  return sum(x).item() == 16 ? 0 : 1;
}
