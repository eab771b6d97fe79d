#include <headlight/autograd/ops.h>
#include <headlight/nn/attention.h>
#include <headlight/nn/block.h>
#include <headlight/nn/detail/head_inputs.h>
#include <headlight/nn/detail/validated.h>
#include <headlight/nn/registry.h>

namespace headlight {
namespace {

class NoNorm : public Norm {
 public:
  Tensor forward(const Tensor& x) override { return x; }
};

// The norm of each copy in [batch, position, reader, d_model]. Its observers have seen the stream already,
// but an edit of its scale or its result must reach every reader.
Tensor norm_of_copies(Norm& norm, const Tensor& copies) {
  const bool intercepted = norm.normalizes() && (norm.hook_point("hook_scale").intercepted() ||
                                                 norm.hook_point("hook_normalized").intercepted());
  if (!intercepted) return detail::norm_without_hooks(norm, copies);
  return detail::for_each_copy(copies, 1,
                               [&](const Tensor& copy) { return unsqueeze(norm(select(copy, 2, 0)), 2); });
}

}  // namespace

std::unique_ptr<Norm> make_norm(const TransformerConfig& config) {
  if (config.norm == NormKind::none) return std::make_unique<NoNorm>();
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
      hook_resid_mid_(mlp != nullptr && layout_ != BlockLayout::parallel
                          ? &add_hook_point("hook_resid_mid", HookAxes::stream())
                          : nullptr),
      hook_mlp_in_(mlp != nullptr ? &add_hook_point("hook_mlp_in", HookAxes::stream()) : nullptr),
      hook_mlp_out_(mlp != nullptr ? &add_hook_point("hook_mlp_out", HookAxes::stream()) : nullptr) {
  detail::number_attention_layers(*this, layer);
}

Tensor Block::forward(const Tensor& input, const AttentionInputs& inputs) {
  const Tensor start = hook_resid_pre_(input);
  const auto attend = [&](const Tensor& x) {
    return hook_attn_out_(dropout_(attend_through_hooks(start, x, inputs)));
  };
  const auto feed = [&](const Tensor& x) { return (*hook_mlp_out_)(dropout_((*mlp)(x))); };
  const auto mid = [&](const Tensor& x) { return (*hook_resid_mid_)(x); };
  const auto mlp_in = [&](const Tensor& x) { return (*hook_mlp_in_)(x); };

  Tensor x = start;
  if (mlp == nullptr) {
    x = layout_ == BlockLayout::post_norm ? ln1(x + attend(x)) : x + attend(ln1(x));
    return hook_resid_post_(x);
  }
  Norm& ln2 = *this->ln2;
  switch (layout_) {
    case BlockLayout::pre_norm:
      x = mid(x + attend(ln1(x)));
      x = x + feed(ln2(mlp_in(x)));
      break;
    case BlockLayout::post_norm:
      x = mid(ln1(x + attend(x)));
      x = ln2(x + feed(mlp_in(x)));
      break;
    case BlockLayout::parallel:
      x = x + attend(ln1(start));
      x = x + feed(ln2(mlp_in(start)));
      break;
  }
  return hook_resid_post_(x);
}

std::optional<Block::HeadHooks> Block::add_head_hooks() {
  const auto* const attention = dynamic_cast<const MultiHeadAttention*>(&attn);
  if (attention == nullptr) return std::nullopt;
  return HeadHooks{.attn_in = add_hook_point_on_request("hook_attn_in", HookAxes::per_head()),
                   .q_input = add_hook_point_on_request("hook_q_input", HookAxes::per_head()),
                   .k_input = add_hook_point_on_request("hook_k_input", HookAxes::per_head()),
                   .v_input = add_hook_point_on_request("hook_v_input", HookAxes::per_head()),
                   .heads = attention->heads,
                   .kv_heads = attention->kv_heads};
}

// attn(x), where x is what the heads read of the stream unless a hook gives them copies of their own.
Tensor Block::attend_through_hooks(const Tensor& stream, const Tensor& x, const AttentionInputs& inputs) {
  if (!head_hooks_) return attn(x, inputs);
  const HeadHooks& hooks = *head_hooks_;
  const bool watched = hooks.attn_in.watched() || hooks.q_input.watched() || hooks.k_input.watched() ||
                       hooks.v_input.watched();
  if (!watched || stream.rank() != 3) return attn(x, inputs);  // which refuses any other rank

  const auto copies_for = [&](Index readers) {
    return broadcast_to(unsqueeze(stream, 2), {stream.size(0), stream.size(1), readers, stream.size(2)});
  };
  const Tensor attn_in = hooks.attn_in(copies_for(hooks.heads));
  const bool heads_differ = hooks.attn_in.intercepted();  // then grouped heads cannot share keys and values
  const auto read_through = [&](const HookPoint& hook, Index readers) -> Tensor {
    const Tensor copies = detail::for_each_copy(heads_differ ? attn_in : copies_for(readers), readers, hook);
    if (!heads_differ && !hook.intercepted()) return {};
    return layout_ == BlockLayout::post_norm ? copies : norm_of_copies(ln1, copies);
  };
  detail::HeadInputs own{.q = read_through(hooks.q_input, hooks.heads)};
  if (!inputs.memory.defined()) {
    own.k = read_through(hooks.k_input, hooks.kv_heads);
    own.v = read_through(hooks.v_input, hooks.kv_heads);
  }
  return detail::attend_with(own, attn, x, inputs);
}

}  // namespace headlight
