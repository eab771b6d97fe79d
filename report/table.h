// Aligned text for a terminal.
//
//   Table table({"layer", ">loss"});
//   table.add({"0", "1.25"});
//   std::cout << table.text();
#pragma once

#include <headlight/report/display.h>

namespace headlight {

enum class Style { plain, bold, faint, accent };

struct Cell {
  Cell(const std::string& cell_text, Style cell_style = Style::plain);
  Cell(const char* cell_text) : Cell(std::string(cell_text)) {}
  std::string text;  // made printable
  Style style = Style::plain;
};

// A column with nothing below its heading is left out, and so is a row of empty headings.
class Table {
 public:
  // A heading that starts with '>' makes its column right-aligned.
  explicit Table(const std::vector<std::string>& headings);
  void add(std::vector<Cell> row);  // it may be short
  std::string text(const DisplayOptions& options = {}) const;

 private:
  std::vector<bool> right_aligned_;
  std::vector<std::vector<Cell>> rows_;
};

std::string styled(const std::string& text, Style style, const DisplayOptions& options);
Index columns_of(std::string_view text);                        // on a terminal
std::string shortened(const std::string& text, Index columns);  // ends in "…" if it had more

}  // namespace headlight
