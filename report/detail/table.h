// The old names of what is now public.
#pragma once

#include <headlight/report/detail/text_marks.h>

namespace headlight::detail {
using headlight::Cell;
using headlight::columns_of;
using headlight::Style;
using headlight::styled;
using headlight::Table;
}  // namespace headlight::detail
