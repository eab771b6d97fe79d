// What training needs of the memory.
#pragma once

#include <headlight/models/detail/memory.h>
#include <headlight/models/run_config.h>

namespace headlight::detail {

double training_bytes(const RunConfig& config, int processes = 1);  // an estimate, for each process
void check_training_memory(const RunConfig& config, int processes = 1);

}  // namespace headlight::detail
