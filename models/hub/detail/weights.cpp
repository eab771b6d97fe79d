#include <headlight/models/hub/detail/weights.h>

#include <headlight/autograd/ops.h>

namespace headlight::detail {
namespace {

struct ModuleShape {
  Shape weight;
  bool has_bias;
};

Range packed_rows(Stored stored, const TransformerConfig& config) {
  const Index queries = config.heads * config.head_size();
  const Index keys = config.kv_head_count() * config.head_size();
  if (stored == Stored::queries) return {0, queries};
  if (stored == Stored::keys) return {queries, queries + keys};
  if (stored == Stored::values) return {queries + keys, queries + 2 * keys};
  return {0, queries + 2 * keys};
}

ModuleShape shape_of(const ModuleName& module, const TransformerConfig& config) {
  const std::string_view kind = module.ours.substr(module.ours.rfind('.') + 1);
  const Index d_model = config.d_model;
  if (kind == "embed" || kind == "unembed") return {{config.vocab, d_model}, false};
  if (kind == "pos_embed") return {{config.context, d_model}, false};
  if (kind == "q_norm" || kind == "k_norm") return {{config.head_size()}, false};
  if (kind == "out")
    return {{d_model, config.heads * config.head_size()},
            config.attention_bias && config.attention_output_bias};
  if (kind == "gate" || kind == "up") return {{config.d_ff, d_model}, config.ffn_bias};
  if (kind == "down") return {{d_model, config.d_ff}, config.ffn_bias};
  if (kind == "qkv") {
    const Range rows = packed_rows(module.stored, config);
    return {{rows.end - rows.begin, d_model}, config.attention_bias};
  }
  return {{d_model}, config.norm == NormKind::layer && config.norm_bias};
}

std::string in_layer(std::string_view pattern, Index layer) {
  std::string name(pattern);
  const std::size_t mark = name.find('#');
  return mark == std::string::npos ? name : name.replace(mark, 1, std::to_string(layer));
}

}  // namespace

std::vector<HubWeight> hub_weights(const Family& family, const TransformerConfig& config) {
  std::vector<HubWeight> weights;
  for (const ModuleName& module : family.modules) {
    const bool is_output = module.ours == "unembed";
    if (is_output && config.tied) continue;
    const auto [shape, has_bias] = shape_of(module, config);
    const Shape stored_shape = module.stored == Stored::transposed ? Shape{shape[1], shape[0]} : shape;
    for (Index layer = 0; layer < (module.ours.starts_with("blocks.") ? config.layers : 1); ++layer) {
      const std::string ours = in_layer(module.ours, layer);
      const std::string theirs = std::string(is_output ? "" : family.prefix) + in_layer(module.theirs, layer);
      weights.push_back({ours + ".weight", theirs + ".weight", module.stored, stored_shape});
      if (has_bias) weights.push_back({ours + ".bias", theirs + ".bias", module.stored, {shape[0]}});
    }
  }
  return weights;
}

Tensor stored_view(const Tensor& parameter, Stored stored, const TransformerConfig& config) {
  Tensor values = detach(parameter);
  if (stored == Stored::as_is) return values;
  if (stored == Stored::transposed) return values.rank() == 2 ? transpose(values) : values;
  if (stored == Stored::head_by_head) return transpose(reshape(values, {3, config.heads, -1}), 0, 1);
  const Range rows = packed_rows(stored, config);
  return slice(values, 0, rows.begin, rows.end);
}

}  // namespace headlight::detail
