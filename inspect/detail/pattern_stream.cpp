#include <headlight/autograd/ops.h>
#include <headlight/inspect/detail/passes.h>
#include <headlight/inspect/detail/pattern_stream.h>
#include <headlight/inspect/detail/sites.h>
#include <headlight/nn/attention.h>

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace headlight::detail {
namespace {

using LayerVisitor = std::function<void(PatternPiece piece)>;

bool follows_from_queries_and_keys(const ModelView& model, Index layer) {
  const MultiHeadAttention* const attention = model.sites()[layer].attention;
  return model.structure().stock_attention && !attention->hook_point("hook_attn_scores").intercepted() &&
         !attention->hook_point("hook_pattern").intercepted() &&
         (attention->has_hook("hook_rot_q") ||
          attention->find("q_norm") == nullptr);  // hook_q precedes a QK-norm
}

// Works the pattern out on the side, `step` queries at a time, while the layer itself runs fused.
void watch_queries_and_keys(const MultiHeadAttention& attention, const Tensor& padding, Index step,
                            const LayerVisitor& visit, std::vector<Hook>& hooks) {
  const bool rotary = attention.has_hook("hook_rot_q");
  const auto queries = std::make_shared<Tensor>();
  const auto keep = [queries](const Tensor& q) { *queries = q; };
  const auto attend = [queries, options = attention.options(), padding, step,
                       visit](const Tensor& k) mutable {
    const Tensor q = std::exchange(*queries, {});
    for (Index begin = 0; begin < q.size(1); begin += step) {
      const Index end = std::min(begin + step, q.size(1));
      const Index keys = options.causal ? end : k.size(1);
      if (padding.defined()) options.padding = slice(padding, 1, 0, keys);
      const Tensor scores = attention_scores(slice(q, 1, begin, end), slice(k, 1, 0, keys), options);
      visit({.first_query = begin,
             .values = softmax_with_sink(scores, options.sink),
             .ends_rows = end == q.size(1)});
    }
  };
  hooks.push_back(attention.observe(rotary ? "hook_rot_q" : "hook_q", keep));
  hooks.push_back(attention.observe(rotary ? "hook_rot_k" : "hook_k", attend));
}

Hook watch_pattern(const ModelView& model, Index layer, const Shape& tokens, Index step,
                   const LayerVisitor& visit) {
  return observe_weights(model, layer, [layer, tokens, step, visit](const Tensor& seen, const auto& weights) {
    if (seen.size(0) != tokens[0]) {
      throw InputError(
          fmt::format("layer {}'s pattern must have the batch's {} rows on its first axis, but it is {}",
                      layer, tokens[0], to_string(seen.shape())));
    }
    const Index queries = seen.size(2);
    for (Index begin = 0; begin < queries; begin += step) {
      const Index end = std::min(begin + step, queries);
      visit({.first_query = begin,
             .values = slice(seen, 2, begin, end),
             .ends_rows = end == queries,
             .square = queries == tokens[1] && seen.size(3) == tokens[1],
             .weights = weights});
    }
  });
}

}  // namespace

void stream_patterns(const ModelView& model, const Batch& batch, const std::vector<Index>& layers,
                     const std::function<void(std::size_t, const PatternPiece&)>& visit, Index most_cells) {
  if (layers.empty()) return;
  Index heads = 1;
  for (const Index layer : layers) heads = std::max(heads, model.sites()[layer].heads);
  const Index length = std::max<Index>(batch.tokens.size(1), 1);
  const Index queries = std::max<Index>(most_cells / (heads * length), 1);
  const Index rows = std::max<Index>(queries / length, 1);

  for (Index first = 0; first < batch.tokens.size(0); first += rows) {
    const Batch part = batch.rows(first, std::min(first + rows, batch.tokens.size(0)));
    std::vector<Hook> hooks;
    for (std::size_t i = 0; i < layers.size(); ++i) {
      const LayerVisitor visit_layer = [&, i](PatternPiece piece) {
        piece.first_row = first;
        piece.values = contiguous(cast(piece.values, DType::f32));
        visit(i, piece);
      };
      if (queries < length && follows_from_queries_and_keys(model, layers[i])) {
        watch_queries_and_keys(*model.sites()[layers[i]].attention, part.padding, queries, visit_layer,
                               hooks);
      } else {
        hooks.push_back(watch_pattern(model, layers[i], part.tokens.shape(), queries, visit_layer));
      }
    }
    run_for_hooks(model, part);
  }
}

}  // namespace headlight::detail
