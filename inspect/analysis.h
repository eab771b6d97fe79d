// Everything about a model's heads, in one call.
#pragma once

#include <headlight/inspect/attribution.h>
#include <headlight/inspect/circuit.h>
#include <headlight/inspect/history.h>
#include <headlight/inspect/pair_metric.h>
#include <headlight/inspect/rules.h>
#include <headlight/inspect/syntax.h>
#include <headlight/inspect/weights.h>

namespace headlight {

// What to work out beside the scores and labels.
struct AnalysisParts {
  bool copying = false;
  bool loss = false;  // on the input, and by position
  bool circuit = false;
  bool effects = false;  // of ablating each head
  bool importance = false;
  bool composition = false;
  bool attribution = false;
  bool lens = false;
  bool patching = false;  // by head and by position
  bool paths = false;     // path patching, into the heads that patching finds to matter most
  bool rules = false;     // each head's rule, tested as far as RuleOptions::budget allows
};

// What is worth trying unasked: copying, loss, circuit, effects and rules for a model of up to 20M
// parameters, and copying alone for a larger one.
AnalysisParts default_parts(const ModelView& model);

struct AnalysisOptions {
  std::optional<AnalysisParts> parts;  // done whatever they cost; if unset, default_parts() are done if cheap
  ProbeOptions probes;
  Probe input;       // to score and analyse in place of the standard probe; the circuit still uses that
  Tensor corrupted;  // for patching an input of your own: tokens shaped like its first batch
  std::optional<Token>
      answer;  // judge that batch on this next token alone; patching defaults to the likeliest
  std::vector<Role> roles;
  std::vector<ParsedSequence> parsed;  // with dependencies, for syntactic heads
  Index min_pairs = 100;               // that a relation needs to be scored
  std::vector<ProbeRecord> history;    // for the steps at which the roles emerged

  // Gives the means of ablated heads, and without an input the losses too. The standard probe if empty.
  // The heads are scored on a sample of it as well.
  std::vector<Batch> validation;
  bool zero_ablation = false;
  std::vector<Head> ablate;  // analyse the model without these

  std::optional<Head> focus;  // patching also goes through this head's positions, and paths lead into it
  std::function<void(std::string_view part)> on_progress;

  // Beside `parts`. The circuit and the effects are left out, with a note, if their counted cost is high.
  AnalysisParts parts_if_cheap;

  RuleOptions rules;

  // False for a model that never saw anything like the standard probe. Its labels there are then not shown
  // beside those on `input`, and the circuit is traced unasked only if both inputs show an induction head.
  bool standard_probe_suits = true;

  // With pairs, the effects, importance, attribution, lens and patching are in terms of a metric on them.
  // Their clean prompts are the input, unless there is another.
  std::optional<PromptPairs> pairs;
  std::optional<PairMetric> metric;  // unset for pair_metric()'s default
};

struct MeanAttribution {  // an Attribution, averaged over the targets
  std::string component;
  double logit = 0;
  double centered = 0;
};

struct PathRecovery {
  Head from;
  Head to;
  HeadInput input = HeadInput::key;
  double recovery = 0;
};

// The recovery when one head takes just this from the clean run. Absent where its layer has no such hook
// point.
struct HeadInputRecovery {
  Head head;
  std::optional<double> query{};
  std::optional<double> key{};
  std::optional<double> value{};
  std::optional<double> pattern{};
};

struct Patching {
  std::vector<Token> tokens;  // the first of the longest clean sequences; shorter ones line up with its end
  double clean_loss = 0;      // or the metric, with pairs
  double corrupted_loss = 0;
  std::vector<HeadValue> heads;                // the recovery from each head's z
  std::vector<std::vector<double>> positions;  // [block][position], from the residual stream before the block
  std::vector<double> focus_positions;         // from the focus head's z at each position
  std::vector<PathRecovery> paths;
  std::vector<HeadInputRecovery> head_inputs;  // with pairs only
};

// A part that was not asked for is empty. So is one that the model or input does not allow, which `skipped`
// names.
struct Analysis {
  std::string probe;        // the name of what the heads were scored on
  std::string measured_on;  // and of what the losses, effects, importance, attribution and lens come from
  std::vector<HeadScores> heads;
  std::vector<RelationScore> relations;
  std::optional<PhaseChange> phase_change;
  std::optional<double> in_context_score;  // the history's last

  bool zero_ablation = false;
  std::vector<Head> ablated;
  HeadMeans means;                      // Ablation(model, ablated, means) takes them out again
  std::optional<Evaluation> unablated;  // before those heads were taken out
  std::optional<Evaluation> evaluation;

  std::optional<Circuit> circuit;
  std::vector<HeadEffect> effects;
  std::vector<HeadValue> importance;
  std::optional<Composition> composition;
  std::vector<MeanAttribution> attribution;
  std::vector<LensLayer> lens;
  std::optional<Patching> patching;

  std::vector<std::string> skipped;  // a sentence for each part that could not be done or cost too much
  std::vector<std::string> layers;  // the hook point behind each layer's number, such as "loop.attn.hook_z@1"
  std::optional<RuleAccount> rules;

  std::optional<PairValues> pairs;
  std::optional<PairValues> unablated_pairs;
};

Analysis analyze(const ModelView& model, const AnalysisOptions& options = {});

}  // namespace headlight
