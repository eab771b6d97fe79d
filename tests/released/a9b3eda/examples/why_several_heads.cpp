// One attention layer must name the tokens 1, 2, 3 and 4 places back, all at once. Its parameters are the
// same for any number of heads. why_several_heads [SEED]
#include <headlight/autograd/ops.h>
#include <headlight/autograd/random.h>
#include <headlight/autograd/tape.h>
#include <headlight/nn/block.h>
#include <headlight/optim/adam.h>
#include <headlight/optim/schedule.h>

#include <cstdio>
#include <cstdlib>

using namespace headlight;

constexpr Index symbols = 16;
constexpr Index lookups = 4;
constexpr Index length = 24;
constexpr Index width = 64;

struct Model : Layer {
  explicit Model(Index heads)
      : block(add<Block>("block", TransformerConfig{.d_model = width, .heads = heads, .d_ff = 0})) {}

  // [batch, position] -> [batch, position, lookup, symbol], for the positions that have four before them.
  Tensor forward(const Tensor& tokens) override {
    const Tensor x = slice(block(embed(tokens)), 1, lookups, length);
    return reshape(answer(norm(x)), {tokens.size(0), -1, lookups, symbols});
  }

  Embedding& embed = add<Embedding>("embed", symbols, width);
  Block& block;
  LayerNorm& norm = add<LayerNorm>("norm", width);
  Linear& answer = add<Linear>("answer", width, lookups* symbols);
};

Tensor targets_of(const Tensor& tokens) {
  std::vector<Tensor> earlier;
  for (Index back = 1; back <= lookups; ++back)
    earlier.push_back(slice(tokens, 1, lookups - back, length - back));
  return stack(earlier, -1);
}

// The share of new positions at which all four lookups are right.
double train_and_test(Index heads, std::uint64_t seed) {
  const RandomScope random(seed);
  Model model(heads);
  AdamW optimizer(model.parameters(), {.lr = 3e-3, .beta2 = 0.98});
  const Schedule schedule{.warmup_steps = 50};
  for (Index step = 0; step < 1000; ++step) {
    const Tensor tokens = randint({32, length}, symbols);
    Tape tape;
    tape.backward(cross_entropy(model(tokens), targets_of(tokens)));
    optimizer.step({.lr_factor = schedule.factor(step), .max_norm = 1});
    optimizer.zero_grad();
  }
  const Tensor tokens = randint({256, length}, symbols);
  const Tensor right = cast(equal(argmax(model(tokens), -1), targets_of(tokens)), DType::f32);
  const double share = mean(min(right, -1)).item();
  std::printf("%5ld  %10ld  %13.1f%%\n", heads, model.parameter_count(), 100 * share);
  return share;
}

int main(int argc, char** argv) {
  const std::uint64_t seed = argc > 1 ? std::strtoull(argv[1], nullptr, 10) : 0;
  std::puts("heads  parameters  all four right");
  bool holds = true;
  for (const Index heads : {1, 2, 4, 8}) {
    const double share = train_and_test(heads, seed);
    if (heads == 1) holds = holds && share < 0.5;
    if (heads >= lookups) holds = holds && share >= 0.95;
  }
  std::puts(
      "A head returns one weighted average, which blurs the tokens that it mixes. Four heads can each\n"
      "fetch one token, at no cost in parameters.");
  return holds ? 0 : 1;
}
