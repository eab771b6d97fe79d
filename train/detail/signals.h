// The old names of what is now public.
#pragma once

#include <headlight/train/signals.h>

namespace headlight::detail {
using headlight::StopSignals;
}  // namespace headlight::detail
