// Finds the induction circuit, and tests it.
#pragma once

#include <headlight/inspect/ablation.h>
#include <headlight/inspect/patching.h>
#include <headlight/inspect/scores.h>

namespace headlight {

struct CircuitLink {
  Head from;
  Head to;
  HeadInput input = HeadInput::key;
  double effect = 0;       // how much of the receiver's induction score rests on this direct path
  double composition = 0;  // the weights' score for the same path
};

// The heads of one role, and what happens on the probe when they are ablated together.
struct CircuitStage {
  std::string role;  // "shift", "duplicate", "current" or "induction"
  std::vector<Head> heads;
  double loss_without = 0;
  double accuracy_without = 0;
};

struct Circuit {
  std::vector<CircuitStage> stages;  // the feeders, then the induction heads; empty if there are none
  std::vector<CircuitLink> links;
  double composition_baseline = 0;
  double loss = 0;  // of the whole model, on the probe
  double accuracy = 0;

  // "0.2 (shift) feeds 1.0 and 1.3 (induction) through their keys; without 0.2, accuracy falls from ..."
  std::string sentence;
};

// Cuts the direct paths from the shift, duplicate and current heads into each induction head's queries and
// keys, and keeps those that its induction score depends on. The probe needs repeats and targets, as
// repeat_probe() has.
Circuit find_circuit(const ModelView& model, const std::vector<HeadScores>& heads, const Probe& probe,
                     const HeadMeans& means = {});

}  // namespace headlight
