// What each head attends to, and the label that follows from it.
#pragma once

#include <headlight/inspect/head.h>
#include <headlight/inspect/probes.h>

namespace headlight {

// A role says where such a head looks. Its score is the attention on those keys, averaged over the queries
// that have one:
//
//   Role two_back{"two_back", [](auto tokens, Index query, Index key) { return key == query - 2; }};
struct Role {
  std::string name;
  std::function<bool(std::span<const Token> tokens, Index query, Index key)> looks_at;
  Probe probe;  // empty for the one that the standard roles use

  // When a score earns the label.
  struct Rule {
    double threshold = 0.4;              // it rises with a chance level over 1/13, unless there is no margin
    std::optional<double> margin = 0.1;  // over chance, which all of its interval must exceed too
    int precedence = 0;                  // it yields to any role of a higher one that qualifies
    bool per_probe = false;              // a head that earns it on another probe has taken it on anew
    bool operator==(const Rule&) const = default;
  };
  Rule rule{};
};

struct Score {
  std::string role;
  std::optional<double> value;   // absent when no query counts
  std::optional<double> chance;  // of a head that attends uniformly; `uniform` has none
  double low = 0;                // the 95% confidence interval of the value
  double high = 1;
  std::string probe;
  std::optional<Role::Rule> rule{};  // its role's

  // Why the score earns no label, however high it is.
  enum class Doubt {
    none,
    short_rows,        // in so few tokens, the roles' keys coincide
    same_keys,         // on this input, a head that ignores the tokens and one that reads them look alike
    some_periods,      // it does not hold at every period of the input
    signed_weights,    // the pattern has negative weights, for which no score is defined
    sharp_at_targets,  // uniform on most queries, but not on those that have a target
  };
  Doubt doubt = Doubt::none;
  std::optional<double> weakest{};  // the value at its worst period, if the input has several
  std::optional<Index> offset{};    // how far back `fixed_offset` looks

  // If `rule` is unset, the rule of the standard role of this name, or the default.
  Role::Rule applied_rule() const;
  bool qualifies() const;  // by that rule, and with no doubt
};

struct HeadScores {
  Head head;
  std::string label;          // a role's name, "mixed" or "none"
  std::vector<Score> scores;  // shift, current, sink, uniform, duplicate, induction, fixed_offset, any others

  std::optional<double> idle_sink;  // the sink score while nothing has repeated
  std::optional<double> busy_sink;  // and at the queries whose token has come before
  std::optional<double> copying;    // these two are filled in by analyze()
  std::optional<Index> emerged;     // the step since which it has had its label

  bool rescaled = false;  // its rows did not add up to 1, so the scores are of each key's share

  // These two also come from analyze().
  std::optional<Range> rise{};             // the steps between which the label's score rose
  std::vector<HeadScores> other_inputs{};  // the same head on the standard probe and on validation data

  const Score* find(std::string_view role) const;  // null if the role was not scored
  double score(std::string_view role) const;       // 0 if it is absent
  std::vector<std::string> roles() const;  // the label, the roles behind "mixed", or nothing for "none"
  bool has_role(std::string_view role) const;
  bool sinks_only_when_idle() const;
};

// Applies the labelling rules to a head's scores.
std::string label_of(const std::vector<Score>& scores);

// Scores the heads of any number of models on one probe. It prepares the probe once, so keep it through a
// training run. Padding is passed over, and a cross-attention layer gets `uniform` alone. A call records
// nothing on a tape, and leaves the model's mode and the random stream alone. Where the probe cannot tell
// induction from a fixed offset, as with one period, further inputs decide between them.
class HeadScorer {
 public:
  HeadScorer(const TransformerConfig& config, const Probe& probe, const std::vector<Role>& roles = {});

  std::vector<HeadScores> operator()(const ModelView& model) const;

 private:
  struct Prepared;
  std::shared_ptr<Prepared> prepared_;
};

// On the standard probe, or the view's example, in one call.
std::vector<HeadScores> score_heads(const ModelView& model, const ProbeOptions& options = {},
                                    const std::vector<Role>& roles = {});

// For patterns from anywhere: [batch, head, query, key] on tokens [batch, position], as the heads of layer 0.
std::vector<HeadScores> score_patterns(const Tensor& patterns, const Tensor& tokens,
                                       const std::vector<Role>& roles = {}, bool causal = true);

std::vector<Head> heads_with_role(const std::vector<HeadScores>& heads, std::string_view role);

}  // namespace headlight
