// The sequences that patterns are shown on. They are short, so that each token can be labelled.
#pragma once

#include <headlight/report/report.h>

namespace headlight::detail {

// These two have no snapshots yet, and no tokens if the model or the task has no such sequence.
PatternHistory repeat_sample(const TransformerConfig& config, ProbeOptions options);
PatternHistory validation_sample(const TransformerConfig& config, const Task& task);

// The user's sequence, the one recorded in training and the repeated tokens, as far as there are such. Each
// has a snapshot of the model at `step`. The first goes by `tokens_name`.
std::vector<PatternHistory> samples_for(const ModelView& model, const ReportOptions& options, Index step,
                                        const std::string& tokens_name);

// The square root spends the byte's precision on small weights, which are most of them. NaN becomes 0.
std::uint8_t level_of(float weight);

}  // namespace headlight::detail
