// Whether corrupting the prompts changes the metric, which every patch and every edge is measured by.
#pragma once

#include <headlight/inspect/detail/pair_batch.h>

namespace headlight::detail {

// A sentence, unless the model does clearly better on the clean prompts, given how the rows' gaps vary.
std::string_view doubt_on_gap(const PairValues& values);

// Throws an InputError if there is no gap, and warns of single rows without one. Both name a line, show its
// tokens and give the remedy. `values` are of `rows`, in that order.
void require_gap(const PromptPairs& pairs, PairRows rows, const PairValues& values);

// The same for all the rows in their own order, with a warning in place of the error, and one for a doubt.
void warn_of_missing_gap(const PromptPairs& pairs, const PairValues& values);

}  // namespace headlight::detail
