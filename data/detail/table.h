// CSV and TSV, as spreadsheets save them.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace headlight::detail {

constexpr char no_separator = '\0';  // of a table with one column

struct CsvRow {
  std::size_t line = 0;  // where it starts
  std::vector<std::string> cells;
};

struct CsvTable {
  std::vector<std::string> names;  // as the header spells them
  std::vector<CsvRow> rows;        // without the blank ones
  char separator = ',';
  std::size_t header_line = 0;
  std::size_t first_short_line = 0;  // of a row with fewer cells than the header, which count as empty; or 0
};

// Throws the error for a column that the table lacks: its index among those wanted, the table's own columns
// in words, and their line.
using ColumnRefusal = std::function<void(std::size_t missing, const std::string& found, std::size_t line)>;

// The named columns of `text`, which decode_text() gave, in the order of `columns`. Names match in any letter
// case. The separator is the one that gives a header with those names; `usual_separator` serves for messages.
// A missing column, a bad quote or a row with too many cells is an InputError. `optional_columns` come last,
// and one that the table lacks has an empty name and empty cells.
CsvTable read_table(std::string_view text, const std::string& source, const std::vector<std::string>& columns,
                    char usual_separator = ',', const ColumnRefusal& refuse = {},
                    const std::vector<std::string>& optional_columns = {});

// How it was read, as in: a table (column "text", separator ";")
std::string describe_table(const CsvTable& table);

bool has_columns(std::string_view text, const std::vector<std::string>& columns);

}  // namespace headlight::detail
