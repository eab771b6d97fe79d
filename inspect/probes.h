// The input that heads are scored on.
#pragma once

#include <headlight/data/task.h>
#include <headlight/nn/config.h>

#include <optional>

namespace headlight {

struct Probe {
  std::string name;            // shown beside every score that it gives
  std::vector<Batch> batches;  // lengths may differ; scores need no targets
};

struct ProbeOptions {
  std::optional<Token> bos;    // starts every sequence
  std::vector<Index> periods;  // empty for three, up to the least of 50, half the context and the vocabulary
  Index sequences = 0;         // of each period; 0 for 8, or 4 for a model of over 20M parameters
  std::vector<Token> tokens;   // to draw from; empty for all but BOS, or ids 1000-9999 if there are 10,000
  std::uint64_t seed = 0;
};

// The standard probe: distinct random tokens, repeated once. Its targets are the tokens that the first copy
// gives away, so accuracy on it is accuracy on repeats. Empty if the context or vocabulary is too small.
Probe repeat_probe(const TransformerConfig& config, const ProbeOptions& options = {});

// The corrupted input for patching: the same, with every other token of the first copy replaced. Its targets
// are the repeats that this hides, whose answers are still there to be copied.
Probe corrupted_probe(const TransformerConfig& config, const ProbeOptions& options = {});

// One sequence, exactly as given; each token is the target of the one before. Throws an InputError if it is
// empty, is longer than the context or has a token outside the vocabulary.
Probe sequence_probe(const TransformerConfig& config, const std::vector<Token>& tokens,
                     std::string name = "the given tokens");

// About `tokens` tokens of a task's validation set, from rows spread evenly through it.
Probe validation_probe(const Task& task, Index tokens = 4096, std::string name = "validation data");

}  // namespace headlight
