#include "settings_flags.h"

#include <headlight/autograd/host.h>
#include <headlight/models/detail/run_folder.h>
#include <headlight/nn/cost.h>
#include <headlight/train/detail/console.h>
#include <headlight/train/detail/memory.h>
#include <headlight/train/task.h>

#include <fmt/format.h>

#include <iostream>

namespace headlight::cli {
namespace {

constexpr Index tiny_shakespeare_characters = 65;

std::string with_commas(Index count) {
  std::string digits = std::to_string(count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string as_json(const RunConfig& config, const ModelCost& cost) {
  const TransformerConfig& model = config.model;
  return fmt::format(
      R"({{"layers":{},"heads":{},"kv_heads":{},"d_model":{},"d_head":{},"d_ff":{},"vocab":{},"context":{},)"
      R"("parameters":{},"embedding_parameters":{},"attention_parameters_per_layer":{},)"
      R"("ffn_parameters_per_layer":{},"kv_cache_values_per_token":{},"forward_flops_per_token":{},)"
      R"("training_flops_per_token":{},"batch":{},"training_bytes":{:.0f}}})"
      "\n",
      model.layers, model.heads, model.kv_head_count(), model.d_model, model.head_size(), model.d_ff,
      model.vocab, model.context, cost.parameters, cost.embedding_parameters,
      cost.attention_parameters_per_layer, cost.ffn_parameters_per_layer, cost.kv_cache_values_per_token,
      cost.forward_flops_per_token, 3 * cost.forward_flops_per_token, config.batch,
      detail::training_bytes(config));
}

std::string as_text(const RunConfig& config, const ModelCost& cost) {
  const TransformerConfig& model = config.model;
  std::string text = fmt::format(
      "layers {}, d_model {}, heads {}, kv_heads {}, d_head {}, d_ff {}, vocab {}, context {}\n\n",
      model.layers, model.d_model, model.heads, model.kv_head_count(), model.head_size(), model.d_ff,
      model.vocab, model.context);
  const auto row = [&](const std::string& name, const std::string& value) {
    text += fmt::format("{:<36}{:>18}\n", name, value);
  };
  row("parameters", with_commas(cost.parameters));
  row("  embeddings and output", with_commas(cost.embedding_parameters));
  row("  attention, per layer", with_commas(cost.attention_parameters_per_layer));
  row("  feed-forward, per layer", with_commas(cost.ffn_parameters_per_layer));
  row("FLOPs per token, forward", detail::format_count(cost.forward_flops_per_token));
  row("FLOPs per token, training", detail::format_count(3 * cost.forward_flops_per_token));
  row("KV cache values per token", with_commas(cost.kv_cache_values_per_token));
  row("weights in f32", detail::format_bytes(4.0 * static_cast<double>(cost.parameters)));
  row(fmt::format("training at batch {}, about", config.batch),
      detail::format_bytes(detail::training_bytes(config)));
  return text;
}

class Describe : public Command {
  void declare(Flags& flags) override {
    flags.add({"PRESET_OR_MODEL", "A model, or one of " + preset_help(),
               [this](const std::string& name) { choose(name); }});
    flags.toggle("--json", json_, "Print one JSON object");
    settings_.declare(flags, SettingsFlags::Scope::shape);
  }

  void choose(const std::string& name) {
    // A preset's exact name wins over a folder's, and a folder's over another spelling of a preset.
    if (name.empty() || (is_preset(name) && (name == canonical_name(name) || !detail::is_present(name)))) {
      settings_.preset = canonical_name(name);
      return;
    }
    try {
      model_ = load_model_settings(name);
      model_->from.clear();
    } catch (const InputError& error) {
      if (detail::is_present(name) || name.find('/') != std::string::npos) throw;
      throw InputError(fmt::format("{}; the presets are {}", error.what(), preset_help()));
    }
  }

  void run() override {
    RunConfig config = model_ ? settings_.config(*model_) : settings_.config();
    config.validate();
    if (config.model.vocab == 0 && config.task == "text" && config.data.empty()) {
      send_note("assuming Tiny Shakespeare's 65 characters; --data or --vocab sets the vocabulary");
      config.model.vocab = tiny_shakespeare_characters;
    }
    if (config.model.vocab == 0) config.model.vocab = make_task(config).info().vocabulary;
    TransformerConfig& model = config.model;
    if (model.has_custom_layers()) {
      throw InputError(
          fmt::format("the size of the custom layer {} has no formula; in a program that registers it, use "
                      "parameter_count()",
                      !model.block.empty()       ? model.block
                      : !model.attention.empty() ? model.attention
                                                 : model.feed_forward));
    }
    const ModelCost cost = model_cost(model);
    std::cout << (json_ ? as_json(config, cost) : as_text(config, cost));
  }

  std::optional<RunConfig> model_;  // empty for a preset
  bool json_ = false;
  SettingsFlags settings_;
};

const Registration<Describe> describe_command(
    {.name = "describe",
     .summary = "Count a model's parameters, FLOPs and memory, without building it",
     .examples = R"(Examples:
  headlight describe char
  headlight describe runs/toy --json
  headlight describe --layers 80 --d-model 8192 --heads 64 --kv-heads 8 --d-ff 28672 --activation swiglu)"});

}  // namespace
}  // namespace headlight::cli
