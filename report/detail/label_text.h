// Labels in words, for the terminal and the page.
#pragma once

#include <headlight/inspect/history.h>

namespace headlight::detail {

std::string role_text(const Score& score);       // its name, or "fixed offset of 31"
std::string label_text(const HeadScores& head);  // likewise

const std::string& input_of(const HeadScores& head);  // the name of what it was scored on

// A sentence for each reason why a high score earned no label, with the heads that it applies to.
std::vector<std::string> doubt_sentences(const std::vector<HeadScores>& heads);

// "validation accuracy rises between steps 200 and 350, and is halfway at step 300"
std::string phase_clause(const PhaseChange& change);

// For each of the heads' other inputs, all the heads as they are there.
std::vector<std::vector<HeadScores>> on_other_inputs(const std::vector<HeadScores>& heads);

}  // namespace headlight::detail
