// Puts layers of your own into a Transformer, or a model of your own in its place. Register one under a name,
// and give that name in the config. Checkpoints store the name, so register it before loading too.
//
//   register_attention<SmearedAttention>("smeared");
//   register_feed_forward<Experts>("experts", {{"experts", 4, "Experts in each layer"}});
//   register_feed_forward("wide", [](const TransformerConfig& config) { return std::make_unique<Wide>(config,
//   3); }); Transformer model({.attention = "smeared"});
//
// A class is built from (const TransformerConfig&) or (const TransformerConfig&, Index layer), and a function
// that makes the layer takes the same. For a layer without weights, its forward function is enough.
#pragma once

#include <headlight/nn/config.h>
#include <headlight/nn/module.h>
#include <headlight/nn/own_settings.h>

namespace headlight {

namespace detail {
using LayerPlace = std::string TransformerConfig::*;  // the setting that names the layer
using LayerFactory = std::function<std::unique_ptr<Module>(const TransformerConfig& config, Index layer)>;
void register_layer(LayerPlace place, const std::string& name, LayerFactory factory,
                    const std::vector<OwnSetting>& settings);

template <class M>
std::unique_ptr<M> construct(const TransformerConfig& config, [[maybe_unused]] Index layer) {
  if constexpr (std::constructible_from<M, const TransformerConfig&, Index>) {
    return std::make_unique<M>(config, layer);
  } else {
    return std::make_unique<M>(config);
  }
}

std::unique_ptr<Layer> layer_of(std::function<Tensor(const Tensor&)> forward);
std::unique_ptr<SequenceLayer> layer_of(std::function<Tensor(const Tensor&, const AttentionInputs&)> forward);

template <class Base, class F>
LayerFactory factory_of(F function) {
  return
      [function](const TransformerConfig& config, [[maybe_unused]] Index layer) -> std::unique_ptr<Module> {
        std::unique_ptr<Base> made;
        if constexpr (std::invocable<F, const TransformerConfig&, Index>) {
          made = function(config, layer);
        } else if constexpr (std::invocable<F, const TransformerConfig&>) {
          made = function(config);
        } else {
          made = layer_of(function);
        }
        return made;
      };
}
}  // namespace detail

template <std::copy_constructible F>
void register_attention(const std::string& name, F function, const std::vector<OwnSetting>& settings = {}) {
  detail::register_layer(&TransformerConfig::attention, name,
                         detail::factory_of<SequenceLayer>(std::move(function)), settings);
}

template <std::derived_from<SequenceLayer> M>
void register_attention(const std::string& name, const std::vector<OwnSetting>& settings = {}) {
  register_attention(name, detail::construct<M>, settings);
}

template <std::copy_constructible F>
void register_feed_forward(const std::string& name, F function,
                           const std::vector<OwnSetting>& settings = {}) {
  detail::register_layer(&TransformerConfig::feed_forward, name,
                         detail::factory_of<Layer>(std::move(function)), settings);
}

template <std::derived_from<Layer> M>
void register_feed_forward(const std::string& name, const std::vector<OwnSetting>& settings = {}) {
  register_feed_forward(name, detail::construct<M>, settings);
}

template <std::copy_constructible F>
void register_block(const std::string& name, F function, const std::vector<OwnSetting>& settings = {}) {
  detail::register_layer(&TransformerConfig::block, name,
                         detail::factory_of<SequenceLayer>(std::move(function)), settings);
}

template <std::derived_from<SequenceLayer> M>
void register_block(const std::string& name, const std::vector<OwnSetting>& settings = {}) {
  register_block(name, detail::construct<M>, settings);
}

// A whole model, from i32 tokens [batch, position] to logits [batch, position, vocab].
template <std::copy_constructible F>
void register_architecture(const std::string& name, F function,
                           const std::vector<OwnSetting>& settings = {}) {
  detail::register_layer(&TransformerConfig::architecture, name,
                         detail::factory_of<SequenceLayer>(std::move(function)), settings);
}

template <std::derived_from<SequenceLayer> M>
void register_architecture(const std::string& name, const std::vector<OwnSetting>& settings = {}) {
  register_architecture(name, detail::construct<M>, settings);
}

// The layer that the config names. An unregistered name throws an InputError that says which.
std::unique_ptr<SequenceLayer> make_attention(const TransformerConfig& config, Index layer);
std::unique_ptr<Layer> make_feed_forward(const TransformerConfig& config, Index layer);
std::unique_ptr<SequenceLayer> make_block(const TransformerConfig& config, Index layer);

// The architecture that the config names, or a Transformer. The seed decides the initial weights.
std::unique_ptr<SequenceLayer> make_architecture(const TransformerConfig& config, std::uint64_t seed = 0);

}  // namespace headlight
