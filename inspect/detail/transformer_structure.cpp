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

// By the standard names, as far as the blocks have them.
Structure named_structure(const Transformer& model) {
  const TransformerConfig& config = model.config();
  Structure structure{.writers = embedding_writers(model),
                      .itemized = config.block.empty() && config.layout != BlockLayout::post_norm};
  for (Index layer = 0; layer < config.layers; ++layer) {
    const auto named = [&](std::string_view name) {
      return model.block(layer).has_hook(name) ? in_block(layer, name) : Point{};
    };
    AttentionSite site{.pattern = named("attn.hook_pattern"),
                       .z = named("attn.hook_z"),
                       .window = config.window_of(layer),
                       .sink = config.learned_sink,
                       .order = layer,
                       .causal = config.causal,
                       .attention = model.attention(layer),
                       .residual = named("hook_resid_pre"),
                       .result = named("attn.hook_result")};
    if (!site.pattern.empty() || !site.z.empty()) site.heads = config.heads;
    structure.sites.push_back(site);
    if (!site.residual.empty()) structure.block_inputs.push_back(site.residual);
    if (const Point output = named("hook_resid_post"); !output.empty())
      structure.block_outputs.push_back(output);
    structure.writers.push_back({fmt::format("{}.attn", layer), named("hook_attn_out"), site.result, layer});
    if (config.d_ff > 0)
      structure.writers.push_back({fmt::format("{}.mlp", layer), named("hook_mlp_out"), {}, layer});
  }
  return structure;
}

// The first run of blocks.L.attn, or else of any attention in that block, is layer L. A block without one
// keeps its number, and all other sites follow the blocks.
std::vector<AttentionSite> numbered_by_block(const Transformer& model, std::vector<AttentionSite> sites) {
  const auto first_in = [&](const Point& part) {
    return std::ranges::find_if(sites, [&](const AttentionSite& site) {
      return (site.z.empty() ? site.pattern : site.z).hook.starts_with(part.hook);
    });
  };
  std::vector<AttentionSite> numbered(model.config().layers);
  for (Index layer = 0; layer < model.config().layers; ++layer) {
    auto site = first_in(in_block(layer, "attn.hook_"));
    if (site == sites.end()) site = first_in(in_block(layer, ""));
    if (site == sites.end()) continue;
    numbered[layer] = *site;
    sites.erase(site);
  }
  numbered.insert(numbered.end(), sites.begin(), sites.end());
  return numbered;
}

Structure found_structure(const ModelView& view, const Transformer& model, bool as_written) {
  if (!view.parts().sites.empty()) return trace_structure(view);
  if (as_written && !model.config().has_custom_layers()) return named_structure(model);
  try {
    Structure structure = trace_structure(view);
    structure.sites = numbered_by_block(model, std::move(structure.sites));
    return structure;
  } catch (const InputError&) {
    // A Transformer converts by itself, so nobody can give it an example. If its layers need a memory or a
    // fixed length, hooks must still find them for the passes that the user makes.
    if (view.parts().example.tokens.defined()) throw;
    return named_structure(model);
  }
}

}  // namespace

Structure transformer_structure(const ModelView& view, const Transformer& model, bool as_written) {
  const TransformerConfig& config = model.config();
  Structure structure = found_structure(view, model, as_written);
  if (!structure.itemized) structure.writers = embedding_writers(model);
  if (!as_written) return structure;

  // A user's blocks are taken to follow the config, even those that have too few hook points to show it.
  structure.additive = config.layout != BlockLayout::post_norm;
  structure.reads_out = structure.linear_readout = true;
  if (!view.parts().sites.empty() || std::ssize(structure.sites) != config.layers) return structure;

  structure.stock_attention = has_stock_attention(config);
  structure.stock_blocks = !config.has_custom_layers();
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
