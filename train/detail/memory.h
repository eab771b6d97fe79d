// Refuses what cannot fit, before the system kills the process for it.
#pragma once

#include <headlight/train/config.h>
#include <headlight/train/detail/platform.h>

namespace headlight::detail {

// Throws an InputError: "WHAT needs about 3.2 GB of memory, but only 1.0 GB is available; REMEDY".
void require_memory(double bytes, const std::string& what, const std::string& remedy);
void require_memory_for_weights(const TransformerConfig& model, const std::string& name);

double training_bytes(const RunConfig& config, int processes = 1);  // an estimate, for each process
void check_training_memory(const RunConfig& config, int processes = 1);
std::string format_bytes(double bytes);

}  // namespace headlight::detail
