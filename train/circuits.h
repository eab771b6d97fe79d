// Circuits of edges in a model that was loaded, and in the checkpoints of its run:
//
//   const PromptPairs pairs = validation_pairs(training_task(model));
//   const PairMetric loss = pair_metric(pairs);
//   EdgeCircuit circuit = find_edge_circuit({model.module(), model.config()}, pairs, loss);
//   circuit.training = circuit_over_training(circuit, model, pairs, loss);
#pragma once

#include <headlight/inspect/analysis.h>
#include <headlight/inspect/edges.h>
#include <headlight/models/model_file.h>

namespace headlight {

// With the model's tokenizer and its way to frame an example. `bos` puts its BOS before every prompt.
PromptPairs read_pairs(const std::filesystem::path& file, const LoadedModel& model, bool bos = false,
                       const std::string& encoding = "");

// Throws an InputError unless the model lies in a run's folder, with a checkpoint from an earlier step.
void require_earlier_checkpoints(const LoadedModel& model);

// The circuit at each checkpoint that the run has kept, up to the model's own step. One that cannot be read
// is left out, with a warning.
std::vector<CircuitStep> circuit_over_training(const EdgeCircuit& circuit, const LoadedModel& model,
                                               const PromptPairs& pairs, const PairMetric& metric);

// The labels to show beside a circuit's heads, and what else `chosen` asks for, such as their rules on a few
// of the clean prompts.
Analysis analyze_circuit_heads(const LoadedModel& model, const std::optional<Task>& task,
                               const PromptPairs& pairs, AnalysisOptions chosen = {});

}  // namespace headlight
