#pragma once

#include <headlight/train/run.h>

namespace headlight::detail {

// The run's metrics on validation rows, and "val_objective" if it has an objective of its own.
std::map<std::string, double> measure_metrics(const RunOptions& options, const TrainingStep& step,
                                              const std::vector<Batch>& batches, Index at_step);

}  // namespace headlight::detail
