// What the weights alone say (Elhage et al. 2021). Norm gains are folded in and the matrices centred, as
// TransformerLens's compatibility mode does. So are a QK-norm's gains. Rotary positions are left out, as if
// query and key were at one position. Heads outside a MultiHeadAttention are skipped in the lists, and throw
// when asked for by number.
#pragma once

#include <headlight/inspect/ablation.h>

namespace headlight {

// The low-rank matrix left x right.
struct FactoredMatrix {
  Tensor left;   // [rows, d_head]
  Tensor right;  // [d_head, columns]
  Tensor product() const;
};

FactoredMatrix qk_circuit(const ModelView& model, Head head);  // W_Q W_K^T: [query feature, key feature]
FactoredMatrix ov_circuit(const ModelView& model, Head head);  // W_V W_O: [feature read, feature written]

// The same between tokens, by the view's embedding and output matrix: [query token, key token] and [token
// attended to, token's logit].
FactoredMatrix full_qk_circuit(const ModelView& model, Head head);
FactoredMatrix full_ov_circuit(const ModelView& model, Head head);

// Re sum(eigenvalues) / sum(|eigenvalues|) of the full OV circuit: 1 for a head that only copies.
std::vector<HeadValue> copying_scores(const ModelView& model);

struct CompositionScore {
  Head from;
  Head to;
  double query = 0;
  double key = 0;
  double value = 0;
};

struct Composition {
  std::vector<CompositionScore> pairs;  // every head with every head of a later layer
  double baseline = 0;                  // the mean score of random matrices of these shapes
  double baseline_deviation = 0;
};

Composition composition_scores(const ModelView& model);

}  // namespace headlight
