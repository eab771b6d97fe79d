#include <headlight/autograd/attention.h>
#include <headlight/autograd/ops.h>
#include <headlight/inspect/detail/pattern_stream.h>
#include <headlight/inspect/detail/support.h>

#include <algorithm>
#include <utility>

namespace headlight::detail {
namespace {

using LayerVisitor = std::function<void(Index first_query, const Tensor& values)>;

bool follows_from_queries_and_keys(const Transformer& model, Index layer) {
  return has_stock_attention(model.config()) &&
         !model.hook_point(attention_hook(layer, "attn_scores")).intercepted() &&
         !model.hook_point(attention_hook(layer, "pattern")).intercepted();
}

// Works the pattern out on the side, `step` queries at a time, while the layer itself runs fused.
void watch_queries_and_keys(const Transformer& model, Index layer, Index step, const LayerVisitor& visit,
                            std::vector<Hook>& hooks) {
  const bool rotary = model.config().positions == Positions::rotary;
  const bool causal = model.config().causal;
  const auto queries = std::make_shared<Tensor>();
  const auto keep = [queries](const Tensor& q) { *queries = q; };
  const auto attend = [queries, causal, step, visit](const Tensor& k) {
    const Tensor q = std::exchange(*queries, {});
    for (Index begin = 0; begin < q.size(1); begin += step) {
      const Index end = std::min(begin + step, q.size(1));
      const Tensor visible = causal ? slice(k, 1, 0, end) : k;
      visit(begin, softmax(attention_scores(slice(q, 1, begin, end), visible, {.causal = causal})));
    }
  };
  hooks.push_back(model.observe(attention_hook(layer, rotary ? "rot_q" : "q"), keep));
  hooks.push_back(model.observe(attention_hook(layer, rotary ? "rot_k" : "k"), attend));
}

Hook watch_pattern(const Transformer& model, Index layer, const Tensor& tokens, Index step,
                   const LayerVisitor& visit) {
  const Index heads = model.config().heads;
  return model.observe(attention_hook(layer, "pattern"), [tokens, heads, step, visit](const Tensor& seen) {
    check_patterns(seen, tokens, heads);
    for (Index begin = 0; begin < seen.size(2); begin += step)
      visit(begin, slice(seen, 2, begin, std::min(begin + step, seen.size(2))));
  });
}

}  // namespace

void stream_patterns(Transformer& model, const Tensor& tokens, const std::vector<Index>& layers,
                     const std::function<void(std::size_t, const PatternPiece&)>& visit, Index most_cells) {
  if (layers.empty()) return;
  const Index length = std::max<Index>(tokens.size(1), 1);
  const Index queries = std::max<Index>(most_cells / (model.config().heads * length), 1);
  const Index rows = std::max<Index>(queries / length, 1);

  for (Index first = 0; first < tokens.size(0); first += rows) {
    const Tensor part = slice(tokens, 0, first, std::min(first + rows, tokens.size(0)));
    std::vector<Hook> hooks;
    for (std::size_t i = 0; i < layers.size(); ++i) {
      const LayerVisitor visit_layer = [&, i](Index first_query, const Tensor& values) {
        visit(i, {first, first_query, contiguous(cast(values, DType::f32))});
      };
      if (queries < length && follows_from_queries_and_keys(model, layers[i])) {
        watch_queries_and_keys(model, layers[i], queries, visit_layer, hooks);
      } else {
        hooks.push_back(watch_pattern(model, layers[i], part, queries, visit_layer));
      }
    }
    model.residual(part);
  }
}

}  // namespace headlight::detail
