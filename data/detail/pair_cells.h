// The prompts and answers in a table or in JSON records, before they become tokens.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace headlight::detail {

struct PairCell {
  enum class Kind {
    bare,     // a table's cell that is no list, and so does not say whether it is text
    texts,    // in quotes
    numbers,  // outside quotes
  };

  Kind kind = Kind::texts;
  std::vector<std::string> items;  // none if the cell is empty; a prompt has at most one text
  bool is_list = false;
};

struct PairCells {
  const char* unit = "line";
  std::size_t line = 0;
  PairCell clean;
  PairCell corrupted;
  PairCell answer;
  PairCell wrong;
};

// One row at a time, since lists of answers take much more room as text than as tokens. An InputError from
// `visit` gets the row's place put before it.
void visit_pair_cells(const std::filesystem::path& path, const std::string& encoding,
                      const std::function<void(const PairCells&)>& visit);

}  // namespace headlight::detail
