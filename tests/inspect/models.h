// Models whose answers are known.
#pragma once

#include <doctest/doctest.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>
#include <headlight/inspect/analysis.h>
#include <headlight/nn/attention.h>

#include <algorithm>

namespace headlight::testing {

inline doctest::Approx near(double value, double within = 1e-4) {
  return doctest::Approx(value).epsilon(within).scale(1);
}

// Every dimension has its own size.
inline TransformerConfig small_config() {
  return {.vocab = 23, .context = 19, .layers = 2, .d_model = 24, .heads = 3, .d_ff = 20, .init_std = 0.3};
}

// Gains and biases too, which start as ones and zeros.
inline void randomize(Module& model) {
  const RandomScope seed(7);
  for (Tensor& parameter : model.parameters()) {
    if (parameter.rank() == 1) parameter.assign(parameter + 0.3 * randn(parameter.shape()));
  }
}

inline Batch random_batch(const TransformerConfig& config, std::uint64_t seed = 1) {
  const RandomScope scope(seed);
  const Tensor tokens = randint({5, 11}, config.vocab);
  Tensor targets = randint({5, 11}, config.vocab);
  select(targets, 1, 4).fill(ignored_target);
  return {tokens, targets};
}

// Head 0.1 writes each token's predecessor to the residual stream, and 1.2 looks for its own token there and
// copies what it finds. Head 0.2 is a shift head too, but nothing reads it unless it is made a `backup`.
inline std::unique_ptr<Transformer> handmade_model(bool backup = false) {
  constexpr Index vocab = 12;
  constexpr Index context = 17;
  constexpr Index token = 0, previous = vocab, unread = 2 * vocab, output = 3 * vocab, position = 4 * vocab;
  auto model = std::make_unique<Transformer>(TransformerConfig{.vocab = vocab,
                                                               .context = context,
                                                               .d_model = position + context,
                                                               .heads = 3,
                                                               .d_head = 18,
                                                               .d_ff = 0,
                                                               .positions = Positions::learned,
                                                               .norm = NormKind::rms});
  const NoTape no_tape;
  for (Tensor& parameter : model->parameters()) parameter.fill(parameter.rank() == 1 ? 1 : 0);
  const auto connect = [](const Tensor& matrix, Index row, Index column, Index count, double weight) {
    slice(slice(matrix, 0, row, row + count), 1, column, column + count).assign(eye(count) * weight);
  };
  connect(model->embedding_matrix(), 0, token, vocab, 1);
  connect(model->parameter("pos_embed.weight"), 0, position, context, 1);
  connect(model->output_matrix(), 0, output, vocab, 2);

  const MultiHeadAttention& first = *model->attention(0);
  for (const Index head : {1, 2}) {
    connect(first.w_q(head), position, 0, context, 2);
    connect(first.w_k(head), position, 1, context, 2);
    connect(first.w_v(head), token, 0, vocab, 1);
    connect(first.w_o(head), 0, head == 1 || backup ? previous : unread, vocab, 0.2);
  }
  const MultiHeadAttention& second = *model->attention(1);
  connect(second.w_q(2), token, 0, vocab, 2);
  connect(second.w_k(2), previous, 0, vocab, 2);
  connect(second.w_v(2), token, 0, vocab, 1);
  connect(second.w_o(2), 0, output, vocab, 1);
  return model;
}

// The message of the InputError that the call throws.
template <class Call>
std::string input_error(Call call) {
  try {
    call();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no InputError";
}

constexpr AnalysisParts every_part{true, true, true, true, true, true, true, true, true, true};

inline bool skips(const Analysis& analysis, const std::string& start) {
  return std::ranges::any_of(analysis.skipped,
                             [&](const std::string& line) { return line.starts_with(start); });
}

inline bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

}  // namespace headlight::testing
