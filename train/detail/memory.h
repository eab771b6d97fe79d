// The old names of what is now public.
#pragma once

#include <headlight/models/memory.h>

namespace headlight::detail {
using headlight::require_memory;
}  // namespace headlight::detail
