#include <headlight/models/detail/memory.h>

#include <headlight/models/memory.h>

#include <algorithm>

namespace headlight::detail {

ModelCost standard_cost(TransformerConfig model) {
  model.vocab = std::max<Index>(model.vocab, 1);
  model.context = std::max<Index>(model.context, 1);
  return stock_model_cost(model);
}

void require_memory_for_weights(const TransformerConfig& model, const std::string& name) {
  require_memory(4.0 * static_cast<double>(standard_cost(model).parameters), name,
                 "use a smaller model or a machine with more memory");
}

}  // namespace headlight::detail
