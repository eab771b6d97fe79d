#pragma once

#include <headlight/report/display.h>

namespace headlight::detail {

// The heads' labels and scores on each input, side by side; of many heads, those that differ. One line if
// none does, and empty if they were scored on one input alone.
std::string input_table(const std::vector<HeadScores>& heads, const DisplayOptions& options);

}  // namespace headlight::detail
