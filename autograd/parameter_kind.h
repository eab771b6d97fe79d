#pragma once

#include <headlight/autograd/tensor.h>

namespace headlight {

// How optimizers treat a parameter.
enum class ParameterKind : std::uint8_t {
  by_rank,    // a gain below rank 2, and otherwise it decays; Muon takes those of rank 2 inside a block
  matrix,     // decays, and Muon takes it. Above rank 2 it is a stack of matrices, such as [expert, out, in]
  embedding,  // decays, and Muon leaves it to AdamW
  gain,       // or a bias: no decay, and no Muon
};

ParameterKind parameter_kind(const Tensor& parameter);
void set_parameter_kind(const Tensor& parameter, ParameterKind kind);

}  // namespace headlight
