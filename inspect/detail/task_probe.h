// What a model is scored on when nobody chooses.
#pragma once

#include <headlight/inspect/probes.h>
#include <headlight/inspect/view.h>

namespace headlight::detail {

inline bool reads_any_tokens(const ModelView& model) { return !model.parts().example.tokens.defined(); }

// The standard probe, or the view's example if it has one.
Probe default_probe(const ModelView& model, const ProbeOptions& options);

// Whether the model can read it, has enough distinct tokens, and has room to repeat them.
bool fits_standard_probe(const ModelView& model, const Task& task);

// The standard probe if it fits, and otherwise validation data.
Probe scoring_probe(const ModelView& model, const Task& task);
Index longest_scored_row(const TransformerConfig& config,
                         Index row_length);  // of that, before there is a task

void check_token(const TransformerConfig& config, Token token);

}  // namespace headlight::detail
