// Reads and edits the inside of a transformer.
#include <headlight/autograd/ops.h>
#include <headlight/nn/transformer.h>

#include <iostream>

using namespace headlight;

int main() {
  Transformer model({.vocab = 64, .context = 64, .layers = 2, .d_model = 64, .heads = 4});
  const Tensor tokens = tensor({1, 5}, {0, 7, 3, 7, 3}, DType::i32);  // [batch, position]
  const Tensor logits = model(tokens);                                // [batch, position, vocab]

  Tensor pattern;  // [batch, head, query, key]
  const Hook watch = model.observe("blocks.0.attn.hook_pattern", [&](const Tensor& x) { pattern = x; });
  const double watched = max(abs(model(tokens) - logits)).item();
  std::cout << "Head 0.2, a row for each query:\n" << select(select(pattern, 0, 0), 0, 2) << '\n';
  std::cout << "Watching it moves the logits by " << watched << ".\n";

  const Tensor keep = tensor({4, 1}, {1, 1, 0, 1});  // z is [batch, position, head, d_head]
  const Hook silence = model.edit("blocks.0.attn.hook_z", [&](const Tensor& z) { return z * keep; });
  const double silenced = max(abs(model(tokens) - logits)).item();
  std::cout << "Silencing it moves them by up to " << silenced << ".\n";
  return watched == 0 && silenced > 0 ? 0 : 1;
}
