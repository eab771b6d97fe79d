// The loss of a part of a batch.
#pragma once

#include <headlight/train/step_parts.h>

namespace headlight::detail {

Index objective_count(const StepParts& parts, const Batch& rows);

// What these rows add to the mean loss of a batch whose objective_count is `whole_count`.
Tensor part_of_objective(const StepParts& parts, const Batch& rows, Index whole_count,
                         const StepContext& context);

// The objective's mean over the batches, in evaluation mode.
double measure_objective(const StepParts& parts, const std::vector<Batch>& batches,
                         const StepContext& context);

// As in "an optimizer and an objective". Empty for the standard step.
std::string own_parts_in_words(const StepParts& parts);
bool has_own_optimizer(const std::string& parts_in_words);

}  // namespace headlight::detail
