// What an analysis needs beside the weights, to refuse one that cannot fit.
#pragma once

#include <headlight/inspect/view.h>

namespace headlight {

// An estimate for scoring and evaluating rows of this length. Scores take a pattern piece by piece, but
// attention_patterns() and a dump of patterns need it whole.
double analysis_bytes(const ModelView& model, Index length, bool whole_patterns = false);

}  // namespace headlight
