#pragma once

#include <headlight/autograd/random.h>

namespace headlight::detail {

// A stream of its own for one random tensor, drawn from the current RandomScope.
Random next_stream();
Index first_random_row();

}  // namespace headlight::detail
