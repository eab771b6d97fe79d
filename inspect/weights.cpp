#include <headlight/autograd/detail/openblas.h>
#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/random.h>
#include <headlight/inspect/detail/support.h>
#include <headlight/inspect/weights.h>
#include <headlight/nn/attention.h>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

// LAPACK's eigenvalues of a general matrix, from OpenBLAS. Fortran passes the strings' lengths last.
extern "C" void dgeev_(const char* want_left, const char* want_right, const int* size, double* matrix,
                       const int* stride, double* real, double* imaginary, double* left,
                       const int* left_stride, double* right, const int* right_stride, double* work,
                       const int* work_size, int* status, std::size_t, std::size_t);

namespace headlight {
namespace {

// A head's four matrices with the norms folded in, each as [..., d_head, d_model].
struct HeadWeights {
  Tensor query, key, value, output;
};

Tensor centered(const Tensor& x) { return x - mean(x, -1, true); }

HeadWeights head_weights(const Transformer& model, Head head) {
  detail::check_head(model, head);
  const MultiHeadAttention* attention = model.attention(head.layer);
  if (attention == nullptr) {
    throw InputError(
        fmt::format("head {} is not in a MultiHeadAttention, so its weights are unknown", to_string(head)));
  }
  // After a post-norm block, no norm stands between the residual stream and the next layer's weights.
  const auto* norm = detail::has_additive_residual(model)
                         ? dynamic_cast<const Norm*>(model.find(fmt::format("blocks.{}.ln1", head.layer)))
                         : nullptr;
  const bool centers = norm != nullptr && norm->centers;
  const auto reading = [&](const Tensor& weight) {
    const Tensor folded = norm != nullptr ? transpose(weight) * norm->weight : transpose(weight);
    return centers ? centered(folded) : folded;
  };
  const Tensor output = attention->w_o(head.head);
  return {reading(attention->w_q(head.head)), reading(attention->w_k(head.head)),
          reading(attention->w_v(head.head)), centers ? centered(output) : output};
}

HeadWeights layer_weights(const Transformer& model, Index layer) {
  std::vector<Tensor> queries, keys, values, outputs;
  for (Index head = 0; head < model.config().heads; ++head) {
    const HeadWeights weights = head_weights(model, {layer, head});
    queries.push_back(weights.query);
    keys.push_back(weights.key);
    values.push_back(weights.value);
    outputs.push_back(weights.output);
  }
  return {stack(queries), stack(keys), stack(values), stack(outputs)};
}

std::vector<Index> standard_layers(const Transformer& model) {
  std::vector<Index> layers;
  for (Index layer = 0; layer < model.config().layers; ++layer) {
    if (model.attention(layer) != nullptr) layers.push_back(layer);
  }
  return layers;
}

// Re sum(eigenvalues) / sum(|eigenvalues|), or 0 if they are all zero.
double eigenvalue_positivity(const Tensor& square) {
  std::vector<double> matrix = square.to_vector<double>();  // LAPACK sees the transpose, which does as well
  constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
  if (!std::all_of(matrix.begin(), matrix.end(), [](double x) { return std::isfinite(x); })) return unknown;
  const int size = static_cast<int>(square.size(0));
  const int work_size = 8 * size;
  const int one = 1;
  std::vector<double> real(size), imaginary(size), work(work_size);
  int status = 0;
  detail::prepare_blas();
  const detail::SerialBlas serial;
  dgeev_("N", "N", &size, matrix.data(), &size, real.data(), imaginary.data(), nullptr, &one, nullptr, &one,
         work.data(), &work_size, &status, 1, 1);
  if (status != 0) return unknown;
  double total = 0;
  double magnitude = 0;
  for (int i = 0; i < size; ++i) {
    total += real[i];
    magnitude += std::hypot(real[i], imaginary[i]);
  }
  return magnitude > 0 ? total / magnitude : 0;
}

// One side of a composition, the matrix far^T near, for a layer's heads. `near` faces the other side; of
// `far`, a Frobenius norm needs only the small Gram matrix.
struct Side {
  Side(const Tensor& near_factor, const Tensor& far_factor)
      : near(near_factor),
        gram(matmul(far_factor, transpose(far_factor))),
        squared_norm(sum(gram * matmul(near, transpose(near)), {1, 2})) {}
  Tensor near;          // [head, d_head, d_model]
  Tensor gram;          // [head, d_head, d_head]
  Tensor squared_norm;  // [head]
};

// |LR| / (|L| |R|), as [writer, reader].
Tensor compose(const Side& writers, const Side& readers) {
  const Tensor middle = matmul(unsqueeze(writers.near, 1), transpose(readers.near));
  const Tensor squared =
      sum(matmul(unsqueeze(writers.gram, 1), middle) * matmul(middle, readers.gram), {2, 3});
  const Tensor scale = unsqueeze(writers.squared_norm, 1) * readers.squared_norm;
  return where(scale > 0, sqrt(abs(squared) / scale), 0.0);
}

Tensor random_composition(const TransformerConfig& config) {
  const RandomScope seed(0);
  const auto random_side = [&] {
    const Shape shape = {8, config.head_size(), config.d_model};
    const Tensor near = randn(shape);
    return Side(near, randn(shape));
  };
  const Side writers = random_side();
  return compose(writers, random_side());
}

}  // namespace

Tensor FactoredMatrix::product() const { return matmul(left, right); }

FactoredMatrix qk_circuit(const Transformer& model, Head head) {
  const NoTape no_tape;
  const HeadWeights weights = head_weights(model, head);
  return {transpose(weights.query), weights.key};
}

FactoredMatrix ov_circuit(const Transformer& model, Head head) {
  const NoTape no_tape;
  const HeadWeights weights = head_weights(model, head);
  return {transpose(weights.value), weights.output};
}

// Centring one side of a product centres the other, so the embeddings need no centred copy.
FactoredMatrix full_qk_circuit(const Transformer& model, Head head) {
  const NoTape no_tape;
  const HeadWeights weights = head_weights(model, head);
  const Tensor embeddings = model.embedding_matrix();
  return {linear(embeddings, weights.query), transpose(linear(embeddings, weights.key))};
}

FactoredMatrix full_ov_circuit(const Transformer& model, Head head) {
  const NoTape no_tape;
  const HeadWeights weights = head_weights(model, head);
  return {linear(model.embedding_matrix(), weights.value),
          centered(linear(weights.output * model.final_norm().weight, model.output_matrix()))};
}

std::vector<HeadValue> copying_scores(const Transformer& model) {
  const NoTape no_tape;
  const std::vector<Index> layers = standard_layers(model);
  if (layers.empty()) return {};

  // W_E W_V W_O W_U has the non-zero eigenvalues of W_O (W_U W_E) W_V, and the middle serves every head.
  const Tensor embeddings = model.embedding_matrix();
  const Tensor outputs = model.output_matrix();
  const Tensor vocabulary_means = unsqueeze(mean(outputs, 0), 1) * sum(embeddings, 0);
  const Tensor round_trip =
      (matmul(transpose(outputs), embeddings) - vocabulary_means) * unsqueeze(model.final_norm().weight, 1);

  std::vector<HeadValue> scores;
  Work work("copying scores", std::ssize(layers) * model.config().heads);
  for (const Index layer : layers) {
    for (Index head = 0; head < model.config().heads; ++head) {
      const HeadWeights weights = head_weights(model, {layer, head});
      const Tensor small = matmul(matmul(weights.output, round_trip), transpose(weights.value));
      scores.push_back({{layer, head}, eigenvalue_positivity(small)});
      work.advance();
    }
  }
  return scores;
}

Composition composition_scores(const Transformer& model) {
  const NoTape no_tape;
  Composition composition;
  const Tensor random = random_composition(model.config());
  composition.baseline = mean(random).item();
  composition.baseline_deviation = std::sqrt(mean(pow(random - composition.baseline, 2)).item());

  const Index heads = model.config().heads;
  std::vector<std::pair<Index, Side>> earlier;
  const std::vector<Index> layers = standard_layers(model);
  Work work("composition scores", std::ssize(layers) * (std::ssize(layers) - 1) / 2);
  for (const Index layer : layers) {
    const HeadWeights weights = layer_weights(model, layer);
    const Side queries(weights.query, weights.key);
    const Side keys(weights.key, weights.query);
    const Side values(weights.value, weights.output);
    for (const auto& [from, writers] : earlier) {
      const auto q = compose(writers, queries).to_vector<double>();
      const auto k = compose(writers, keys).to_vector<double>();
      const auto v = compose(writers, values).to_vector<double>();
      for (Index i = 0; i < heads * heads; ++i) {
        composition.pairs.push_back({{from, i / heads}, {layer, i % heads}, q[i], k[i], v[i]});
      }
      work.advance();
    }
    earlier.emplace_back(layer, Side(weights.output, weights.value));
  }
  return composition;
}

}  // namespace headlight
