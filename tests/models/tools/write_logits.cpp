// For checks/test_families.py. Reads "tokens" and perhaps "padding", both [batch, position], and writes the
// logits of one pass as "whole", and those of several passes through a key-value cache as "cached".
#include <headlight/autograd/ops.h>
#include <headlight/data/hdf5.h>
#include <headlight/models/model_file.h>
#include <headlight/nn/cache.h>

#include <algorithm>
#include <iostream>

using namespace headlight;

namespace {

// A prompt, then single tokens, then the last ones at once.
Tensor cached_logits(SequenceLayer& model, const Tensor& tokens, const Tensor& padding) {
  const Index length = tokens.size(1);
  KeyValueCache cache;
  std::vector<Tensor> parts;
  for (Index begin = 0, end = 0; begin < length; begin = end) {
    end = begin < length * 3 / 4 ? std::max(begin + 1, length / 8) : length;
    parts.push_back(
        model(slice(tokens, 1, begin, end),
              {.padding = padding.defined() ? slice(padding, 1, 0, end) : padding, .cache = &cache}));
  }
  return concat(parts, 1);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw Error("usage: write_logits MODEL INPUT.h5 OUTPUT.h5");
  const LoadedModel model = load_model(argv[1]);
  const Hdf5Reader input(argv[2]);
  const Tensor tokens = input.read("tokens");
  const Tensor padding = input.contains("padding") ? input.read("padding") : Tensor();

  Hdf5Writer output(argv[3]);
  output.write("whole", model.module()(tokens, {.padding = padding}));
  output.write("cached", cached_logits(model.module(), tokens, padding));
  output.commit();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
