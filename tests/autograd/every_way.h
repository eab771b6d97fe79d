#pragma once

#include <headlight/autograd/ops.h>

#include "evaluate.h"
#include "support/runtime.h"

namespace headlight::testing {

// Holds an op's output and gradients to these, in both precisions, on every SIMD target and with gradients
// that are already there. Their bits must not depend on the number of threads.
inline void check_every_way(const Function& op, const Sample& sample, const Tensors& expected) {
  const Tensors floats = draw(sample, DType::f32);
  const Tensors doubles = draw(sample, DType::f64);
  on_every_target([&] {
    set_threads(1);
    check_agree(evaluate(op, doubles), expected, 1e-11);
    const Tensors alone = evaluate(op, floats);
    check_agree(alone, expected, 2e-5);
    for (const int count : {2, 3}) {
      set_threads(count);
      check_agree(evaluate(op, floats), alone, 0);
    }
    check_agree(evaluate([&](const Tensors& x) { return (op(x) + op(x)) / 2; }, floats), expected, 2e-5);
  });
}

}  // namespace headlight::testing
