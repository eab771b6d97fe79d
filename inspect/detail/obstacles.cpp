#include <headlight/inspect/detail/obstacles.h>
#include <headlight/inspect/detail/wording.h>
#include <headlight/nn/attention.h>

namespace headlight::detail {

std::string_view lens_obstacle(const ModelView& model) {
  const Structure& structure = model.structure();
  if (!model.parts().readout) return why::no_readout;
  if (structure.block_inputs.empty() && structure.block_outputs.empty()) return why::no_stream;
  return structure.reads_out ? "" : why::other_logits;
}

std::string_view attribution_obstacle(const ModelView& model) {
  const Structure& structure = model.structure();
  if (!structure.reads_out) return lens_obstacle(model);
  if (!structure.linear_readout) return why::not_linear;
  return structure.additive ? "" : why::not_additive;
}

std::string_view token_weights_obstacle(const ModelView& model, const AttentionSite& site) {
  if (site.attention == nullptr) return why::own_attention;
  const Shape shape{model.config().vocab, site.attention->out.weight.size(0)};
  for (const Tensor& matrix : {model.parts().embedding, model.parts().output_matrix}) {
    if (!matrix.defined() || matrix.shape() != shape) return why::no_embedding;
  }
  return site.cross ? why::cross : "";
}

}  // namespace headlight::detail
