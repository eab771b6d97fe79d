#include <headlight/inspect/detail/budget.h>
#include <headlight/inspect/detail/structure.h>
#include <headlight/inspect/memory.h>

#include <algorithm>

namespace headlight {

double analysis_bytes(const ModelView& model, Index length, bool whole_patterns) {
  TransformerConfig widest = model.config();
  Index heads = 0;
  for (const ModelView::AttentionSite& site : model.sites()) heads = std::max(heads, site.heads);
  if (heads > 0 && heads != widest.heads) {
    widest.d_head = widest.head_size();
    widest.heads = widest.kv_heads = heads;
  }
  const bool made_whole =
      whole_patterns || (detail::has_stock_attention(widest) && !model.structure().stock_attention);
  const double logits =
      model.parts().residual ? 0 : sizeof(float) * static_cast<double>(widest.vocab * length);
  if (heads == 0) return logits;
  return logits + detail::scoring_bytes(widest, length) +
         (made_whole ? detail::whole_pattern_bytes(widest, length) : 0);
}

}  // namespace headlight
