// The real attention at the queries that a rule has to fit.
#pragma once

#include <headlight/inspect/detail/rule_rows.h>

namespace headlight::detail {

struct AttentionSample {
  Index layer = 0;
  Index heads = 0;
  std::vector<RuleQuery> queries;             // they point into the rows
  std::vector<std::vector<float>> attention;  // for each query, [key it sees, head]
};

// For each of layers_with_rules(), a random sample of the queries that matter: those with a target in the
// last layer, and all in the others. A query that sees one key has no choice, and is left out.
std::vector<AttentionSample> sample_attention(const ModelView& model, const RuleRows& rows);

// The attention that a head and a rule share, as a part of all the head's attention in the sample.
struct RuleFit {
  double fit = 0;
  double coverage = 0;
};
RuleFit fit_of(const AttentionRule& rule, const AttentionSample& sample, Index head);

}  // namespace headlight::detail
