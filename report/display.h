// Results as text for a terminal.
#pragma once

#include <headlight/inspect/analysis.h>

namespace headlight {

struct DisplayOptions {
  bool color = false;
  Index width = 100;       // of the terminal
  Index rows = 24;         // a longer list keeps its most notable rows; 0 keeps all
  bool head_table = true;  // whether to_text() begins with it
  std::function<std::string(Token token)> token_text;  // ids are shown without it; escaped here
  std::optional<Head> focus;                           // the one head whose rule is shown
};

// Each head's label and scores, then the evidence for the labels. Of many heads, each role's strongest.
// After that come the high scores that earned no label, and the labels that differ on another input.
std::string head_table(const std::vector<HeadScores>& heads, const DisplayOptions& options = {});

// One head's scores in full, with chance levels, intervals and probes.
std::string head_details(const HeadScores& head, const DisplayOptions& options = {});

// A pattern [query, key] in shaded blocks. A long one is pooled to fit the width.
std::string heat_map(const Tensor& pattern, const std::vector<Token>& tokens,
                     const DisplayOptions& options = {});

// What the QK and OV circuits of a head make of these tokens.
std::string circuit_table(const ModelView& model, Head head, const std::vector<Token>& tokens,
                          const DisplayOptions& options = {});

// Loss and accuracy, after those of the model before an ablation if they are given.
std::string evaluation_table(const Evaluation& evaluation, const std::optional<Evaluation>& unablated = {},
                             const DisplayOptions& options = {});

// Every part that the analysis holds.
std::string to_text(const Analysis& analysis, const DisplayOptions& options = {});

}  // namespace headlight
