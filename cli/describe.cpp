#include "settings_flags.h"

#include <headlight/autograd/host.h>
#include <headlight/data/text.h>
#include <headlight/models/memory.h>
#include <headlight/nn/cost.h>
#include <headlight/nn/own_settings.h>
#include <headlight/report/table.h>
#include <headlight/report/terminal.h>
#include <headlight/train/estimates.h>
#include <headlight/train/run.h>
#include <headlight/train/task.h>

#include <fmt/format.h>

#include <set>

namespace headlight::cli {
namespace {

constexpr Index tiny_shakespeare_characters = 65;

std::string with_commas(Index count) {
  std::string digits = std::to_string(count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

bool is_on_disk(const std::string& name) {
  std::error_code ignored;
  return std::filesystem::exists(name, ignored);
}

// Of a model with a program's own layers, only the totals are known.
std::string as_json(const RunConfig& config, const ModelCost& cost) {
  const TransformerConfig& model = config.model;
  const auto part = [&](Index count) { return model.has_custom_layers() ? "null" : std::to_string(count); };
  return fmt::format(
      R"({{"layers":{},"heads":{},"kv_heads":{},"d_model":{},"d_head":{},"d_value":{},"d_ff":{},"vocab":{},)"
      R"("context":{},"sliding_window":{},"parameters":{},"embedding_parameters":{},)"
      R"("attention_parameters_per_layer":{},"ffn_parameters_per_layer":{},"kv_cache_values_per_token":{},)"
      R"("forward_flops_per_token":{},"training_flops_per_token":{},"batch":{},"training_bytes":{:.0f}}})",
      model.layers, model.heads, model.kv_head_count(), model.d_model, model.head_size(), model.value_size(),
      model.d_ff, model.vocab, model.context, model.sliding_window, cost.parameters,
      part(cost.embedding_parameters), part(cost.attention_parameters_per_layer),
      part(cost.ffn_parameters_per_layer), part(cost.kv_cache_values_per_token), cost.forward_flops_per_token,
      3 * cost.forward_flops_per_token, config.batch, training_bytes(config, cost));
}

std::string shape_in_words(RunConfig config) {
  TransformerConfig& model = config.model;
  std::string text =
      fmt::format("layers {}, d_model {}, heads {}, kv_heads {}, d_head {}, d_ff {}, vocab {}, context {}",
                  model.layers, model.d_model, model.heads, model.kv_head_count(), model.head_size(),
                  model.d_ff, model.vocab, model.context);
  fill_own_settings(model);
  const std::set<std::string> if_set = {"d_value",      "sliding_window", "attention",
                                        "feed_forward", "block",          "architecture"};
  for (const Setting& setting : settings_of(config)) {
    const std::string value = setting.get();
    if (model.own_settings.contains(setting.key) ||
        (if_set.contains(setting.key) && !value.empty() && value != "0"))
      text += fmt::format(", {} {}", setting.key, printable(value));
  }
  return text;
}

std::string as_text(const RunConfig& config, const ModelCost& cost) {
  const bool has_parts = !config.model.has_custom_layers();
  Table table({"", ">"});
  table.add({"parameters", with_commas(cost.parameters)});
  if (has_parts) {
    table.add({"  embeddings and output", with_commas(cost.embedding_parameters)});
    table.add({"  attention, per layer", with_commas(cost.attention_parameters_per_layer)});
    table.add({"  feed-forward, per layer", with_commas(cost.ffn_parameters_per_layer)});
  }
  table.add({"FLOPs per token, forward", format_count(cost.forward_flops_per_token)});
  table.add({"FLOPs per token, training", format_count(3 * cost.forward_flops_per_token)});
  if (has_parts) table.add({"KV cache values per token", with_commas(cost.kv_cache_values_per_token)});
  table.add({"weights in f32", format_bytes(4.0 * static_cast<double>(cost.parameters))});
  table.add(
      {fmt::format("training at batch {}, about", config.batch), format_bytes(training_bytes(config, cost))});
  return shape_in_words(config) + "\n\n" + table.text();
}

class Describe : public Command {
  void declare(Flags& flags) override {
    flags.add({"PRESET_OR_MODEL", "A model, or one of " + preset_help(),
               [this](const std::string& name) { choose(name); }});
    flags.toggle("--json", json_, "Print one JSON object");
    settings_.declare(flags, own().task, SettingsFlags::Scope::shape);
  }

  void choose(const std::string& name) {
    // A preset's exact name wins over a folder's, and a folder's over another spelling of a preset.
    if (name.empty() || (is_preset(name) && (name == canonical_name(name) || !is_on_disk(name)))) {
      settings_.preset = canonical_name(name);
      return;
    }
    try {
      model_ = load_model_settings(name);
      model_->from.clear();
    } catch (const InputError& error) {
      if (is_on_disk(name) || name.find('/') != std::string::npos) throw;
      throw InputError(fmt::format("{}; the presets are {}", error.what(), preset_help()));
    }
  }

  void run() override {
    RunConfig config = model_ ? settings_.config(*model_) : settings_.config();
    if (const std::optional<Task>& task = own().task; task && !model_) {
      config.model.vocab = task->info().vocabulary;
      config.model.context = task->info().context;
      config.window = 0;
    }
    config.validate();
    if (config.model.vocab == 0 && config.task == "text" && config.data.empty()) {
      send_note(worded("assuming Tiny Shakespeare's 65 characters; --data or --vocab sets the vocabulary"));
      config.model.vocab = tiny_shakespeare_characters;
    }
    if (config.model.vocab == 0 || config.model.context == 0) {
      const Task task = make_task(config);
      config.model.vocab = task.info().vocabulary;
      if (config.model.context == 0) config.model.context = task.info().context;
    }
    const ModelCost cost =
        config.model.has_custom_layers() ? measure_model_cost(config.model) : model_cost(config.model);
    present([&] { return as_text(config, cost); }, [&] { return as_json(config, cost); }, json_);
  }

  std::optional<RunConfig> model_;  // empty for a preset
  bool json_ = false;
  SettingsFlags settings_;
};

}  // namespace

CommandInfo describe_command() {
  return {.name = "describe",
          .make = make_command<Describe>,
          .summary = "Count a model's parameters, FLOPs and memory",
          .examples = R"(Examples:
  headlight describe char
  headlight describe runs/toy --json
  headlight describe --layers 80 --d-model 8192 --heads 64 --kv-heads 8 --d-ff 28672 --activation swiglu)"};
}

}  // namespace headlight::cli
