// A circuit of edges as the pages carry it: Graph in web/types.js.
#pragma once

#include <headlight/inspect/edges.h>

#include <nlohmann/json_fwd.hpp>

namespace headlight::detail {

nlohmann::json graph_json(const EdgeCircuit& circuit);

}  // namespace headlight::detail
