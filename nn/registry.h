// Puts layers of your own into a Transformer. Register a class under a name, and give that name in the
// config. Checkpoints store the name, so register it before loading too.
//
//   register_attention<SmearedAttention>("smeared");
//   Transformer model({.attention = "smeared"});
//
// The class is built from (const TransformerConfig&), or from (const TransformerConfig&, Index layer).
#pragma once

#include <headlight/nn/config.h>
#include <headlight/nn/module.h>

namespace headlight {

namespace detail {
enum class LayerKind { attention, feed_forward, block };
using LayerFactory = std::unique_ptr<Module> (*)(const TransformerConfig& config, Index layer);
void register_layer(LayerKind kind, const std::string& name, LayerFactory factory);

template <class M>
std::unique_ptr<Module> construct(const TransformerConfig& config, [[maybe_unused]] Index layer) {
  if constexpr (std::constructible_from<M, const TransformerConfig&, Index>) {
    return std::make_unique<M>(config, layer);
  } else {
    return std::make_unique<M>(config);
  }
}
}  // namespace detail

template <std::derived_from<SequenceLayer> M>
void register_attention(const std::string& name) {
  detail::register_layer(detail::LayerKind::attention, name, detail::construct<M>);
}

template <std::derived_from<Layer> M>
void register_feed_forward(const std::string& name) {
  detail::register_layer(detail::LayerKind::feed_forward, name, detail::construct<M>);
}

template <std::derived_from<SequenceLayer> M>
void register_block(const std::string& name) {
  detail::register_layer(detail::LayerKind::block, name, detail::construct<M>);
}

// The layer that the config names. An unregistered name throws an InputError that says which.
std::unique_ptr<SequenceLayer> make_attention(const TransformerConfig& config, Index layer);
std::unique_ptr<Layer> make_feed_forward(const TransformerConfig& config, Index layer);
std::unique_ptr<SequenceLayer> make_block(const TransformerConfig& config, Index layer);

}  // namespace headlight
