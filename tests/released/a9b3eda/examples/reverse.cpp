// An encoder-decoder learns to reverse a sequence. Cross-attention is the decoder's only view of the input.
// reverse [SEED]
#include <headlight/autograd/ops.h>
#include <headlight/autograd/random.h>
#include <headlight/autograd/tape.h>
#include <headlight/nn/attention.h>
#include <headlight/nn/block.h>
#include <headlight/optim/adam.h>

#include <cstdlib>
#include <iostream>

using namespace headlight;

constexpr Index symbols = 10;  // and one more, which starts the output
constexpr Index length = 8;
constexpr Index width = 32;

TransformerConfig settings(bool causal) {
  return {.d_model = width, .heads = 2, .d_ff = 64, .causal = causal, .positions = Positions::none};
}

struct EncoderDecoder : Module {
  Embedding& embed = add<Embedding>("embed", symbols + 1, width, 1.0);
  Embedding& place = add<Embedding>("place", length, width, 1.0);
  Block& encoder = add<Block>("encoder", settings(false));
  LayerNorm& memory_norm = add<LayerNorm>("memory_norm", width);
  Block& decoder = add<Block>("decoder", settings(true));
  LayerNorm& query_norm = add<LayerNorm>("query_norm", width);
  MultiHeadAttention& cross = add<MultiHeadAttention>("cross", settings(false));
  Linear& unembed = add<Linear>("unembed", width, symbols);

  Tensor vectors(const Tensor& tokens) { return embed(tokens) + place(arange(tokens.size(1))); }
  Tensor encode(const Tensor& source) { return memory_norm(encoder(vectors(source))); }

  // The logits of each next symbol, given the output so far.
  Tensor decode(const Tensor& output, const Tensor& memory) {
    const Tensor x = decoder(vectors(output));
    return unembed(x + cross(query_norm(x), {.memory = memory}));
  }
};

Tensor reversed(const Tensor& x) {
  return gather(x, 1, broadcast_to(length - 1 - arange(length), x.shape()));
}
Tensor start(Index rows) { return full({rows, 1}, symbols, DType::i32); }

int main(int argc, char** argv) {
  const RandomScope random(argc > 1 ? std::strtoull(argv[1], nullptr, 10) : 0);
  EncoderDecoder model;
  AdamW optimizer(model.parameters(), {.lr = 3e-3});
  for (Index step = 0; step < 800; ++step) {
    const Tensor source = randint({32, length}, symbols);
    const Tensor target = reversed(source);
    Tape tape;
    const Tensor logits = model.decode(concat({start(32), slice(target, 1, 0, -1)}, 1), model.encode(source));
    tape.backward(cross_entropy(logits, target));
    optimizer.step({.max_norm = 1});
    optimizer.zero_grad();
  }

  Tensor pattern;  // [batch, head, output position, input position]
  const Hook hook = model.observe("cross.hook_pattern", [&](const Tensor& value) { pattern = value; });
  const Tensor source = randint({500, length}, symbols);
  const Tensor memory = model.encode(source);
  Tensor output = start(500);
  for (Index i = 0; i < length; ++i) {
    output = concat({output, argmax(slice(model.decode(output, memory), 1, i, i + 1), -1)}, 1);
  }
  output = slice(output, 1, 1, length + 1);

  const double exact = mean(min(cast(equal(output, reversed(source)), DType::f32), 1)).item();
  const Tensor alignment = argmax(mean(pattern, {0, 1}), -1);
  const bool backwards = sum(not_equal(alignment, length - 1 - arange(length))).item() == 0;
  std::cout << "Input:  " << select(source, 0, 0) << "\nOutput: " << select(output, 0, 0) << '\n';
  std::cout << 100 * exact << "% of 500 new sequences come out exactly reversed.\n";
  std::cout << "Cross-attention reads the input backwards. Each output position looks most at:\n";
  std::cout << alignment << '\n';
  return exact >= 0.95 && backwards ? 0 : 1;
}
