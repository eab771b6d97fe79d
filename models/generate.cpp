#include <headlight/models/generate.h>

#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>
#include <headlight/nn/cache.h>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <typeinfo>

namespace headlight {
namespace {

struct Candidate {
  Token token;
  double weight;  // its probability, times a constant
};

bool likelier(const Candidate& a, const Candidate& b) {
  return a.weight > b.weight || (a.weight == b.weight && a.token < b.token);
}

double total_weight(const std::vector<Candidate>& candidates) {
  return std::accumulate(candidates.begin(), candidates.end(), 0.0,
                         [](double sum, const Candidate& candidate) { return sum + candidate.weight; });
}

void keep_top_k(std::vector<Candidate>& candidates, Index count) {
  if (count == 0 || count >= std::ssize(candidates)) return;
  std::partial_sort(candidates.begin(), candidates.begin() + count, candidates.end(), likelier);
  candidates.resize(count);
}

void keep_top_p(std::vector<Candidate>& candidates, double share) {
  if (share >= 1) return;
  double missing = share * total_weight(candidates);
  // A heap, since only a few of a large vocabulary are kept. Popped candidates gather at the back.
  const auto rarer = [](const Candidate& a, const Candidate& b) { return likelier(b, a); };
  std::make_heap(candidates.begin(), candidates.end(), rarer);
  auto kept = candidates.end();
  do {
    std::pop_heap(candidates.begin(), kept--, rarer);
    missing -= kept->weight;
  } while (missing > 0 && kept != candidates.begin());
  candidates.erase(candidates.begin(), kept);
}

void validate(const SamplingOptions& options) {
  if (!std::isfinite(options.temperature) || options.temperature < 0) {
    throw InputError(fmt::format("temperature is {}; it must be at least 0", options.temperature),
                     "temperature");
  }
  if (options.top_k < 0)
    throw InputError(fmt::format("top_k is {}; it must be at least 0", options.top_k), "top_k");
  if (!(options.top_p > 0 && options.top_p <= 1)) {
    throw InputError(fmt::format("top_p is {}; it must be above 0 and at most 1", options.top_p), "top_p");
  }
}

void validate(const std::vector<Token>& prompt, const GenerateOptions& options, Index vocab) {
  validate(options.sampling);
  if (options.max_tokens < 0) {
    throw InputError(fmt::format("max_tokens is {}; it must be at least 0", options.max_tokens),
                     "max_tokens");
  }
  if (prompt.empty()) throw InputError("the prompt is empty; give at least one token to continue");
  for (const Token token : prompt) {
    if (token < 0 || token >= vocab) {
      throw InputError(
          fmt::format("token {} of the prompt is outside the model's vocabulary, 0 to {}", token, vocab - 1));
    }
  }
}

// Null for a subclass too: it may override forward, whose halves then say nothing of what it computes.
Transformer* as_stock_transformer(SequenceLayer& model) {
  return typeid(model) == typeid(Transformer) ? static_cast<Transformer*>(&model) : nullptr;
}

// A user's code may mix positions in ways that a cache of keys and values does not record.
bool can_use_cache(SequenceLayer& model) {
  const Transformer* const stock = as_stock_transformer(model);
  return stock != nullptr && stock->config().causal && !stock->config().has_custom_layers();
}

// [1, 1, vocab], from tokens [1, position].
Tensor last_position_logits(SequenceLayer& model, const Tensor& tokens, Index vocab, KeyValueCache* cache) {
  const Index count = tokens.size(1);
  if (Transformer* const stock = as_stock_transformer(model))
    return stock->logits(slice(stock->residual(tokens, {.cache = cache}), 1, count - 1, count));

  const Tensor logits = model(tokens);
  if (const Shape expected{1, count, vocab}; logits.shape() != expected) {
    throw InputError(
        fmt::format("to generate, the model's forward must give logits {} for tokens {}, but it gave {}",
                    to_string(expected), to_string(tokens.shape()), to_string(logits.shape())));
  }
  return slice(logits, 1, count - 1, count);
}

// The logits of the token after `text`. A cache holds some of the text's first positions.
Tensor next_logits(SequenceLayer& model, const TransformerConfig& config, const std::vector<Token>& text,
                   KeyValueCache* cache) {
  const Index window_start = std::max<Index>(0, std::ssize(text) - config.context);
  // Once the window slides, every stored key depends on a token that has left it.
  if (window_start > 0) cache = nullptr;
  const std::vector<Token> unseen(text.begin() + (cache != nullptr ? cache->length() : window_start),
                                  text.end());
  const Tensor tokens = tensor({1, std::ssize(unseen)}, unseen);
  return contiguous(cast(last_position_logits(model, tokens, config.vocab, cache), DType::f32));
}

}  // namespace

Token sample_token(std::span<const float> logits, const SamplingOptions& options, Random& random) {
  validate(options);
  if (logits.empty()) throw InputError("sample_token: there are no logits");
  const auto best = std::max_element(logits.begin(), logits.end());
  if (!std::isfinite(*best) ||
      std::any_of(logits.begin(), logits.end(), [](float x) { return std::isnan(x); })) {
    throw NonFiniteError("the model's logits are not finite; its weights have diverged or are damaged");
  }
  if (options.temperature == 0) return static_cast<Token>(best - logits.begin());

  std::vector<Candidate> candidates;
  candidates.reserve(logits.size());
  for (Token token = 0; token < std::ssize(logits); ++token) {
    const double weight = std::exp((double{logits[token]} - *best) / options.temperature);
    if (weight > 0) candidates.push_back({token, weight});
  }
  keep_top_k(candidates, options.top_k);
  keep_top_p(candidates, options.top_p);

  double remaining = random.uniform() * total_weight(candidates);
  for (const Candidate& candidate : candidates) {
    remaining -= candidate.weight;
    if (remaining < 0) return candidate.token;
  }
  return candidates.back().token;  // reached only through rounding
}

std::vector<Token> generate(Transformer& model, const std::vector<Token>& prompt,
                            const GenerateOptions& options, const std::function<void(Token)>& on_token) {
  return generate(model, model.config(), prompt, options, on_token);
}

std::vector<Token> generate(SequenceLayer& model, const TransformerConfig& config,
                            const std::vector<Token>& prompt, const GenerateOptions& options,
                            const std::function<void(Token)>& on_token) {
  if (config.context < 1)
    throw InputError(fmt::format("context is {}; it must be at least 1", config.context), "context");
  validate(prompt, options, config.vocab);
  const EvalScope evaluation(model);
  const NoTape no_tape;

  const bool cached = options.use_cache && can_use_cache(model);
  KeyValueCache cache;
  Random random(options.seed);
  std::vector<Token> text = prompt;
  Work work("generating", options.max_tokens);
  for (Index drawn = 0; drawn < options.max_tokens; ++drawn) {
    const Tensor logits = next_logits(model, config, text, cached ? &cache : nullptr);
    const Token token = sample_token(logits.values(), options.sampling, random);
    if (std::count(options.stop_tokens.begin(), options.stop_tokens.end(), token) > 0) break;
    text.push_back(token);
    if (on_token) on_token(token);
    work.advance();
  }
  return {text.begin() + std::ssize(prompt), text.end()};
}

}  // namespace headlight
