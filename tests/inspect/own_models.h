// Models that are no Transformer.
#pragma once

#include <headlight/nn/block.h>

#include "models.h"

namespace headlight::testing {

inline TransformerConfig with_heads(Index heads) {
  TransformerConfig config = small_config();
  config.heads = heads;
  return config;
}

// A block of 2 heads, and then one of 3 that runs twice.
class LoopedModel : public SequenceLayer, public ModelView::Described {
 public:
  Tensor forward(const Tensor& tokens, const AttentionInputs& inputs) override {
    return output(norm(loop(loop(first(embed(tokens), inputs), inputs), inputs)));
  }
  ModelView::Parts parts() override {
    return {.embedding = embed.weight, .final_norm = &norm, .output_matrix = output.weight};
  }

  Embedding& embed = add<Embedding>("embed", 23, 24, 0.3);
  Block& first = add<Block>("first", with_heads(2));
  Block& loop = add<Block>("loop", with_heads(3));
  LayerNorm& norm = add<LayerNorm>("norm", 24);
  Linear& output = add<Linear>("output", 24, 23, LinearOptions{.init_std = 0.3});
};

// The same function with a block of its own for each run, so that no hook point is reached twice.
class UnrolledModel : public LoopedModel {
 public:
  explicit UnrolledModel(LoopedModel& looped) {
    for (const NamedTensor& each : looped.named_parameters()) parameter(each.name).assign(each.tensor);
    again.load_parameters(looped.loop.named_parameters());
  }
  Tensor forward(const Tensor& tokens, const AttentionInputs& inputs) override {
    return output(norm(again(loop(first(embed(tokens), inputs), inputs), inputs)));
  }

  Block& again = add<Block>("again", with_heads(3));
};

// Self-attention from scratch, with its own names and its own order of axes.
class OddModel : public SequenceLayer {
 public:
  Tensor forward(const Tensor& tokens, const AttentionInputs& inputs) override {
    const Tensor x = reshape(embed(tokens), {tokens.size(0), tokens.size(1), 4, 6});
    const Tensor scores = scores_(attention_scores(x, x, {.padding = inputs.padding}));
    const Tensor pattern = transpose(weights_(transpose(softmax(scores), 1, 2)), 1, 2);
    const Tensor z = permute(mixed_(permute(attend(pattern, x), {0, 2, 3, 1})), {0, 3, 1, 2});
    return linear(reshape(z, {tokens.size(0), tokens.size(1), 24}), embed.weight);
  }

  Embedding& embed = add<Embedding>("embed", 23, 24, 1.0);

 private:
  HookPoint& scores_ = add_hook_point("scores", HookAxes::pattern());
  HookPoint& weights_ = add_hook_point("weights", {.position = 1, .head = 2, .key = 3});
  HookPoint& mixed_ = add_hook_point("mixed", {.position = 3, .head = 1});
};

// It reads 4 vectors for each row from the batch's extras, by cross-attention.
class MemoryModel : public Module, public ModelView::Described {
 public:
  static Batch batch(std::uint64_t seed) {
    Batch batch = random_batch(small_config(), seed);
    const RandomScope scope(seed);
    batch.extras = {{"memory", randn({5, 4, 24})}};
    return batch;
  }
  Tensor run(const Batch& batch) {
    const Tensor x = block(embed(batch.tokens), {.padding = batch.padding});
    return linear(x + cross(x, {.memory = batch.extra("memory")}), embed.weight);
  }
  ModelView::Parts parts() override {
    return {.run = [this](const Batch& batch) { return run(batch); }, .example = batch(9)};
  }

  Embedding& embed = add<Embedding>("embed", 23, 24, 0.3);
  Block& block = add<Block>("block", with_heads(3));
  MultiHeadAttention& cross = add<MultiHeadAttention>("cross", with_heads(2));
};

class BigramModel : public SequenceLayer {
 public:
  explicit BigramModel(const TransformerConfig& config)
      : table(add<Embedding>("table", config.vocab, config.vocab, 1.0)) {}
  Tensor forward(const Tensor& tokens, const AttentionInputs& /*inputs*/) override {
    return hook_logits(table(tokens));
  }

  Embedding& table;
  HookPoint& hook_logits = add_hook_point("logits");
};

}  // namespace headlight::testing
