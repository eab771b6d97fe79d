#include <headlight/autograd/ops.h>
#include <headlight/nn/block.h>
#include <headlight/nn/detail/validated.h>
#include <headlight/nn/registry.h>

namespace headlight {

std::unique_ptr<Norm> make_norm(const TransformerConfig& config) {
  if (config.norm == NormKind::rms) return std::make_unique<RMSNorm>(config.d_model, config.norm_epsilon);
  return std::make_unique<LayerNorm>(config.d_model, config.norm_epsilon, config.norm_bias);
}

Block::Block(const TransformerConfig& config, Index layer)
    : ln1(add("ln1", make_norm(detail::validated(config)))),
      attn(add("attn", make_attention(config, layer))),
      ln2(config.d_ff > 0 ? &add("ln2", make_norm(config)) : nullptr),
      mlp(config.d_ff > 0 ? &add("mlp", make_feed_forward(config, layer)) : nullptr),
      layout_(config.layout),
      dropout_(add<Dropout>("dropout", config.dropout)),
      hook_resid_mid_(mlp != nullptr && layout_ != BlockLayout::parallel ? &add_hook_point("hook_resid_mid")
                                                                         : nullptr),
      hook_mlp_out_(mlp != nullptr ? &add_hook_point("hook_mlp_out") : nullptr) {}

Tensor Block::forward(const Tensor& x, const AttentionInputs& inputs) {
  const bool post_norm = layout_ == BlockLayout::post_norm;
  const auto entering = [&](Norm& norm, const Tensor& value) { return post_norm ? value : norm(value); };
  const auto leaving = [&](Norm& norm, const Tensor& value) { return post_norm ? norm(value) : value; };

  const Tensor start = hook_resid_pre_(x);
  Tensor stream = leaving(ln1, start + hook_attn_out_(dropout_(attn(entering(ln1, start), inputs))));
  if (mlp != nullptr) {
    if (hook_resid_mid_ != nullptr) stream = (*hook_resid_mid_)(stream);
    const Tensor input = entering(*ln2, layout_ == BlockLayout::parallel ? start : stream);
    stream = leaving(*ln2, stream + (*hook_mlp_out_)(dropout_((*mlp)(input))));
  }
  return hook_resid_post_(stream);
}

}  // namespace headlight
