// Refuses what cannot fit, before the system kills the process for it.
#pragma once

#include <headlight/models/detail/platform.h>
#include <headlight/nn/cost.h>

namespace headlight::detail {

// Throws an InputError: "WHAT needs about 3.2 GB of memory, but only 1.0 GB is available; REMEDY".
void require_memory(double bytes, const std::string& what, const std::string& remedy);
void require_memory_for_weights(const TransformerConfig& model, const std::string& name);

ModelCost standard_cost(TransformerConfig model);  // as if every layer were the standard one
std::string format_bytes(double bytes);

}  // namespace headlight::detail
