#include <headlight/nn/config.h>

namespace headlight::released_nn_config {
template <class T>
using Type = T;
using headlight::Index;
Type<headlight::Activation> use_805() { return headlight::Activation::gelu; }
Type<headlight::Activation> use_806() { return headlight::Activation::gelu_tanh; }
Type<headlight::Activation> use_807() { return headlight::Activation::relu; }
Type<headlight::Activation> use_808() { return headlight::Activation::silu; }
Type<headlight::Activation> use_809() { return headlight::Activation::swiglu; }
Type<headlight::NormKind> use_810() { return headlight::NormKind::layer; }
Type<headlight::NormKind> use_811() { return headlight::NormKind::rms; }
Type<headlight::Positions> use_812() { return headlight::Positions::learned; }
Type<headlight::Positions> use_813() { return headlight::Positions::sinusoidal; }
Type<headlight::Positions> use_814() { return headlight::Positions::rotary; }
Type<headlight::Positions> use_815() { return headlight::Positions::none; }
Type<headlight::BlockLayout> use_816() { return headlight::BlockLayout::pre_norm; }
Type<headlight::BlockLayout> use_817() { return headlight::BlockLayout::post_norm; }
Type<headlight::BlockLayout> use_818() { return headlight::BlockLayout::parallel; }
static_assert(sizeof(headlight::TransformerConfig) > 0);
Type<headlight::Index&> use_819(headlight::TransformerConfig& self) { return self.vocab; }
Type<headlight::Index&> use_820(headlight::TransformerConfig& self) { return self.context; }
Type<headlight::Index&> use_821(headlight::TransformerConfig& self) { return self.layers; }
Type<headlight::Index&> use_822(headlight::TransformerConfig& self) { return self.d_model; }
Type<headlight::Index&> use_823(headlight::TransformerConfig& self) { return self.heads; }
Type<headlight::Index&> use_824(headlight::TransformerConfig& self) { return self.kv_heads; }
Type<headlight::Index&> use_825(headlight::TransformerConfig& self) { return self.d_head; }
Type<headlight::Index&> use_826(headlight::TransformerConfig& self) { return self.d_ff; }
Type<bool&> use_827(headlight::TransformerConfig& self) { return self.causal; }
Type<bool&> use_828(headlight::TransformerConfig& self) { return self.tied; }
Type<headlight::Positions&> use_829(headlight::TransformerConfig& self) { return self.positions; }
Type<double&> use_830(headlight::TransformerConfig& self) { return self.rotary_base; }
Type<headlight::Index&> use_831(headlight::TransformerConfig& self) { return self.rotary_dims; }
Type<headlight::Activation&> use_832(headlight::TransformerConfig& self) { return self.activation; }
Type<headlight::BlockLayout&> use_833(headlight::TransformerConfig& self) { return self.layout; }
Type<headlight::NormKind&> use_834(headlight::TransformerConfig& self) { return self.norm; }
Type<double&> use_835(headlight::TransformerConfig& self) { return self.norm_epsilon; }
Type<bool&> use_836(headlight::TransformerConfig& self) { return self.norm_bias; }
Type<bool&> use_837(headlight::TransformerConfig& self) { return self.attention_bias; }
Type<bool&> use_838(headlight::TransformerConfig& self) { return self.ffn_bias; }
Type<double&> use_839(headlight::TransformerConfig& self) { return self.dropout; }
Type<double&> use_840(headlight::TransformerConfig& self) { return self.init_std; }
Type<double&> use_841(headlight::TransformerConfig& self) { return self.attention_output_init; }
Type<double&> use_842(headlight::TransformerConfig& self) { return self.ffn_output_init; }
Type<std::string&> use_843(headlight::TransformerConfig& self) { return self.attention; }
Type<std::string&> use_844(headlight::TransformerConfig& self) { return self.feed_forward; }
Type<std::string&> use_845(headlight::TransformerConfig& self) { return self.block; }
Type<headlight::Index> use_846(const headlight::TransformerConfig& self) { return self.head_size(); }
Type<headlight::Index> use_847(const headlight::TransformerConfig& self) { return self.kv_head_count(); }
Type<bool> use_848(const headlight::TransformerConfig& self) { return self.has_custom_layers(); }
Type<void> use_849(const headlight::TransformerConfig& self) { return self.validate(); }
Type<bool> use_850(const headlight::TransformerConfig& self, Type<const headlight::TransformerConfig&> a0) {
  return self == a0;
}
Type<headlight::TransformerConfig> use_851(
    Type<headlight::Index> a0, Type<headlight::Index> a1, Type<headlight::Index> a2,
    Type<headlight::Index> a3, Type<headlight::Index> a4, Type<headlight::Index> a5,
    Type<headlight::Index> a6, Type<headlight::Index> a7, Type<bool> a8, Type<bool> a9,
    Type<headlight::Positions> a10, Type<double> a11, Type<headlight::Index> a12,
    Type<headlight::Activation> a13, Type<headlight::BlockLayout> a14, Type<headlight::NormKind> a15,
    Type<double> a16, Type<bool> a17, Type<bool> a18, Type<bool> a19, Type<double> a20, Type<double> a21,
    Type<double> a22, Type<double> a23, Type<std::string> a24, Type<std::string> a25, Type<std::string> a26) {
  return {std::move(a0),  std::move(a1),  std::move(a2),  std::move(a3),  std::move(a4),  std::move(a5),
          std::move(a6),  std::move(a7),  std::move(a8),  std::move(a9),  std::move(a10), std::move(a11),
          std::move(a12), std::move(a13), std::move(a14), std::move(a15), std::move(a16), std::move(a17),
          std::move(a18), std::move(a19), std::move(a20), std::move(a21), std::move(a22), std::move(a23),
          std::move(a24), std::move(a25), std::move(a26)};
}
Type<headlight::TransformerConfig> use_852(
    Type<headlight::Index> a0, Type<headlight::Index> a1, Type<headlight::Index> a2,
    Type<headlight::Index> a3, Type<headlight::Index> a4, Type<headlight::Index> a5,
    Type<headlight::Index> a6, Type<headlight::Index> a7, Type<bool> a8, Type<bool> a9,
    Type<headlight::Positions> a10, Type<double> a11, Type<headlight::Index> a12,
    Type<headlight::Activation> a13, Type<headlight::BlockLayout> a14, Type<headlight::NormKind> a15,
    Type<double> a16, Type<bool> a17, Type<bool> a18, Type<bool> a19, Type<double> a20, Type<double> a21,
    Type<double> a22, Type<double> a23, Type<std::string> a24, Type<std::string> a25, Type<std::string> a26) {
  return {.vocab = std::move(a0),
          .context = std::move(a1),
          .layers = std::move(a2),
          .d_model = std::move(a3),
          .heads = std::move(a4),
          .kv_heads = std::move(a5),
          .d_head = std::move(a6),
          .d_ff = std::move(a7),
          .causal = std::move(a8),
          .tied = std::move(a9),
          .positions = std::move(a10),
          .rotary_base = std::move(a11),
          .rotary_dims = std::move(a12),
          .activation = std::move(a13),
          .layout = std::move(a14),
          .norm = std::move(a15),
          .norm_epsilon = std::move(a16),
          .norm_bias = std::move(a17),
          .attention_bias = std::move(a18),
          .ffn_bias = std::move(a19),
          .dropout = std::move(a20),
          .init_std = std::move(a21),
          .attention_output_init = std::move(a22),
          .ffn_output_init = std::move(a23),
          .attention = std::move(a24),
          .feed_forward = std::move(a25),
          .block = std::move(a26)};
}
}  // namespace headlight::released_nn_config
