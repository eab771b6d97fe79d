#include <headlight/report/table.h>

#include <headlight/autograd/error.h>
#include <headlight/data/text.h>

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>

namespace headlight {
namespace {

// The longest start of the text that fits: its bytes and its columns.
std::pair<std::size_t, Index> fit(std::string_view text, Index most_columns) {
  std::size_t bytes = 0;
  Index columns = 0;
  while (bytes < text.size()) {
    utf8proc_int32_t character = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()) + bytes,
                                       static_cast<utf8proc_ssize_t>(text.size() - bytes), &character);
    const Index width = size > 0 ? utf8proc_charwidth(character) : 1;
    if (columns + width > most_columns) break;
    columns += width;
    bytes += std::max<utf8proc_ssize_t>(size, 1);
  }
  return {bytes, columns};
}

}  // namespace

Cell::Cell(const std::string& cell_text, Style cell_style) : text(printable(cell_text)), style(cell_style) {}

Table::Table(const std::vector<std::string>& headings) : rows_(1) {
  for (const std::string& name : headings) {
    right_aligned_.push_back(name.starts_with('>'));
    rows_.front().emplace_back(name.substr(right_aligned_.back() ? 1 : 0), Style::faint);
  }
}

void Table::add(std::vector<Cell> row) {
  if (row.size() > right_aligned_.size())
    throw InputError(fmt::format("a row has {} cells, but the table has only {} headings", row.size(),
                                 right_aligned_.size()));
  rows_.push_back(std::move(row));
}

std::string Table::text(const DisplayOptions& options) const {
  std::vector<Index> widths(right_aligned_.size());
  std::vector<bool> used(widths.size());  // a column with only its heading is left out
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], columns_of(row[i].text));
      if (&row != &rows_.front() && !row[i].text.empty()) used[i] = true;
    }
  }
  std::string text;
  for (const auto& row : rows_) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (!used[i]) continue;
      const std::string padding(widths[i] - columns_of(row[i].text), ' ');
      const std::string cell = styled(row[i].text, row[i].style, options);
      line += "  " + (right_aligned_[i] ? padding + cell : cell + padding);
    }
    line.erase(line.find_last_not_of(' ') + 1);
    if (!line.empty() || &row != &rows_.front()) text += line + "\n";
  }
  return text;
}

std::string styled(const std::string& text, Style style, const DisplayOptions& options) {
  if (!options.color || style == Style::plain || text.empty()) return text;
  const char* code = style == Style::bold ? "1" : style == Style::faint ? "2" : "1;36";
  return fmt::format("\x1b[{}m{}\x1b[0m", code, text);
}

Index columns_of(std::string_view text) { return fit(text, 2 * std::ssize(text)).second; }

std::string shortened(const std::string& text, Index columns) {
  return columns_of(text) <= columns ? text : text.substr(0, fit(text, columns - 1).first) + "…";
}

}  // namespace headlight
