// Sampling from a model, a token at a time.
#pragma once

#include <headlight/autograd/random.h>
#include <headlight/data/tokenizer.h>
#include <headlight/nn/transformer.h>

#include <functional>

namespace headlight {

// Applied in this order.
struct SamplingOptions {
  double temperature = 0.8;  // 0 always takes the likeliest token
  Index top_k = 0;           // keep this many of the likeliest tokens; 0 keeps all
  double top_p = 1;          // keep the fewest of the likeliest whose probabilities add up to this
};

Token sample_token(std::span<const float> logits, const SamplingOptions& options, Random& random);

struct GenerateOptions {
  Index max_tokens = 200;
  SamplingOptions sampling;
  std::uint64_t seed = 0;
  std::vector<Token> stop_tokens;  // drawing one ends the text, and it is not returned
  bool use_cache = true;           // only a causal Transformer does, without layers or a class of your own
};

// Returns the new tokens, and passes each to on_token as it is drawn. Past its context, the model sees the
// newest tokens that fit. The host can stop it after any token.
std::vector<Token> generate(Transformer& model, const std::vector<Token>& prompt,
                            const GenerateOptions& options = {},
                            const std::function<void(Token)>& on_token = {});

// The same for any model from i32 tokens [batch, position] to logits [batch, position, vocab], such as a
// LoadedModel's module() with its config(). The config gives the vocabulary and the context.
std::vector<Token> generate(SequenceLayer& model, const TransformerConfig& config,
                            const std::vector<Token>& prompt, const GenerateOptions& options = {},
                            const std::function<void(Token)>& on_token = {});

}  // namespace headlight
