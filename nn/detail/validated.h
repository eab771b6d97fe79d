#pragma once

#include <headlight/nn/config.h>

namespace headlight::detail {

// For a constructor's first initialiser, so that nothing is built from a bad config.
inline const TransformerConfig& validated(const TransformerConfig& config) {
  config.validate();
  return config;
}

}  // namespace headlight::detail
