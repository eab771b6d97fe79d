// Why a model does not allow a tool, as one of wording.h's reasons. Empty if it does.
#pragma once

#include <headlight/inspect/detail/structure.h>

namespace headlight::detail {

std::string_view lens_obstacle(const ModelView& model);
std::string_view attribution_obstacle(const ModelView& model);
std::string_view token_weights_obstacle(const ModelView& model, const AttentionSite& site);

}  // namespace headlight::detail
