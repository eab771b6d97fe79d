#pragma once

#include <headlight/autograd/tape.h>

namespace headlight::detail {

// The backward function of an op whose output is gather(input 0, axis, picks). The picks have the output's
// shape.
void scatter_gradient(Gradients& g, int axis, const Tensor& picks);

}  // namespace headlight::detail
