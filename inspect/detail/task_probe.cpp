#include <headlight/autograd/ops.h>
#include <headlight/inspect/detail/budget.h>
#include <headlight/inspect/detail/task_probe.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight::detail {
namespace {

constexpr Index least_vocabulary = 16;

// Whether some row begins with tokens that predict nothing, and has targets later.
bool has_prompts(const Task& task) {
  constexpr Index rows = 8;
  if (task.info().validation_rows == 0) return false;
  const Batch batch = task.validation(rows);
  for (Index row = 0; row < batch.tokens.size(0); ++row) {
    Index first = 0;
    while (first + 1 < batch.tokens.size(1) && batch.padding.defined() && batch.padding.at({row, first}) == 0)
      ++first;
    if (batch.targets.at({row, first}) == ignored_target && count_targets(select(batch.targets, 0, row)) > 0)
      return true;
  }
  return false;
}

}  // namespace

Probe default_probe(const ModelView& model, const ProbeOptions& options) {
  if (reads_any_tokens(model)) return repeat_probe(model.config(), options);
  return {"the model's example", {model.parts().example}};
}

bool fits_standard_probe(const ModelView& model, const Task& task) {
  return reads_any_tokens(model) && model.config().vocab >= least_vocabulary &&
         !repeat_probe(model.config(), {.bos = task.info().bos, .sequences = 1}).batches.empty() &&
         !has_prompts(task);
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

Probe scoring_sample(const ModelView& model, const std::vector<Batch>& validation) {
  constexpr Index longest = 1024;  // since the cost grows with the square
  const bool can_cut = reads_any_tokens(model);
  Probe sample{validation_name, {}};
  Index room = is_large(model) ? longest : scoring_tokens;
  for (Batch batch : validation) {
    if (room <= 0) break;
    if (can_cut && batch.extras.empty() && batch.tokens.size(1) > longest) {
      const auto cut = [](const Tensor& x) { return x.defined() ? contiguous(slice(x, 1, 0, longest)) : x; };
      batch = {.tokens = cut(batch.tokens), .padding = cut(batch.padding)};
    }
    const Index rows = std::max<Index>(room / batch.tokens.size(1), 1);
    sample.batches.push_back(batch.rows(0, std::min(rows, batch.tokens.size(0))));
    room -= sample.batches.back().tokens.count();
  }
  return sample;
}

void check_token(const TransformerConfig& config, Token token) {
  if (token < 0 || token >= config.vocab) {
    throw InputError(
        fmt::format("token {} is outside the vocabulary, whose ids are 0 to {}", token, config.vocab - 1));
  }
}

}  // namespace headlight::detail
