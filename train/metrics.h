#pragma once

#include <headlight/train/run.h>

namespace headlight {

// The means over these rows of the options' metrics and, as "val_objective", of their objective if they have
// one. It runs in evaluation mode and on this process alone.
std::map<std::string, double> measure_metrics(const RunOptions& options, const std::vector<Batch>& batches,
                                              const StepContext& context);

}  // namespace headlight
