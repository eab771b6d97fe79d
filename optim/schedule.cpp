#include <headlight/optim/schedule.h>

#include <headlight/autograd/error.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace headlight {

double Schedule::factor(Index step) const {
  if (decay != Decay::none && decay_end <= 0) {
    throw InputError("a schedule that decays needs decay_end: set it to the number of steps");
  }
  if (step < warmup_steps) return static_cast<double>(step + 1) / static_cast<double>(warmup_steps);
  const Index start = std::max(decay_start, warmup_steps);
  if (decay == Decay::none || step < start) return 1;
  if (step >= decay_end) return final_factor;

  const double progress = static_cast<double>(step - start) / static_cast<double>(decay_end - start);
  const double remaining =
      decay == Decay::linear ? 1 - progress : (1 + std::cos(std::numbers::pi * progress)) / 2;
  return final_factor + (1 - final_factor) * remaining;
}

}  // namespace headlight
