// Sorting along an axis. Equal elements keep their order, and NaN is above every number.
#pragma once

#include <headlight/autograd/tensor.h>

namespace headlight {

// auto [values, indices] = topk(x, 2). The gradient of the values goes to the places that they came from.
struct Sorted {
  Tensor values;
  Tensor indices;  // i32
};

Sorted topk(const Tensor& x, Index k, int axis = -1, bool largest = true);  // the most extreme first
Sorted sort(const Tensor& x, int axis = -1, bool descending = false);
Tensor argsort(const Tensor& x, int axis = -1, bool descending = false);

}  // namespace headlight
