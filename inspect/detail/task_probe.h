// What a model is scored on when nobody chooses.
#pragma once

#include <headlight/inspect/probes.h>
#include <headlight/inspect/view.h>

namespace headlight::detail {

constexpr const char* validation_name = "validation data";
constexpr Index scoring_tokens = 2048;  // of that, where it stands in for the standard probe
constexpr Index enough_targets = 256;   // to search for rules on half, and test them on the rest

inline bool reads_any_tokens(const ModelView& model) { return !model.parts().example.tokens.defined(); }

// The standard probe, or the view's example if it has one.
Probe default_probe(const ModelView& model, const ProbeOptions& options);

// Whether the model can read it, has enough distinct tokens, and has room to repeat them; and whether it was
// trained on running text, and not on answers to prompts, which the probe is nothing like.
bool fits_standard_probe(const ModelView& model, const Task& task);

// The standard probe if it fits, and otherwise validation data.
Probe scoring_probe(const ModelView& model, const Task& task);
Index longest_scored_row(const TransformerConfig& config,
                         Index row_length);  // of that, before there is a task

// As much of the validation data as is worth scoring beside another input.
Probe scoring_sample(const ModelView& model, const std::vector<Batch>& validation);

void check_token(const TransformerConfig& config, Token token);

}  // namespace headlight::detail
