// Results as JSON text, on one line. docs/heads.md lists the keys.
#pragma once

#include <headlight/inspect/analysis.h>

namespace headlight {

// [{"layer", "head", "label", "scores": {"shift", ...}, "chance": {...}}]: the log's `heads`.
std::string to_json(const std::vector<HeadScores>& heads);

// {"heads": [...], ...}. Each head also has its intervals, probes and whatever else was worked out.
std::string to_json(const Analysis& analysis);

std::string to_json(const Evaluation& evaluation);

// Reads the `heads` of either form back. Anything else throws an InputError.
std::vector<HeadScores> heads_from_json(std::string_view json);

}  // namespace headlight
