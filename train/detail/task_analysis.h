// How a model is probed, given the task that it trains on.
#pragma once

#include <headlight/models/run_config.h>
#include <headlight/report/report.h>

namespace headlight::detail {

// Whether the vocabulary has enough distinct tokens, and the context has room to repeat them.
bool fits_standard_probe(const TransformerConfig& config, const Task& task);

// The standard probe if it fits, and otherwise validation data.
Probe scoring_probe(const TransformerConfig& config, const Task& task);
Index longest_scored_row(const RunConfig& config);  // of that probe, before there is a task

// `task` is null if there is none. Takes the probes, tokenizer and loss levels from it, and writes the page.
Analysis analyze_and_report(const std::filesystem::path& file, Transformer& model, const Task* task,
                            AnalysisOptions analysis, ReportOptions report);

std::vector<NamedText> listed_settings(RunConfig config);  // for the end of a report

}  // namespace headlight::detail
