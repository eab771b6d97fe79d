#include <headlight/data/text.h>
#include <headlight/report/detail/table.h>

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <cmath>

namespace headlight::detail {
namespace {

struct Shade {
  double from;
  const char* glyph;
};
constexpr std::array<Shade, 5> shades = {{{0.03, "·"}, {0.1, "░"}, {0.25, "▒"}, {0.5, "▓"}, {0.75, "█"}}};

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

Table::Table(const std::vector<std::string>& headings) : rows_(1) {
  for (const std::string& name : headings) {
    right_aligned_.push_back(name.starts_with('>'));
    rows_.front().emplace_back(name.substr(right_aligned_.back() ? 1 : 0), Style::faint);
  }
}

std::string Table::text(const DisplayOptions& options) const {
  std::vector<Index> widths(right_aligned_.size());
  std::vector<bool> used(widths.size());  // a column with only its heading is left out
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths.at(i) = std::max(widths.at(i), columns_of(row[i].text));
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
    text += line.erase(line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string styled(const std::string& text, Style style, const DisplayOptions& options) {
  if (!options.color || style == Style::plain || text.empty()) return text;
  const char* code = style == Style::bold ? "1" : style == Style::faint ? "2" : "1;36";
  return fmt::format("\x1b[{}m{}\x1b[0m", code, text);
}

std::string heading(const std::string& title, const std::string& detail, const DisplayOptions& options) {
  return styled(title, Style::bold, options) + (detail.empty() ? "" : ": " + detail) + "\n";
}

std::string wrapped(const std::string& text, const DisplayOptions& options) {
  std::string result;
  std::string line;
  for (std::size_t begin = 0; begin < text.size();) {
    const std::size_t end = std::min(text.find(' ', begin), text.size());
    const std::string word = text.substr(begin, end - begin);
    if (!line.empty() && columns_of(line) + columns_of(word) + 3 > options.width) {
      result += "  " + line + "\n";
      line.clear();
    }
    line += (line.empty() ? "" : " ") + word;
    begin = end + 1;
  }
  return result + "  " + line + "\n";
}

Index columns_of(std::string_view text) { return fit(text, 2 * std::ssize(text)).second; }

std::string decimal(std::optional<double> value) {
  return value ? fmt::format("{:.2f}", std::round(*value * 100) / 100 + 0.0) : "-";  // never "-0.00"
}

std::string signed_decimal(double value) { return (value >= 0.005 ? "+" : "") + decimal(value); }

std::string token_label(Token token, const DisplayOptions& options) {
  if (!options.token_text) return std::to_string(token);
  constexpr Index most_columns = 14;
  std::string text = printable(options.token_text(token));
  if (text.starts_with(' ')) text.replace(0, 1, "␣");
  return columns_of(text) <= most_columns ? text : text.substr(0, fit(text, most_columns - 1).first) + "…";
}

std::string bar(double share) {
  constexpr int longest = 20;
  std::string text;
  for (int i = 0; i < longest && i + 0.5 < share * longest; ++i) text += "█";
  return text;
}

std::string shade(double share) {
  const char* glyph = " ";
  for (const Shade& level : shades) {
    if (share >= level.from) glyph = level.glyph;
  }
  return glyph;
}

std::string shade_legend() {
  std::string text = "at least";
  for (const Shade& level : shades) text += fmt::format("  {} {}", level.glyph, level.from);
  return text;
}

std::string position_ruler(Index cells, Index cell_width, Index positions_per_cell) {
  const Index spacing = cell_width > 1 ? 5 : 10;
  std::string ruler;
  for (Index cell = 0; cell < cells; cell += spacing) {
    ruler.resize(cell * cell_width, ' ');
    ruler += std::to_string(cell * positions_per_cell);
  }
  return ruler;
}

}  // namespace headlight::detail
