// A run's validation rows, kept in its folder for when its task cannot be made again.
#pragma once

#include <headlight/models/model_file.h>

namespace headlight::detail {

void write_validation_rows(const std::filesystem::path& file, const Task& task);

// A task with those rows and none to train on. Empty if the model's run kept none of the model's task.
std::optional<Task> stored_task(const LoadedModel& model);

}  // namespace headlight::detail
