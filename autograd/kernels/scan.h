#pragma once

#include <headlight/autograd/kernels/view.h>

namespace headlight::kernels {

// h = factor * h + term, step by step along an axis. Both views have the output's shape, and any strides.
struct Scan {
  View factors;
  View terms;
  double start;  // h before the first step
  int axis;
  bool reversed;
  bool only_adds;  // every factor is 1, so that no step need wait for a product
};

void scan(const Scan& problem, const View& out);

}  // namespace headlight::kernels
