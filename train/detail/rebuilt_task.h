// Tasks with their training rows, made from a run's settings.
#pragma once

#include <headlight/models/model_file.h>

namespace headlight::detail {

// As make_task(), in the tokens of a model that goes on training: its tokenizer, markers and layout.
Task task_in_tokens_of(const RunConfig& config, const LoadedModel& model);

// The task that a model was trained on. It is an InputError if that was a program's own, or if its data is
// gone or has changed.
Task rebuilt_task(const LoadedModel& model);

// Refuses a model whose task was a program's own, and only shares its name with a built-in one.
void check_task_is_built_in(const LoadedModel& model);

}  // namespace headlight::detail
