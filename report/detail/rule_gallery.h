// Rows on which the page shows each head's real pattern beside its rule's.
#pragma once

#include <headlight/report/report.h>

namespace headlight::detail {

// Each list of tokens has an entry for each position that is shown, and ignored_target where none counts.
struct GalleryRow {
  std::vector<Token> tokens;
  std::vector<Token> answers;
  std::vector<Token> predicted;
  std::vector<Token> predicted_by_rules;  // empty if the rules were not tested together
  Index length = 0;                       // before any cut
  std::vector<std::uint8_t> levels;       // [head, real or rule, query, key], as in PatternHistory

  bool is_wrong() const { return predicted != answers; }
  bool is_wrong_by_rules() const { return !predicted_by_rules.empty() && predicted_by_rules != answers; }
};

struct RuleGallery {
  std::vector<Head> heads;
  std::vector<GalleryRow> rows;  // in their order among the held-out rows
  Index held_out = 0;
  Index wrong = 0;  // of those, the rows with a wrong answer

  std::optional<Evaluation> on_questions;  // if some were given
};

// As many rows and heads as suit a page, from the questions or else from the rows that tested the rules. Up
// to half of the places are kept for wrong rows.
RuleGallery rule_gallery(const ModelView& model, const Analysis& analysis,
                         const std::vector<Batch>& questions = {});

}  // namespace headlight::detail
