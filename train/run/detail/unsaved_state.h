#pragma once

#include <headlight/train/run/detail/start.h>

namespace headlight::detail {

// Warns of what a user's layers hold that the run would not train or save. It tries one batch on a copy of
// the model.
void warn_of_unsaved_state(const Start& start, const StepParts& parts);

}  // namespace headlight::detail
