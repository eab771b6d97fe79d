// The inputs and answers in a table or in JSON records, as text.
#pragma once

#include <headlight/data/detail/table.h>
#include <headlight/data/examples.h>

#include <array>

namespace headlight::detail {

struct ExampleCells {
  std::string source;
  std::string how;            // it was read
  std::string unit = "line";  // of the rows' places
  std::vector<CsvRow> rows;   // an input and an answer; a list in JSON becomes the text [3,1,2]
  std::array<bool, 2> has_json_lists{};
  char separator = no_separator;  // of a table

  std::string place(const CsvRow& row) const;  // "sort.csv line 7"
};

ExampleCells read_example_cells(const std::filesystem::path& path, const ExampleOptions& options);

}  // namespace headlight::detail
