// What training a model will cost.
#pragma once

#include <headlight/models/run_config.h>
#include <headlight/nn/cost.h>

namespace headlight {

// The memory of each process. Layers of your own count as the stock ones, unless `cost` is given.
double training_bytes(const RunConfig& config, int processes = 1);
double training_bytes(const RunConfig& config, const ModelCost& cost, int processes = 1);
void require_training_memory(const RunConfig& config, int processes = 1);  // or throws an InputError

// For any model, where model_cost() has no formula: builds it, and runs one row of the whole context. Only
// the parameters and the FLOPs are its own; the activations are the stock model's, and the rest is 0.
ModelCost measure_model_cost(const TransformerConfig& config);

}  // namespace headlight
