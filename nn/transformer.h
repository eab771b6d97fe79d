#pragma once

#include <headlight/nn/config.h>
#include <headlight/nn/layers.h>

namespace headlight {

class MultiHeadAttention;

// i32 tokens [batch, position] -> logits [batch, position, vocab].
//
// Parameters: embed.weight, pos_embed.weight, blocks.L.{ln1, attn.qkv, attn.out, ln2, mlp.gate, mlp.up,
// mlp.down}.{weight, bias}, blocks.L.attn.{q_norm.weight, k_norm.weight, sink}, ln_final.{weight, bias} and
// unembed.weight, as far as the config has them.
// Hook points: hook_embed, hook_pos_embed (learned and sinusoidal positions) and those of the blocks and
// norms. Positions follow inputs.padding, so a padded row gives the logits of the row alone.
class Transformer : public SequenceLayer {
 public:
  explicit Transformer(const TransformerConfig& config, std::uint64_t seed = 0);

  Tensor forward(const Tensor& tokens, const AttentionInputs& inputs) override;

  // The two halves of forward: up to the last block's output, and the final norm with the output matrix.
  Tensor residual(const Tensor& tokens, const AttentionInputs& inputs = {});
  Tensor logits(const Tensor& residual);

  const TransformerConfig& config() const { return config_; }
  SequenceLayer& block(Index layer) const;
  MultiHeadAttention* attention(Index layer) const;  // null if blocks.L.attn is some other kind of module
  Norm& final_norm() const { return *ln_final_; }
  Tensor embedding_matrix() const { return embed_->weight; }  // [vocab, d_model]
  Tensor output_matrix() const { return output_matrix_; }     // [vocab, d_model]

 private:
  Tensor position_vectors(Index past, Index count, const Tensor& padding, DType dtype) const;

  TransformerConfig config_;
  Embedding* embed_ = nullptr;
  Embedding* pos_embed_ = nullptr;
  HookPoint* hook_embed_ = nullptr;
  HookPoint* hook_pos_embed_ = nullptr;
  Dropout* dropout_ = nullptr;
  std::vector<SequenceLayer*> blocks_;
  Norm* ln_final_ = nullptr;
  Tensor output_matrix_;
};

}  // namespace headlight
