// Runs a function forward and backward, so that two ways of computing it can be compared.
#pragma once

#include "op_table.h"

namespace headlight::testing {

// Random values that f32 holds exactly. No two reals are closer than 2^-19, within an input or across them,
// and none is that close to an integer, so a finite difference never steps over a kink.
Tensors draw(const Sample& sample, DType dtype);

Tensor upstream_for(const Tensor& output);  // seeded by nothing but the shape

// The output, then each input's gradient: undefined where there is none. `arrange` may change the layout of
// the inputs and of the upstream gradient.
Tensors evaluate(const Function& function, const Tensors& inputs,
                 const std::function<Tensor(const Tensor&)>& arrange = {});

// Differences count against the largest expected magnitude, or 1 if that is less. 0 demands the same bits.
void check_agree(const Tensors& actual, const Tensors& expected, double tolerance);

}  // namespace headlight::testing
