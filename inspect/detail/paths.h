// The direct path from one head's output to a later head's input.
#pragma once

#include <headlight/inspect/patching.h>

namespace headlight::detail {

// What a head writes to the residual stream, from its layer's z: [batch, position, d_model].
Tensor head_output(const Transformer& model, Head head, const Tensor& z);

// Runs one block on `residual`, except that one input of its heads sees residual + change. Returns the value
// of the attention hook `output`, such as "pattern".
Tensor run_with_changed_input(const Transformer& model, Index layer, const Tensor& residual,
                              const Tensor& change, HeadInput input, std::string_view output);

}  // namespace headlight::detail
