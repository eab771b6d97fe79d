// What a model's weights need of the memory.
#pragma once

#include <headlight/nn/cost.h>

namespace headlight::detail {

void require_memory_for_weights(const TransformerConfig& model, const std::string& name);

ModelCost standard_cost(TransformerConfig model);  // as if every layer were the standard one

}  // namespace headlight::detail
