#include <headlight/autograd/detail/openblas.h>
#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/random.h>
#include <headlight/inspect/detail/obstacles.h>
#include <headlight/inspect/detail/sites.h>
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

Tensor with_gain(const Tensor& x, const Norm* norm) {
  return norm != nullptr && norm->normalizes() ? x * norm->weight : x;
}

HeadWeights head_weights(const ModelView& model, Head head) {
  const ModelView::AttentionSite site = detail::site_of(model, head);
  const MultiHeadAttention* attention = site.attention;
  if (attention == nullptr) {
    throw InputError(
        fmt::format("head {} is not in a MultiHeadAttention, so its weights are unknown", to_string(head)));
  }
  const bool centers = site.norm != nullptr && site.norm->centers;
  const auto reading = [&](const Tensor& weight) {
    const Tensor folded = with_gain(transpose(weight), site.norm);
    return centers ? centered(folded) : folded;
  };
  const auto normed = [&](const Tensor& weight, std::string_view norm) {
    return with_gain(weight, dynamic_cast<const Norm*>(attention->find(norm)));
  };
  const Tensor output = attention->w_o(head.head);
  return {reading(normed(attention->w_q(head.head), "q_norm")),
          reading(normed(attention->w_k(head.head), "k_norm")), reading(attention->w_v(head.head)),
          centers ? centered(output) : output};
}

HeadWeights token_head_weights(const ModelView& model, Head head) {
  HeadWeights weights = head_weights(model, head);
  const std::string_view obstacle = detail::token_weights_obstacle(model, model.sites()[head.layer]);
  if (!obstacle.empty())
    throw InputError(fmt::format("head {} has no circuits between tokens: {}", to_string(head), obstacle));
  return weights;
}

HeadWeights layer_weights(const ModelView& model, Index layer) {
  std::vector<Tensor> queries, keys, values, outputs;
  for (Index head = 0; head < model.sites()[layer].heads; ++head) {
    const HeadWeights weights = head_weights(model, {layer, head});
    queries.push_back(weights.query);
    keys.push_back(weights.key);
    values.push_back(weights.value);
    outputs.push_back(weights.output);
  }
  return {stack(queries), stack(keys), stack(values), stack(outputs)};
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

Tensor random_composition(Index d_head, Index d_model) {
  const RandomScope seed(0);
  const auto random_side = [&] {
    const Shape shape = {8, d_head, d_model};
    const Tensor near = randn(shape);
    return Side(near, randn(shape));
  };
  const Side writers = random_side();
  return compose(writers, random_side());
}

}  // namespace

Tensor FactoredMatrix::product() const { return matmul(left, right); }

FactoredMatrix qk_circuit(const ModelView& model, Head head) {
  const NoTape no_tape;
  const HeadWeights weights = head_weights(model, head);
  return {transpose(weights.query), weights.key};
}

FactoredMatrix ov_circuit(const ModelView& model, Head head) {
  const NoTape no_tape;
  const HeadWeights weights = head_weights(model, head);
  return {transpose(weights.value), weights.output};
}

// Centring one side of a product centres the other, so the embeddings need no centred copy.
FactoredMatrix full_qk_circuit(const ModelView& model, Head head) {
  const NoTape no_tape;
  const HeadWeights weights = token_head_weights(model, head);
  const Tensor& embeddings = model.parts().embedding;
  return {linear(embeddings, weights.query), transpose(linear(embeddings, weights.key))};
}

FactoredMatrix full_ov_circuit(const ModelView& model, Head head) {
  const NoTape no_tape;
  const HeadWeights weights = token_head_weights(model, head);
  const ModelView::Parts& parts = model.parts();
  return {linear(parts.embedding, weights.value),
          centered(linear(with_gain(weights.output, parts.final_norm), parts.output_matrix))};
}

std::vector<HeadValue> copying_scores(const ModelView& model) {
  const NoTape no_tape;
  std::vector<Head> heads = all_heads(model);
  std::erase_if(heads, [&](Head head) {
    return !detail::token_weights_obstacle(model, model.sites()[head.layer]).empty();
  });
  if (heads.empty()) return {};

  // W_E W_V W_O W_U has the non-zero eigenvalues of W_O (W_U W_E) W_V, and the middle serves every head.
  const Tensor& embeddings = model.parts().embedding;
  const Tensor& outputs = model.parts().output_matrix;
  const Tensor vocabulary_means = unsqueeze(mean(outputs, 0), 1) * sum(embeddings, 0);
  const Tensor round_trip = matmul(transpose(outputs), embeddings) - vocabulary_means;

  std::vector<HeadValue> scores;
  Work work("copying scores", std::ssize(heads));
  for (const Head head : heads) {
    const HeadWeights weights = head_weights(model, head);
    const Tensor output = with_gain(weights.output, model.parts().final_norm);
    scores.push_back(
        {head, eigenvalue_positivity(matmul(matmul(output, round_trip), transpose(weights.value)))});
    work.advance();
  }
  return scores;
}

Composition composition_scores(const ModelView& model) {
  const NoTape no_tape;
  std::vector<Index> layers;
  for (Index layer = 0; layer < std::ssize(model.sites()); ++layer) {
    if (model.sites()[layer].attention != nullptr && !model.sites()[layer].cross) layers.push_back(layer);
  }
  std::ranges::sort(layers, {}, [&](Index layer) { return model.sites()[layer].order; });
  const MultiHeadAttention* const first = layers.empty() ? nullptr : model.sites()[layers.front()].attention;
  const Tensor random = first != nullptr
                            ? random_composition(first->d_head, first->out.weight.size(0))
                            : random_composition(model.config().head_size(), model.config().d_model);
  Composition composition;
  composition.baseline = mean(random).item();
  composition.baseline_deviation = std::sqrt(mean(pow(random - composition.baseline, 2)).item());

  std::vector<std::pair<Index, Side>> earlier;
  Work work("composition scores", std::ssize(layers) * (std::ssize(layers) - 1) / 2);
  for (const Index layer : layers) {
    const HeadWeights weights = layer_weights(model, layer);
    const Side queries(weights.query, weights.key);
    const Side keys(weights.key, weights.query);
    const Side values(weights.value, weights.output);
    const Index readers = model.sites()[layer].heads;
    for (const auto& [from, writers] : earlier) {
      work.advance();
      if (writers.near.size(-1) != queries.near.size(-1)) continue;  // they share no stream
      const auto q = compose(writers, queries).to_vector<double>();
      const auto k = compose(writers, keys).to_vector<double>();
      const auto v = compose(writers, values).to_vector<double>();
      for (Index i = 0; i < std::ssize(q); ++i)
        composition.pairs.push_back({{from, i / readers}, {layer, i % readers}, q[i], k[i], v[i]});
    }
    earlier.emplace_back(layer, Side(weights.output, weights.value));
  }
  return composition;
}

}  // namespace headlight
