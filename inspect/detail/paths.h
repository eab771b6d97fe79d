// The direct path from one head's output to a later head's input.
#pragma once

#include <headlight/inspect/detail/sites.h>
#include <headlight/inspect/patching.h>

namespace headlight::detail {

// What a head writes to the residual stream, from its layer's z: [batch, position, d_model].
Tensor head_output(const ModelView& model, Head head, const Tensor& z);

// Runs one layer on `residual`, except that one input of its heads sees residual + change. Returns its
// pattern or its z.
Tensor run_with_changed_input(const ModelView& model, const Batch& batch, Index layer, const Tensor& residual,
                              const Tensor& change, HeadInput input, Point AttentionSite::*output);

}  // namespace headlight::detail
