// The built-in task that a run's settings name.
#pragma once

#include <headlight/models/model_file.h>

namespace headlight {

// A task from a file uses `tokenizer` if one is given, and else the one that the settings name. `eos` is that
// of the model that will be trained, as in FileOptions.
Task make_task(const RunConfig& config, const std::optional<Tokenizer>& tokenizer = std::nullopt,
               const std::vector<Token>& eos = {});

// The task that a model was trained on. Of a file of examples or a program's own task, it has only the
// validation rows that the run kept. It is an InputError if no run trained the model, or if the run kept no
// rows and its task cannot be made again.
Task training_task(const LoadedModel& model);

// A program's own task takes the place of that. It must fit the model, and gets a warning if it is another.
Task training_task(const LoadedModel& model, const std::optional<Task>& own);

void send_task_notes(const TaskInfo& task, bool quiet = false);  // to the host; its warnings even if quiet

}  // namespace headlight
