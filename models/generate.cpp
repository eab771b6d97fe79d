#include <headlight/models/generate.h>

#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>
#include <headlight/nn/cache.h>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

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
    throw InputError(fmt::format("temperature is {}; it must be at least 0", options.temperature));
  }
  if (options.top_k < 0) throw InputError(fmt::format("top_k is {}; it must be at least 0", options.top_k));
  if (!(options.top_p > 0 && options.top_p <= 1)) {
    throw InputError(fmt::format("top_p is {}; it must be above 0 and at most 1", options.top_p));
  }
}

void validate(const std::vector<Token>& prompt, const GenerateOptions& options, Index vocab) {
  validate(options.sampling);
  if (options.max_tokens < 0) {
    throw InputError(fmt::format("max_tokens is {}; it must be at least 0", options.max_tokens));
  }
  if (prompt.empty()) throw InputError("the prompt is empty; give at least one token to continue");
  for (const Token token : prompt) {
    if (token < 0 || token >= vocab) {
      throw InputError(
          fmt::format("token {} of the prompt is outside the model's vocabulary, 0 to {}", token, vocab - 1));
    }
  }
}

// The logits of the token after `text`. A cache holds some of the text's first positions.
Tensor next_logits(Transformer& model, const std::vector<Token>& text, KeyValueCache* cache) {
  const Index window_start = std::max<Index>(0, std::ssize(text) - model.config().context);
  // Once the window slides, every stored key depends on a token that has left it.
  if (window_start > 0) cache = nullptr;
  const std::vector<Token> unseen(text.begin() + (cache != nullptr ? cache->length() : window_start),
                                  text.end());
  const Index count = std::ssize(unseen);
  const Tensor residual = model.residual(tensor({1, count}, unseen), {.cache = cache});
  return contiguous(cast(model.logits(slice(residual, 1, count - 1, count)), DType::f32));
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
  const TransformerConfig& config = model.config();
  validate(prompt, options, config.vocab);
  const EvalScope evaluation(model);
  const NoTape no_tape;

  // A user's layer may mix positions in ways that a cache of keys and values does not record.
  const bool cached = options.use_cache && config.causal && !config.has_custom_layers();
  KeyValueCache cache;
  Random random(options.seed);
  std::vector<Token> text = prompt;
  for (Index drawn = 0; drawn < options.max_tokens; ++drawn) {
    const Tensor logits = next_logits(model, text, cached ? &cache : nullptr);
    const Token token = sample_token(logits.values(), options.sampling, random);
    if (std::count(options.stop_tokens.begin(), options.stop_tokens.end(), token) > 0) break;
    text.push_back(token);
    if (on_token) on_token(token);
  }
  return {text.begin() + std::ssize(prompt), text.end()};
}

}  // namespace headlight
