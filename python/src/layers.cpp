// The stock layers, and the registry through which a Python layer enters a model.
#include "host.h"
#include "scripted.h"

#include <headlight/nn/attention.h>
#include <headlight/nn/block.h>
#include <headlight/nn/feed_forward.h>
#include <headlight/nn/registry.h>
#include <headlight/nn/transformer.h>

namespace headlight::python {
namespace {

template <class M>
using ScriptOf = std::conditional_t<std::derived_from<M, Layer>, Scripted<M>, Scripted<M, AttentionInputs>>;

// new_NAME(object, whether it overrides forward, M's own arguments...)
template <class M, class... Arguments>
ModuleRef construct(nb::handle object, bool overrides_forward, const Arguments&... arguments) {
  const auto module = std::make_shared<ScriptOf<M>>(arguments...);
  module->attach(object, overrides_forward);
  return ModuleRef(module);
}

template <class M>
bool is(const Module& module) {
  return dynamic_cast<const M*>(&module) != nullptr;
}

// In headlight.nn.
const char* class_name(const ModuleRef& given) {
  const Module& module = given.get();
  for (const auto& [matches, name] : std::initializer_list<std::pair<bool (*)(const Module&), const char*>>{
           {is<Transformer>, "Transformer"},
           {is<Block>, "Block"},
           {is<MultiHeadAttention>, "MultiHeadAttention"},
           {is<FeedForward>, "FeedForward"},
           {is<Linear>, "Linear"},
           {is<Embedding>, "Embedding"},
           {is<LayerNorm>, "LayerNorm"},
           {is<RMSNorm>, "RMSNorm"},
           {is<Dropout>, "Dropout"},
           {is<Layer>, "Layer"},
           {is<SequenceLayer>, "SequenceLayer"}}) {
    if (matches(module)) return name;
  }
  return "Module";
}

struct Variant : MultiHeadAttention {
  static void change(MultiHeadAttention& attention, const std::string& stage, Editor editor) {
    const std::map<std::string, void (MultiHeadAttention::*)(Editor)> stages = {
        {"queries", &Variant::change_queries}, {"keys", &Variant::change_keys},
        {"values", &Variant::change_values},   {"scores", &Variant::change_scores},
        {"pattern", &Variant::change_pattern}, {"output", &Variant::change_output}};
    (attention.*stages.at(stage))(std::move(editor));
  }
};

void bind_attention_parts(nb::module_& core) {
  const auto attention = [](const ModuleRef& module) -> MultiHeadAttention& {
    return module.as<MultiHeadAttention>("MultiHeadAttention");
  };
  core.def(
      "change_attention",
      [attention](const ModuleRef& module, const std::string& stage, nb::handle function) {
        Variant::change(attention(module), stage, [change = Callable::weak(function)](const Tensor& x) {
          return change.call<Tensor>(x);
        });
      },
      nb::call_guard<Turn>());

  core.def("head_weights", [attention](const ModuleRef& module, Index head) {
    const MultiHeadAttention& layer = attention(module);
    return std::tuple(layer.w_q(head), layer.w_k(head), layer.w_v(head), layer.w_o(head));
  });
}

template <class Base>
auto factory(nb::handle make, const char* kind) {
  return [maker = Callable::weak(make), kind](const TransformerConfig& config, Index layer) {
    return maker.with([&](const nb::object& function) {
      const nb::object made = function(config, layer);
      const auto module = nb::cast<ModuleRef>(made.attr("_native"));
      module.as<Base>(kind);
      return std::unique_ptr<Base>(static_cast<Base*>(Script::hand_over(module, made).release()));
    });
  };
}

void register_part(const std::string& place, const std::string& name, nb::handle make,
                   const std::vector<OwnSetting>& settings) {
  if (place == "feed_forward") return register_feed_forward(name, factory<Layer>(make, "Layer"), settings);
  const auto sequence_layer = factory<SequenceLayer>(make, "SequenceLayer");
  if (place == "attention") return register_attention(name, sequence_layer, settings);
  if (place == "block") return register_block(name, sequence_layer, settings);
  register_architecture(name, sequence_layer, settings);
}

ModuleRef make_part(const std::string& place, const TransformerConfig& config, Index layer) {
  if (place == "feed_forward") return ModuleRef(make_feed_forward(config, layer));
  if (place == "norm") return ModuleRef(make_norm(config));
  return ModuleRef(place == "attention" ? make_attention(config, layer) : make_block(config, layer));
}

}  // namespace

void bind_layers(nb::module_& core) {
  core.def("new_module", [] { return ModuleRef(std::make_shared<Module>()); });
  core.def("new_layer", construct<Layer>);
  core.def("new_sequence_layer", construct<SequenceLayer>);
  core.def("new_linear",
           [](nb::handle object, bool overrides, Index in, Index out, bool bias, double init_std) {
             return construct<Linear>(object, overrides, in, out, LinearOptions{bias, init_std});
           });
  core.def("new_embedding", construct<Embedding, Index, Index, double>);
  core.def("new_layer_norm", construct<LayerNorm, Index, double, bool>);
  core.def("new_rms_norm", construct<RMSNorm, Index, double>);
  core.def("new_dropout", construct<Dropout, double>);
  core.def("new_feed_forward", construct<FeedForward, TransformerConfig>);
  core.def("new_attention", construct<MultiHeadAttention, TransformerConfig, std::optional<Index>>,
           "object"_a, "overrides"_a, "config"_a, "layer"_a.none());
  core.def("new_block", construct<Block, TransformerConfig, Index>);
  core.def("new_transformer_subclass", construct<Transformer, TransformerConfig, std::uint64_t>);

  // The tools have faster ways with exactly this class.
  core.def("new_transformer", [](const TransformerConfig& config, std::uint64_t seed) {
    return ModuleRef(std::make_shared<Transformer>(config, seed));
  });

  core.def("class_name", class_name);
  bind_attention_parts(core);
  core.def("register_part", register_part);
  core.def("make_part", make_part);
}

}  // namespace headlight::python
