// Keeps the activations that were asked for, and no others.
#pragma once

#include <headlight/data/tokenizer.h>
#include <headlight/inspect/rules.h>

#include <filesystem>

namespace headlight {

// The hooks that the names select, in the model's order. A name is whole ("blocks.0.attn.hook_z"), an ending
// ("hook_z", "attn.hook_z") or has stars ("blocks.0.*"). A hook that is only there on request needs its last
// part spelled out. A name that selects nothing throws an InputError that lists the valid names.
std::vector<std::string> select_hooks(const Module& model, const std::vector<std::string>& names);

// Runs tokens [batch, position] in evaluation mode, and returns the selected hooks' values in the order of
// the pass. A hook's second visit is named "hook@1".
std::vector<NamedTensor> record_activations(const ModelView& model, const Tensor& tokens,
                                            const std::vector<std::string>& hooks);
std::vector<NamedTensor> record_activations(const ModelView& model, const Batch& batch,
                                            const std::vector<std::string>& hooks);

// Every head's pattern on one sequence, as [query, key], in the order of score_heads(); or only some heads'.
struct HeadPattern {
  Head head;
  Tensor pattern;
};
std::vector<HeadPattern> attention_patterns(const ModelView& model, const std::vector<Token>& tokens,
                                            const std::vector<Head>& only = {});
std::vector<HeadPattern> attention_patterns(const ModelView& model, const Batch& batch,  // of its first row
                                            const std::vector<Head>& only = {});

// What a dump can hold beside the activations.
struct DumpExtras {
  std::optional<Tokenizer> tokenizer;  // gives `token_text`
  std::vector<HeadRule> rules;         // give a `rule_pattern` beside each layer's dumped pattern
};

// Writes `tokens`, `logits`, any `padding` and the selected hooks, or all of them if none is named, to an
// HDF5 file. It replaces an earlier dump, and no other file.
void dump_activations(const ModelView& model, const Tensor& tokens, const std::filesystem::path& file,
                      const std::vector<std::string>& hooks = {});
void dump_activations(const ModelView& model, const std::vector<Batch>& batches,  // those of the longest rows
                      const std::filesystem::path& file, const std::vector<std::string>& hooks = {});
void dump_activations(const ModelView& model, const std::vector<Batch>& batches,
                      const std::filesystem::path& file, const std::vector<std::string>& hooks,
                      const DumpExtras& extras);

}  // namespace headlight
