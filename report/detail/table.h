// Aligned text for a terminal.
#pragma once

#include <headlight/report/display.h>

namespace headlight::detail {

enum class Style { plain, bold, faint, accent };

struct Cell {
  Cell(std::string cell_text, Style cell_style = Style::plain)
      : text(std::move(cell_text)), style(cell_style) {}
  Cell(const char* cell_text) : text(cell_text) {}
  std::string text;  // already printable
  Style style = Style::plain;
};

class Table {
 public:
  // A heading that starts with '>' makes its column right-aligned.
  explicit Table(const std::vector<std::string>& headings);
  void add(std::vector<Cell> row) { rows_.push_back(std::move(row)); }  // it may be short
  std::string text(const DisplayOptions& options) const;

 private:
  std::vector<bool> right_aligned_;
  std::vector<std::vector<Cell>> rows_;
};

std::string styled(const std::string& text, Style style, const DisplayOptions& options);
std::string heading(const std::string& title, const std::string& detail, const DisplayOptions& options);
std::string wrapped(const std::string& text, const DisplayOptions& options);  // with a last line end
Index columns_of(std::string_view text);

std::string decimal(std::optional<double> value);  // "0.98", or "-" if there is none
std::string signed_decimal(double value);
std::string token_label(Token token, const DisplayOptions& options);  // printable and short
std::string bar(double share);
std::string shade(double share);  // one column wide
std::string shade_legend();
std::string position_ruler(Index cells, Index cell_width, Index positions_per_cell);

}  // namespace headlight::detail
