#include <headlight/models/detail/memory.h>

#include <headlight/autograd/error.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight::detail {

ModelCost standard_cost(TransformerConfig model) {
  model.attention = model.feed_forward = model.block = model.architecture = "";
  model.vocab = std::max<Index>(model.vocab, 1);
  return model_cost(model);
}

void require_memory(double bytes, const std::string& what, const std::string& remedy) {
  const double available = available_bytes();
  if (bytes > available) {
    throw InputError(fmt::format("{} needs about {} of memory, but only {} is available; {}", what,
                                 format_bytes(bytes), format_bytes(available), remedy));
  }
}

void require_memory_for_weights(const TransformerConfig& model, const std::string& name) {
  require_memory(4.0 * static_cast<double>(standard_cost(model).parameters), name,
                 "use a smaller model or a machine with more memory");
}

std::string format_bytes(double bytes) {
  for (const char* unit : {"kB", "MB", "GB"}) {
    bytes /= 1000;
    if (bytes < 1000) return fmt::format("{:.1f} {}", bytes, unit);
  }
  return fmt::format("{:.1f} TB", bytes / 1000);
}

}  // namespace headlight::detail
