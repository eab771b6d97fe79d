// On repeats of one period, an induction head and a fixed offset look at the same keys. These inputs tell
// them apart, and each is empty unless some head needs it.
#pragma once

#include <headlight/inspect/scores.h>

namespace headlight::detail {

// Repeats of several periods, all within the undecided heads' sight. Only a head that reads the tokens
// follows.
Probe several_periods(const ModelView& model, const std::vector<HeadScores>& heads, const Probe& scored);

// The scored rows with their tokens shuffled. Only a head that ignores the tokens keeps its offset.
Probe shuffled_rows(const ModelView& model, const std::vector<HeadScores>& heads, const Probe& scored);

// Gives each undecided score's label to a head that earns it on such an input too.
void decide_by(const std::vector<HeadScores>& witnesses, std::vector<HeadScores>& heads);

}  // namespace headlight::detail
