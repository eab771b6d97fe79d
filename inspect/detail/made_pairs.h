// Pairs for patching an input that did not come as pairs.
#pragma once

#include <headlight/inspect/analysis.h>

namespace headlight::detail {

// A batch with its corrupted tokens, as pairs that are judged on its targets. Rows without any are left out.
PromptPairs batch_pairs(const Batch& clean, const Tensor& corrupted);

// The batch, judged only on this token after each sequence, or without one on the model's likeliest.
Batch with_answer(const ModelView& model, Batch batch, std::optional<Token> answer);

// The standard probe, with the repeats that its corrupted twin hides.
PromptPairs standard_pairs(const ModelView& model, const ProbeOptions& options);

}  // namespace headlight::detail
