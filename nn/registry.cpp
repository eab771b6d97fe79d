#include <headlight/autograd/random.h>
#include <headlight/nn/attention.h>
#include <headlight/nn/block.h>
#include <headlight/nn/feed_forward.h>
#include <headlight/nn/registry.h>
#include <headlight/nn/transformer.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <mutex>
#include <set>

namespace headlight {
namespace {

using detail::LayerFactory;
using detail::LayerPlace;

struct Registration {
  LayerPlace place;
  std::string name;
  LayerFactory factory;
};

struct Registry {
  std::mutex mutex;
  std::vector<Registration> entries = {
      // the newest counts
      {&TransformerConfig::attention, "", detail::construct<MultiHeadAttention>},
      {&TransformerConfig::feed_forward, "", detail::construct<FeedForward>},
      {&TransformerConfig::block, "", detail::construct<Block>},
  };
};

Registry& registry() {
  static Registry instance;
  return instance;
}

LayerFactory find_factory(LayerPlace place, const char* setting, const std::string& name) {
  const std::lock_guard lock(registry().mutex);
  const std::vector<Registration>& entries = registry().entries;
  const auto entry = std::find_if(entries.rbegin(), entries.rend(), [&](const Registration& each) {
    return each.place == place && each.name == name;
  });
  if (entry != entries.rend()) return entry->factory;
  std::set<std::string> known;
  for (const Registration& each : entries) {
    if (each.place == place && !each.name.empty()) known.insert(each.name);
  }
  throw InputError(
      fmt::format("this program lacks the {0}{2} \"{1}\"{3}; use the program that defines it, and call "
                  "register_{0} with that name before building or loading the model",
                  setting, name, place == &TransformerConfig::architecture ? "" : " layer",
                  known.empty() ? "" : fmt::format(" (it has {})", fmt::join(known, ", "))),
      setting);
}

// The register_ functions have checked the base class.
template <class Base>
std::unique_ptr<Base> make_registered(LayerPlace place, const char* setting, const TransformerConfig& config,
                                      Index layer) {
  std::unique_ptr<Module> module = find_factory(place, setting, config.*place)(config, layer);
  if (!module)
    throw InputError(
        fmt::format("the function registered as the {} \"{}\" returned null", setting, config.*place),
        setting);
  return std::unique_ptr<Base>(static_cast<Base*>(module.release()));
}

template <class Base, class... Inputs>
class FunctionLayer : public Base {
 public:
  explicit FunctionLayer(std::function<Tensor(const Inputs&...)> function) : function_(std::move(function)) {}
  Tensor forward(const Inputs&... inputs) override { return function_(inputs...); }

 private:
  std::function<Tensor(const Inputs&...)> function_;
};

}  // namespace

void detail::register_layer(LayerPlace place, const std::string& name, LayerFactory factory,
                            const std::vector<OwnSetting>& settings) {
  if (name.empty())
    throw InputError("a registered layer needs a name: the empty one means the standard layer");
  declare_settings(settings, place, name);
  const std::lock_guard lock(registry().mutex);
  registry().entries.push_back({place, name, std::move(factory)});
}

std::unique_ptr<Layer> detail::layer_of(std::function<Tensor(const Tensor&)> forward) {
  return std::make_unique<FunctionLayer<Layer, Tensor>>(std::move(forward));
}

std::unique_ptr<SequenceLayer> detail::layer_of(
    std::function<Tensor(const Tensor&, const AttentionInputs&)> forward) {
  return std::make_unique<FunctionLayer<SequenceLayer, Tensor, AttentionInputs>>(std::move(forward));
}

std::unique_ptr<SequenceLayer> make_attention(const TransformerConfig& config, Index layer) {
  return make_registered<SequenceLayer>(&TransformerConfig::attention, "attention", config, layer);
}

std::unique_ptr<Layer> make_feed_forward(const TransformerConfig& config, Index layer) {
  return make_registered<Layer>(&TransformerConfig::feed_forward, "feed_forward", config, layer);
}

std::unique_ptr<SequenceLayer> make_block(const TransformerConfig& config, Index layer) {
  return make_registered<SequenceLayer>(&TransformerConfig::block, "block", config, layer);
}

std::unique_ptr<SequenceLayer> make_architecture(const TransformerConfig& config, std::uint64_t seed) {
  if (config.architecture.empty()) return std::make_unique<Transformer>(config, seed);
  const RandomScope initial_weights(seed);
  return make_registered<SequenceLayer>(&TransformerConfig::architecture, "architecture", config, 0);
}

}  // namespace headlight
