// Keeps the activations that were asked for, and no others.
#pragma once

#include <headlight/data/tokenizer.h>
#include <headlight/inspect/head.h>

#include <filesystem>

namespace headlight {

// The hooks that the names select, in the model's order. A name is whole ("blocks.0.attn.hook_z"), an ending
// ("hook_z", "attn.hook_z") or has stars ("blocks.0.*"). One that selects nothing throws an InputError that
// lists the valid names.
std::vector<std::string> select_hooks(const Module& model, const std::vector<std::string>& names);

// Runs tokens [batch, position] in evaluation mode, and returns the selected hooks' values.
std::vector<NamedTensor> record_activations(Transformer& model, const Tensor& tokens,
                                            const std::vector<std::string>& hooks);

// Every head's pattern on one sequence, as [query, key], in the order of score_heads(); or only some heads'.
struct HeadPattern {
  Head head;
  Tensor pattern;
};
std::vector<HeadPattern> attention_patterns(Transformer& model, const std::vector<Token>& tokens,
                                            const std::vector<Head>& only = {});

// Writes `tokens`, `logits` and the selected hooks, or all of them if none is named, to an HDF5 file. It
// replaces an earlier dump, and no other file.
void dump_activations(Transformer& model, const Tensor& tokens, const std::filesystem::path& file,
                      const std::vector<std::string>& hooks = {});

}  // namespace headlight
