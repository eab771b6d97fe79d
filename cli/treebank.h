// Treebanks as `inspect` and `report` take them.
#pragma once

#include <headlight/data/syntax.h>
#include <headlight/models/model_file.h>

namespace headlight::cli {

bool is_treebank(const std::filesystem::path& file);

// A treebank is not written for one vocabulary, so sentences that the model cannot spell are left out.
std::vector<ParsedSequence> read_treebank(const std::filesystem::path& file, const LoadedModel& model,
                                          const std::string& encoding = "");

// The first sentence that is long enough to show some syntax and short enough to draw. `parsed` is not empty.
std::vector<Token> sentence_to_show(const std::vector<ParsedSequence>& parsed, Index context);

}  // namespace headlight::cli
