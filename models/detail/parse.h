// The old names of what is now public.
#pragma once

#include <headlight/data/typed_text.h>

namespace headlight::detail {
using headlight::parse_number;
}  // namespace headlight::detail
