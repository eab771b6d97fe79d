#include <headlight/nn/attention.h>
#include <headlight/nn/block.h>
#include <headlight/nn/feed_forward.h>
#include <headlight/nn/registry.h>

#include <fmt/format.h>

#include <map>
#include <mutex>

namespace headlight {
namespace {

using detail::LayerFactory;
using detail::LayerKind;

struct Registry {
  std::mutex mutex;
  std::map<std::pair<LayerKind, std::string>, LayerFactory> factories = {
      {{LayerKind::attention, ""}, detail::construct<MultiHeadAttention>},
      {{LayerKind::feed_forward, ""}, detail::construct<FeedForward>},
      {{LayerKind::block, ""}, detail::construct<Block>},
  };
};

Registry& registry() {
  static Registry instance;
  return instance;
}

LayerFactory find_factory(LayerKind kind, const char* setting, const std::string& name) {
  const std::lock_guard lock(registry().mutex);
  const auto entry = registry().factories.find({kind, name});
  if (entry != registry().factories.end()) return entry->second;
  throw InputError(
      fmt::format("this program lacks the {0} layer \"{1}\"; use the program that defines it, and call "
                  "register_{0}<YourClass>(\"{1}\") before building or loading the model",
                  setting, name));
}

// The register_ functions have checked the base class.
template <class Base>
std::unique_ptr<Base> as(std::unique_ptr<Module> module) {
  return std::unique_ptr<Base>(static_cast<Base*>(module.release()));
}

}  // namespace

void detail::register_layer(LayerKind kind, const std::string& name, LayerFactory factory) {
  if (name.empty())
    throw InputError("a registered layer needs a name: the empty one means the standard layer");
  const std::lock_guard lock(registry().mutex);
  registry().factories[{kind, name}] = factory;
}

std::unique_ptr<SequenceLayer> make_attention(const TransformerConfig& config, Index layer) {
  return as<SequenceLayer>(find_factory(LayerKind::attention, "attention", config.attention)(config, layer));
}

std::unique_ptr<Layer> make_feed_forward(const TransformerConfig& config, Index layer) {
  return as<Layer>(find_factory(LayerKind::feed_forward, "feed_forward", config.feed_forward)(config, layer));
}

std::unique_ptr<SequenceLayer> make_block(const TransformerConfig& config, Index layer) {
  return as<SequenceLayer>(find_factory(LayerKind::block, "block", config.block)(config, layer));
}

}  // namespace headlight
