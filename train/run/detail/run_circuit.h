#pragma once

#include <headlight/inspect/edges.h>

#include <filesystem>

namespace headlight::detail {

// At the run's checkpoints before `step`.
std::vector<CircuitStep> circuit_before(Index step, const EdgeCircuit& circuit,
                                        const std::filesystem::path& run_folder, const PromptPairs& pairs,
                                        const PairMetric& metric);

// For a report, on a few validation rows. Absent if it costs much, if the model's edges cannot be traced, or
// if it has learnt nothing that they could explain. The folder may be empty.
std::optional<EdgeCircuit> unasked_circuit(const ModelView& model, const Task& task,
                                           const std::filesystem::path& run_folder, Index step);

}  // namespace headlight::detail
