// What is known of a Transformer without running it.
#include <headlight/inspect/detail/structure.h>
#include <headlight/nn/attention.h>
#include <headlight/nn/transformer.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight::detail {
namespace {

Point in_block(Index layer, std::string_view name) { return {fmt::format("blocks.{}.{}", layer, name)}; }

std::vector<StreamWriter> embedding_writers(const Transformer& model) {
  std::vector<StreamWriter> writers = {{"embed", {"hook_embed"}}};
  if (model.has_hook("hook_pos_embed")) writers.push_back({"pos_embed", {"hook_pos_embed"}});
  return writers;
}

Structure stock_structure(const Transformer& model) {
  const TransformerConfig& config = model.config();
  Structure structure{.writers = embedding_writers(model),
                      .itemized = config.layout != BlockLayout::post_norm};
  for (Index layer = 0; layer < config.layers; ++layer) {
    const Point input = in_block(layer, "hook_resid_pre");
    const Point result = in_block(layer, "attn.hook_result");
    structure.sites.push_back({.pattern = in_block(layer, "attn.hook_pattern"),
                               .z = in_block(layer, "attn.hook_z"),
                               .window = config.window_of(layer),
                               .sink = config.learned_sink,
                               .heads = config.heads,
                               .causal = config.causal,
                               .attention = model.attention(layer),
                               .residual = input,
                               .result = result});
    structure.block_inputs.push_back(input);
    structure.block_outputs.push_back(in_block(layer, "hook_resid_post"));
    structure.writers.push_back({fmt::format("{}.attn", layer), in_block(layer, "hook_attn_out"), result});
    if (config.d_ff > 0)
      structure.writers.push_back({fmt::format("{}.mlp", layer), in_block(layer, "hook_mlp_out")});
  }
  return structure;
}

bool lies_in_block(const AttentionSite& site, Index layer) {
  return (site.z.empty() ? site.pattern : site.z).hook.starts_with(in_block(layer, "").hook);
}

// A block without attention keeps its number, so that the heads after it are named for their blocks.
void number_by_block(const Transformer& model, std::vector<AttentionSite>& sites) {
  for (Index layer = 0; layer < model.config().layers; ++layer) {
    if (std::ranges::none_of(sites, [&](const AttentionSite& site) { return lies_in_block(site, layer); }))
      sites.emplace(sites.begin() + std::min<Index>(layer, std::ssize(sites)));
  }
}

}  // namespace

Structure transformer_structure(const ModelView& view, const Transformer& model, bool as_written) {
  const TransformerConfig& config = model.config();
  const bool is_stated = !view.parts().sites.empty();
  const bool is_stock = as_written && !config.has_custom_layers() && !is_stated;
  Structure structure = is_stock ? stock_structure(model) : trace_structure(view);
  if (!is_stated) number_by_block(model, structure.sites);
  if (!as_written) return structure;

  // A user's blocks are taken to follow the config, even those that have too few hook points to show it.
  structure.additive = config.layout != BlockLayout::post_norm;
  structure.reads_out = structure.linear_readout = true;
  if (!structure.itemized) structure.writers = embedding_writers(model);
  if (is_stated || std::ssize(structure.sites) != config.layers) return structure;

  structure.stock_attention = has_stock_attention(config);
  for (Index layer = 0; layer < config.layers; ++layer) {
    AttentionSite& site = structure.sites[layer];
    structure.blocks.push_back(&model.block(layer));
    if (site.norm == nullptr && structure.additive)
      site.norm = dynamic_cast<Norm*>(model.block(layer).find("ln1"));
    if (site.attention == nullptr && site.causal) site.window = config.window_of(layer);
  }
  return structure;
}

}  // namespace headlight::detail
