// How a model is analysed, given its task and its run. A run's own report, write_model_report() and the
// command all begin here:
//
//   const LoadedModel model = load_model("runs/toy");
//   analyze({model.module(), model.config()}, analysis_options(model, task_if_any(model)));
#pragma once

#include <headlight/inspect/analysis.h>
#include <headlight/models/model_file.h>

namespace headlight {

// As training_task(), but a model without a task gives none, and one whose data cannot be had a warning too.
std::optional<Task> task_if_any(const LoadedModel& model, const std::optional<Task>& own = std::nullopt);

// Fills in what `chosen` leaves open: BOS, about `sample` tokens of validation data, the task's parses, and
// validation data to score on where the standard probe does not fit.
AnalysisOptions analysis_options(const ModelView& model, const std::optional<Task>& task,
                                 AnalysisOptions chosen = {}, Index sample = 4096);

// The same, and the history of the model's run up to its step, unless heads are to be ablated.
AnalysisOptions analysis_options(const LoadedModel& model, const std::optional<Task>& task,
                                 AnalysisOptions chosen = {}, Index sample = 4096);

}  // namespace headlight
