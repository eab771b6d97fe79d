// The tensors of a family's weight file, and where each lies in a Transformer.
#pragma once

#include <headlight/autograd/tensor.h>
#include <headlight/models/hub/detail/family.h>

namespace headlight::detail {

struct HubWeight {
  std::string ours;
  std::string theirs;
  Stored stored;
  Shape shape;  // in the file
};

// The token embedding comes first. Nothing is allocated for the tensors.
std::vector<HubWeight> hub_weights(const Family& family, const TransformerConfig& config);

// A view of our parameter that has their tensor's elements in their order. It has their shape too, unless
// strides cannot express that.
Tensor stored_view(const Tensor& parameter, Stored stored, const TransformerConfig& config);

}  // namespace headlight::detail
