// What a circuit of edges shows, in plain words, for the terminal and the page.
#pragma once

#include <headlight/inspect/edges.h>
#include <headlight/report/detail/page.h>

#include <string>

namespace headlight::detail {

Finding describe_circuit(const EdgeCircuit& circuit);

std::string with_commas(Index count);  // "32,491"

}  // namespace headlight::detail
