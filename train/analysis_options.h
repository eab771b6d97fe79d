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

constexpr Index usual_sample = 4096;

// How many tokens of validation data to run: `usual`, or as many more as the model affords if those would
// hold too few targets to test a head on, as long inputs with short answers do.
Index sample_tokens(const ModelView& model, const Task& task, Index usual = usual_sample);

// Fills in what `chosen` leaves open: BOS, about `sample` tokens of validation data, the task's parses, and
// validation data to score on where the standard probe does not fit the model or suit its task.
AnalysisOptions analysis_options(const ModelView& model, const std::optional<Task>& task,
                                 AnalysisOptions chosen = {}, std::optional<Index> sample = std::nullopt);

// The same, and the history of the model's run up to its step, unless heads are to be ablated.
AnalysisOptions analysis_options(const LoadedModel& model, const std::optional<Task>& task,
                                 AnalysisOptions chosen = {}, std::optional<Index> sample = std::nullopt);

}  // namespace headlight
