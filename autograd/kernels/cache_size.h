#pragma once

#include <headlight/autograd/shape.h>

namespace headlight::kernels {

// Of one core. Kernels derive their blocks from it, but never the order of a sum. Tests may change it.
Index& l2_bytes();

}  // namespace headlight::kernels
