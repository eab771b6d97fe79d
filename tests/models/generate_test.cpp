#include <headlight/autograd/host.h>
#include <headlight/autograd/tape.h>
#include <headlight/models/generate.h>
#include <headlight/nn/attention.h>
#include <headlight/nn/registry.h>

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "models.h"
#include "support/checks.h"

using namespace headlight;
using namespace headlight::testing;

namespace {

using Tokens = std::vector<Token>;

// Greedy decoding by whole forward passes over the newest tokens.
Tokens plain_greedy(Transformer& model, Tokens text, Index count) {
  for (Index i = 0; i < count; ++i) {
    const Index length = std::min<Index>(std::ssize(text), model.config().context);
    const Tensor logits = model(tensor({1, length}, Tokens(text.end() - length, text.end())));
    text.push_back(static_cast<Token>(argmax(logits, -1).at({0, length - 1})));
  }
  return {text.end() - count, text.end()};
}

// Checks how often each token is drawn when their probabilities are 0.1, 0.4, 0.2, 0.3 and 0.
void check_shares(const SamplingOptions& options, const std::vector<double>& weights) {
  constexpr int draws = 20'000;
  const std::vector<float> logits = {std::log(10.F), std::log(40.F), std::log(20.F), std::log(30.F),
                                     -INFINITY};
  Random random(0);
  std::vector<double> counts(logits.size());
  for (int i = 0; i < draws; ++i) ++counts.at(sample_token(logits, options, random));
  double total = 0;
  for (const double weight : weights) total += weight;
  for (std::size_t token = 0; token < counts.size(); ++token) {
    const double share = weights[token] / total;
    CHECK(std::abs(counts[token] - draws * share) <= 5 * std::sqrt(draws * share * (1 - share)));
  }
}

// Each key depends on all the keys in the window, so a cache of earlier keys would be stale.
struct PooledKeys : MultiHeadAttention {
  explicit PooledKeys(const TransformerConfig& config) : MultiHeadAttention(config) {
    change_keys([](const Tensor& k) { return k + mean(k, 1, true); });
  }
};

// Prefers what Transformer does not, by an amount that depends on every position.
struct Contrary : Transformer {
  using Transformer::Transformer;
  Tensor forward(const Tensor& tokens, const AttentionInputs& inputs) override {
    const Tensor stock = Transformer::forward(tokens, inputs);
    return mean(stock, 1, true) * 0.5 - stock;
  }
};

// No Transformer: it predicts the sum of the tokens that it sees.
struct TokenSum : SequenceLayer {
  explicit TokenSum(const TransformerConfig& config) : vocab(config.vocab) {}
  Tensor forward(const Tensor& tokens, const AttentionInputs& /*inputs*/) override {
    std::vector<float> logits(tokens.size(1) * vocab);
    Index position = 0;
    Index total = 0;
    for (const Token token : tokens.to_vector<Token>()) {
      total += token;
      logits[position++ * vocab + total % vocab] = 1;
    }
    return tensor({1, tokens.size(1), vocab}, logits) * gain;
  }
  Index vocab;
  Tensor gain = add_parameter("gain", ones({1}));
};

}  // namespace

TEST_CASE("cached and uncached generation agree with whole forward passes, within and past the context") {
  register_attention<PooledKeys>("pooled_keys");
  std::vector<TransformerConfig> configs = {gpt2_config(),    scaled_llama_config(), neox_config(),
                                            mistral_config(), qwen2_config(),        qwen3_config()};
  configs.push_back({.context = 19, .kv_heads = 1, .positions = Positions::sinusoidal});
  configs.push_back({.context = 19, .d_ff = 0, .layout = BlockLayout::post_norm});
  configs.push_back({.context = 19, .causal = false});
  configs.push_back({.context = 19, .attention = "pooled_keys"});
  for (const TransformerConfig& config : configs) {
    const LoadedModel loaded = random_model(config);
    Transformer& model = *loaded.transformer;
    for (const Index length : {1, 5, 19, 23}) {
      const Tokens prompt = randint({length}, 37).to_vector<Token>();
      CHECK(generate(model, prompt, {.max_tokens = 24, .sampling = {.temperature = 0}}) ==
            plain_greedy(model, prompt, 24));
      CHECK(generate(model, prompt, {.max_tokens = 24}) ==
            generate(model, prompt, {.max_tokens = 24, .use_cache = false}));
    }
  }
}

TEST_CASE("with the cache, each position is computed once") {
  const LoadedModel model = random_model(llama_config());
  Index positions = 0;
  const Hook hook =
      model.transformer->observe("hook_embed", [&](const Tensor& x) { positions += x.size(1); });
  generate(*model.transformer, {1, 2, 3}, {.max_tokens = 10});
  CHECK(positions == 3 + 9);
  generate(model.module(), model.config(), {1, 2, 3}, {.max_tokens = 10});
  CHECK(positions == 2 * (3 + 9));
}

TEST_CASE("generation goes through a subclass's forward") {
  const GenerateOptions greedy{.max_tokens = 24, .sampling = {.temperature = 0}};
  Contrary contrary(llama_config());
  Transformer stock(llama_config());
  CHECK(generate(contrary, {1, 2, 3}, greedy) == plain_greedy(contrary, {1, 2, 3}, 24));
  CHECK(generate(contrary, {1, 2, 3}, greedy) != generate(stock, {1, 2, 3}, greedy));
}

TEST_CASE("a stored model of another architecture generates, from the newest tokens that fit") {
  register_architecture<TokenSum>("token_sum");
  const TransformerConfig config{.vocab = 10, .context = 3, .architecture = "token_sum"};
  const ScratchFolder folder;
  save_model(folder / "model.h5", TokenSum(config), config);
  const LoadedModel model = load_model(folder / "model.h5");
  CHECK(generate(model.module(), model.config(), {1, 2}, {.max_tokens = 4, .sampling = {.temperature = 0}}) ==
        Tokens{3, 6, 1, 0});
  CHECK_THROWS_WITH_AS(generate(model.module(), {.vocab = 11}, {1, 2}),
                       doctest::Contains("logits [1, 2, 11]"), InputError);
}

TEST_CASE("the host can stop generation") {
  const LoadedModel model = random_model(gpt2_config());
  int drawn = 0;
  const HostScope host({.stop = [&] { return drawn == 3; }});
  CHECK_THROWS_AS(generate(*model.transformer, {1}, {}, [&](Token) { ++drawn; }), Stopped);
  CHECK(drawn == 3);
}

TEST_CASE("a seed fixes the text, whatever mode the model is in") {
  const LoadedModel loaded = random_model(gpt2_config());
  Transformer& model = *loaded.transformer;
  const Tokens text = generate(model, {1}, {.max_tokens = 15, .seed = 3});
  CHECK(text != generate(model, {1}, {.max_tokens = 15, .seed = 4}));
  model.train();
  const Tape tape;
  CHECK(text == generate(model, {1}, {.max_tokens = 15, .seed = 3}));
  CHECK(model.training());
}

TEST_CASE("tokens are streamed, and a stop token ends the text") {
  const LoadedModel model = random_model(neox_config());
  Tokens streamed;
  Tokens text =
      generate(*model.transformer, {1}, {.max_tokens = 12}, [&](Token t) { streamed.push_back(t); });
  CHECK(streamed == text);
  const Token stop = text.at(6);
  text.erase(std::find(text.begin(), text.end(), stop), text.end());
  CHECK(generate(*model.transformer, {1}, {.max_tokens = 12, .stop_tokens = {stop}}) == text);
  CHECK(generate(*model.transformer, {1}, {.max_tokens = 0}).empty());
}

TEST_CASE("temperature, top-k and top-p shape the distribution") {
  check_shares({.temperature = 1}, {1, 4, 2, 3, 0});
  check_shares({.temperature = 0.5}, {1, 16, 4, 9, 0});
  check_shares({.temperature = 0}, {0, 1, 0, 0, 0});
  check_shares({.temperature = 1e-300}, {0, 1, 0, 0, 0});
  check_shares({.temperature = 1, .top_k = 2}, {0, 4, 0, 3, 0});
  check_shares({.temperature = 1, .top_k = 99}, {1, 4, 2, 3, 0});
  check_shares({.temperature = 1, .top_p = 0.75}, {0, 4, 2, 3, 0});
  check_shares({.temperature = 1, .top_p = 1e-9}, {0, 1, 0, 0, 0});
  check_shares({.temperature = 1, .top_k = 3, .top_p = 0.75}, {0, 4, 0, 3, 0});
}

TEST_CASE("a bad request is refused by name") {
  const LoadedModel model = random_model(neox_config());
  const auto refused = [&](const Tokens& prompt, const GenerateOptions& options, const char* cause) {
    CHECK_THROWS_WITH_AS(generate(*model.transformer, prompt, options), doctest::Contains(cause), InputError);
  };
  refused({}, {}, "prompt is empty");
  refused({1, 37}, {}, "token 37");
  refused({-1}, {}, "token -1");
  refused({1}, {.max_tokens = -1}, "max_tokens");
  refused({1}, {.sampling = {.temperature = -1}}, "temperature");
  refused({1}, {.sampling = {.top_k = -1}}, "top_k");
  refused({1}, {.sampling = {.top_p = 0}}, "top_p");
  refused({1}, {.sampling = {.top_p = 1.5}}, "top_p");

  model.transformer->parameter("ln_final.weight").fill(NAN);
  CHECK_THROWS_AS(generate(*model.transformer, {1}), NonFiniteError);
}
