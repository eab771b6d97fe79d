#include <headlight/report/detail/ranked_rows.h>

#include <headlight/data/text.h>
#include <headlight/report/detail/label_text.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace headlight::detail {

std::string omitted(std::size_t total, const DisplayOptions& options) {
  const Index rest = static_cast<Index>(total) - options.rows;
  if (options.rows == 0 || rest <= 0) return "";
  return styled(fmt::format("  and {} smaller", rest), Style::faint, options) + "\n";
}

Cell label_cell(const Analysis& analysis, const std::string& head) {
  for (const HeadScores& scores : analysis.heads) {
    if (to_string(scores.head) != head) continue;
    std::vector<std::string> labels = {label_text(scores)};
    for (const HeadScores& other : scores.other_inputs) {
      const bool tells_more = other.label != "none" && other.label != "uniform";
      if (tells_more && std::ranges::count(labels, label_text(other)) == 0)
        labels.push_back(label_text(other));
    }
    return printable(fmt::format("{}", fmt::join(labels, " / ")));
  }
  return "";
}

}  // namespace headlight::detail
