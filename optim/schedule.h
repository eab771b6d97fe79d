#pragma once

#include <headlight/autograd/shape.h>

namespace headlight {

enum class Decay { none, cosine, linear };

// A factor on the learning rate: a linear warm-up to 1, a plateau, then a decay.
struct Schedule {
  Index warmup_steps = 0;
  Decay decay = Decay::none;
  Index decay_start = 0;  // the decay begins here or at the end of the warm-up, whichever is later
  Index decay_end = 0;    // from this step on, the factor is final_factor
  double final_factor = 0;

  double factor(Index step) const;  // steps count from 0
};

}  // namespace headlight
