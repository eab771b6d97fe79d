#pragma once

#include <headlight/models/model_file.h>

namespace headlight::detail {

// Data at a new path gets the newest rules. But a copy of what `parent` was trained on is not new data, so
// this gives `config` the parent's rules if they yield the parent's tokens.
void keep_rules_for_same_data(RunConfig& config, const LoadedModel& parent);

}  // namespace headlight::detail
