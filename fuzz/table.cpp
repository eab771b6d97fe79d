#include "support.h"

#include <headlight/data/detail/table.h>

#include <algorithm>

// CSV and TSV.
void headlight::fuzz::read(std::string_view input) {
  const std::string text = decode_text(std::string(input), "input");
  const auto lines = static_cast<std::size_t>(1 + std::count(text.begin(), text.end(), '\n'));
  for (const std::vector<std::string>& columns : {std::vector<std::string>{"text"}, {"text", "id"}}) {
    const detail::CsvTable table = detail::read_table(text, "input", columns);
    std::size_t previous = table.header_line;
    for (const detail::CsvRow& row : table.rows) {
      expect(row.line > previous && row.line <= lines, "rows come in the order of their lines");
      expect(row.cells.size() == columns.size(), "a row has a cell for each column");
      expect(std::all_of(row.cells.begin(), row.cells.end(), is_utf8), "a cell is UTF-8");
      previous = row.line;
    }
  }
}
