#pragma once

#include <headlight/train/run/detail/start.h>

namespace headlight::detail {

// Tries a few rows on copies of the model, and warns of what would otherwise go wrong in silence: state that
// isn't trained or saved, a loss that depends on how the batch is cut, and settings that reach nothing.
void try_before_training(const Start& start, const StepParts& parts);

}  // namespace headlight::detail
