#include <headlight/inspect/detail/task_probe.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight::detail {
namespace {

constexpr Index least_vocabulary = 16;
constexpr Index scoring_tokens = 2048;

}  // namespace

Probe default_probe(const ModelView& model, const ProbeOptions& options) {
  if (reads_any_tokens(model)) return repeat_probe(model.config(), options);
  return {"the model's example", {model.parts().example}};
}

bool fits_standard_probe(const ModelView& model, const Task& task) {
  return reads_any_tokens(model) && model.config().vocab >= least_vocabulary &&
         !repeat_probe(model.config(), {.bos = task.info().bos, .sequences = 1}).batches.empty();
}

Probe scoring_probe(const ModelView& model, const Task& task) {
  return fits_standard_probe(model, task) ? repeat_probe(model.config(), {.bos = task.info().bos})
                                          : validation_probe(task, scoring_tokens);
}

Index longest_scored_row(const TransformerConfig& config, Index row_length) {
  constexpr Index longest_repeat = 101;
  const bool has_few_tokens = config.vocab > 0 && config.vocab < least_vocabulary;
  return has_few_tokens ? row_length : std::min(config.context, longest_repeat);
}

void check_token(const TransformerConfig& config, Token token) {
  if (token < 0 || token >= config.vocab) {
    throw InputError(
        fmt::format("token {} is outside the vocabulary, whose ids are 0 to {}", token, config.vocab - 1));
  }
}

}  // namespace headlight::detail
