// Heads that follow grammatical dependencies (after Voita et al. 2019).
#pragma once

#include <headlight/data/syntax.h>
#include <headlight/inspect/scores.h>

namespace headlight {

// A causal model looks back from the later word of a pair, or from just before it, where it predicts that
// word.
enum class SyntaxQuery { later_word, predictor };

struct RelationScore {
  std::string relation;
  SyntaxQuery query = SyntaxQuery::later_word;
  Index pairs = 0;
  Index offset = 0;     // the most common distance from query to key, in words
  double baseline = 0;  // the share of pairs at that distance

  std::vector<Head> heads;
  std::vector<double> accuracy;  // for each head: how often its strongest word is the related one

  std::size_t best() const;              // an index into heads
  Score score(std::size_t index) const;  // that head's accuracy, with the baseline as its chance level
};

// Both queries of each relation that has at least min_pairs pairs, the commonest relation first.
// Cross-attention is left out, and a model whose view has an example gives none.
std::vector<RelationScore> score_syntax(const ModelView& model, const std::vector<ParsedSequence>& sequences,
                                        Index min_pairs = 100);

// Gives each head a `syntactic` score, on the relation where it beats the baseline by most, and labels it
// anew.
void add_syntactic_scores(std::vector<HeadScores>& heads, const std::vector<RelationScore>& relations);

}  // namespace headlight
