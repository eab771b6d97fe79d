// Whether corrupting the prompts changes the metric, which every patch and every edge is measured by.
#pragma once

#include <headlight/inspect/detail/pair_batch.h>

namespace headlight::detail {

// Whether the mean gap can be told from 0, given how the rows' gaps vary.
bool has_clear_gap(const PairValues& values);

// Names the first row whose metric does not change, with its tokens and the remedy; or is empty. `values` are
// of `rows`, in that order.
std::string unchanged_rows(const PromptPairs& pairs, PairRows rows, const PairValues& values);

// Says why there is nothing to explain, for values that have no gap.
std::string missing_gap(const PromptPairs& pairs, PairRows rows, const PairValues& values);

}  // namespace headlight::detail
