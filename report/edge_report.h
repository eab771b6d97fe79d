// A circuit of edges, for people and for programs.
#pragma once

#include <headlight/inspect/edges.h>
#include <headlight/report/display.h>
#include <headlight/report/report.h>

namespace headlight {

// `heads` give the labels that stand beside the heads' names, and may be empty.
std::string to_text(const EdgeCircuit& circuit, const std::vector<HeadScores>& heads = {},
                    const DisplayOptions& options = {});
std::string to_json(const EdgeCircuit& circuit);

// One offline page with the graph. A click on a head shows its label and rule from the analysis, and its
// pattern on ReportOptions::tokens. The file appears whole or not at all.
void write_circuit_page(const std::filesystem::path& file, const ModelView& model, const EdgeCircuit& circuit,
                        const Analysis& analysis, const ReportOptions& options = {});

}  // namespace headlight
