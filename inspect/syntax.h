// Heads that follow grammatical dependencies (after Voita et al. 2019).
#pragma once

#include <headlight/data/syntax.h>
#include <headlight/inspect/scores.h>

namespace headlight {

// A causal model looks back from the later word of a pair, or from just before it, where it predicts that
// word.
enum class SyntaxQuery { later_word, predictor };

// The best of many heads and relations is flattered by the sentences that it was chosen on. So they are
// chosen on one half of the sentences, and the offset, baseline and accuracies come from the other.
struct RelationScore {
  std::string relation;
  SyntaxQuery query = SyntaxQuery::later_word;
  Index pairs = 0;      // in both halves
  Index offset = 0;     // the most common distance from query to key, in words
  double baseline = 0;  // the share of pairs at that distance

  std::vector<Head> heads;
  std::vector<double> accuracy;  // for each head: how often its strongest word is the related one

  Index scored_pairs = 0;  // 0 for all of them
  std::vector<double>
      choosing_leads{};   // for each head: how surely it beats the baseline on the choosing half
  Index comparisons = 1;  // that are made on the scored half; the intervals hold for all at once

  std::size_t best() const;              // an index into heads, by the choosing half
  Score score(std::size_t index) const;  // that head's accuracy, with the baseline as its chance level
};

// Both queries of each relation that has at least min_pairs pairs, the commonest relation first.
// Cross-attention is left out, and a model whose view has an example gives none.
std::vector<RelationScore> score_syntax(const ModelView& model, const std::vector<ParsedSequence>& sequences,
                                        Index min_pairs = 100);

// Gives each head a `syntactic` score, on the relation where it beats the baseline most surely in the
// choosing half, and labels it anew.
void add_syntactic_scores(std::vector<HeadScores>& heads, const std::vector<RelationScore>& relations);

}  // namespace headlight
