// The old names of what is now public.
#pragma once

#include <headlight/data/typed_text.h>

namespace headlight::detail {
using headlight::fold_case;
}  // namespace headlight::detail
