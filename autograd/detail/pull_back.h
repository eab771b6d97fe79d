// The backward pass behind grad(). It keeps its gradients to itself, and frees no node.
#pragma once

#include <headlight/autograd/detail/recording.h>

#include <vector>

namespace headlight::detail {

struct PullBackOptions {
  bool recorded = false;       // whether the pass is appended to the tape, which must be the current one
  std::size_t first_node = 0;  // earlier nodes do not run
};

// One gradient for each input: undefined if the input is, or if the output does not depend on it. They may be
// views, and may share memory with each other and with `upstream`.
std::vector<Tensor> pull_back(TapeState& tape, const Tensor& output, const Tensor& upstream,
                              const std::vector<Tensor>& inputs, const PullBackOptions& options);

}  // namespace headlight::detail
