#include <headlight/report/detail/text_marks.h>

#include <headlight/data/text.h>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace headlight::detail {
namespace {

struct Shade {
  double from;
  const char* glyph;
};
constexpr std::array<Shade, 5> shades = {{{0.03, "·"}, {0.1, "░"}, {0.25, "▒"}, {0.5, "▓"}, {0.75, "█"}}};

}  // namespace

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

std::string decimal(std::optional<double> value) {
  return value ? fmt::format("{:.2f}", std::round(*value * 100) / 100 + 0.0) : "-";  // never "-0.00"
}

std::string signed_decimal(double value) { return (value >= 0.005 ? "+" : "") + decimal(value); }

std::string percent_right(double accuracy) {
  return fmt::format("{:g}%", std::floor(1000 * accuracy + 1e-9) / 10);
}

std::string runs_of(std::size_t some, std::size_t all) {
  return fmt::format("{} of {} run{}", some, all, all == 1 ? "" : "s");
}

std::string token_label(Token token, const DisplayOptions& options) {
  if (!options.token_text) return std::to_string(token);
  constexpr Index most_columns = 14;
  std::string text = printable(options.token_text(token));
  if (text.starts_with(' ')) text.replace(0, 1, "␣");
  return shortened(text, most_columns);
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
