#include <headlight/train/circuits.h>

#include <headlight/autograd/host.h>
#include <headlight/models/detail/run_folder.h>
#include <headlight/train/analysis_options.h>
#include <headlight/train/run/detail/run_circuit.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight {

PromptPairs read_pairs(const std::filesystem::path& file, const LoadedModel& model, bool bos,
                       const std::string& encoding) {
  if (bos && !model.bos)
    throw InputError(fmt::format("this model has no BOS; leave out {}", spelled("bos")), "bos");
  if (!model.tokenizer && !model.tokenizer_error.empty())
    send_warning("the pairs must be token ids, since the tokenizer cannot be read: " + model.tokenizer_error);
  return read_pairs(file, {model.tokenizer, bos ? model.bos : std::nullopt, model.examples, encoding});
}

void require_earlier_checkpoints(const LoadedModel& model) {
  if (model.run_folder.empty()) {
    throw InputError(fmt::format("{} needs a run's checkpoints; give the run's folder as the model",
                                 spelled("over_training")),
                     "over_training");
  }
  const auto is_earlier = [&](const detail::CheckpointFile& file) { return file.step < model.step; };
  if (std::ranges::none_of(detail::RunFolder{model.run_folder}.checkpoints(), is_earlier)) {
    throw InputError(fmt::format("the run has no checkpoint from before step {}; leave out {}", model.step,
                                 spelled("over_training")),
                     "over_training");
  }
}

std::vector<CircuitStep> circuit_over_training(const EdgeCircuit& circuit, const LoadedModel& model,
                                               const PromptPairs& pairs, const PairMetric& metric) {
  require_earlier_checkpoints(model);
  return detail::circuit_steps(circuit, model.run_folder, model.step, {model.module(), model.config()}, pairs,
                               metric);
}

Analysis analyze_circuit_heads(const LoadedModel& model, const std::optional<Task>& task,
                               const PromptPairs& pairs, AnalysisOptions chosen) {
  const ModelView view(model.module(), model.config());
  if (!chosen.parts) chosen.parts = AnalysisParts{};
  if (!task) {
    constexpr std::size_t most_rows = 32;
    PromptPairs few{.name = pairs.name};
    const std::size_t count = std::min(most_rows, pairs.rows.size());
    for (std::size_t i = 0; i < count; ++i) few.rows.push_back(pairs.rows[i * pairs.rows.size() / count]);
    chosen.validation = clean_prompts(view, few).batches;
  }
  return analyze(view, analysis_options(model, task, std::move(chosen)));
}

}  // namespace headlight
