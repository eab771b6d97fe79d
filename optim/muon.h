#pragma once

#include <headlight/optim/adam.h>

namespace headlight {

struct MuonOptions {
  double lr = 0.02;
  double momentum = 0.95;  // Nesterov
  double weight_decay = 0;
  int iterations = 5;  // of Newton-Schulz
};

// Muon (Jordan et al. 2024) for the blocks' matrices, which it moves along their orthogonalised momentum,
// and AdamW for the rest: embeddings, the output matrix, gains and biases.
class Muon : public AdamW {
 public:
  Muon(const std::vector<Tensor>& matrices, const MuonOptions& options,
       const std::vector<ParameterGroup>& rest, const AdamOptions& rest_options);

 private:
  void update(std::span<Slot* const> slots, double lr_factor, double gradient_scale) override;
  MuonOptions options_;
};

}  // namespace headlight
