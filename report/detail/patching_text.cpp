#include <headlight/report/detail/patching_text.h>

#include <headlight/data/text.h>
#include <headlight/report/detail/ranked_rows.h>
#include <headlight/report/detail/text_marks.h>

#include <fmt/format.h>

namespace headlight::detail {
namespace {

std::string patched_heads(const Analysis& analysis, const Patching& patching, const DisplayOptions& options) {
  if (patching.heads.empty()) return "";
  const auto shown = largest(
      patching.heads, [](auto& v) { return std::abs(v.value); }, options);
  const auto cell = [](std::optional<double> recovery) {
    return recovery ? fmt::format("{:.3f}", *recovery) : "";
  };
  Table table({"head", "label", ">recovery", ">by query", ">by key", ">by value", ">by pattern", ""});
  for (const HeadValue& head : shown) {
    const auto found = std::ranges::find(patching.head_inputs, head.head, &HeadInputRecovery::head);
    const HeadInputRecovery by = found != patching.head_inputs.end() ? *found : HeadInputRecovery();
    table.add({to_string(head.head), label_cell(analysis, to_string(head.head)), cell(head.value),
               cell(by.query), cell(by.key), cell(by.value), cell(by.pattern),
               bar(head.value / std::abs(shown.front().value))});
  }
  return table.text(options) + omitted(patching.heads.size(), options);
}

std::string patched_positions(const Patching& patching, const DisplayOptions& options) {
  if (patching.positions.empty() && patching.focus_positions.empty()) return "";
  const Index length = std::ssize(patching.tokens);
  const Index cell_width = 2 * length + 45 <= options.width ? 2 : 1;
  // Many targets share out the recovery, so the shades are relative to the largest.
  double top = 0.01;
  for (const auto& layer : patching.positions)
    top = std::max(top, *std::max_element(layer.begin(), layer.end()));
  for (const double recovery : patching.focus_positions) top = std::max(top, recovery);

  Table table({"by position", position_ruler(length, cell_width, 1), "most"});
  const auto add = [&](const std::string& name, const std::vector<double>& recoveries) {
    std::string line;
    for (const double recovery : recoveries) {
      for (Index i = 0; i < cell_width; ++i) line += shade(recovery / top);
    }
    const Index best = std::max_element(recoveries.begin(), recoveries.end()) - recoveries.begin();
    table.add({name,
               {line, Style::accent},
               fmt::format("{} at {} ({})", decimal(recoveries[best]), best,
                           token_label(patching.tokens[best], options))});
  };
  for (std::size_t layer = 0; layer < patching.positions.size(); ++layer) {
    add(fmt::format("before layer {}", layer), patching.positions[layer]);
  }
  if (!patching.focus_positions.empty()) add("the head's z", patching.focus_positions);
  return "\n" + table.text(options);
}

}  // namespace

std::string pairs_section(const Analysis& analysis, const DisplayOptions& options) {
  if (!analysis.pairs) return "";
  const std::vector<double>& each = analysis.pairs->each;
  Table table({"", ">clean", ">corrupted", ">accuracy", ">lowest row", ">highest row"});
  const auto add = [&](const char* name, const PairValues& values) {
    const auto cell = [](double value) { return fmt::format("{:.4f}", value); };
    table.add({name,
               {cell(values.clean), Style::bold},
               cell(values.corrupted),
               cell(values.accuracy),
               cell(std::ranges::min(values.each)),
               cell(std::ranges::max(values.each))});
  };
  if (analysis.unablated_pairs) add("whole", *analysis.unablated_pairs);
  add(analysis.unablated_pairs ? "ablated" : "", *analysis.pairs);
  return heading("Pairs",
                 fmt::format("{}, on {} pair{} of {}", printable(analysis.pairs->metric), each.size(),
                             each.size() == 1 ? "" : "s", printable(analysis.measured_on)),
                 options) +
         table.text(options);
}

std::string patching_section(const Analysis& analysis, const DisplayOptions& options) {
  if (!analysis.patching) return "";
  const Patching& patching = *analysis.patching;
  std::string text =
      heading("Patching",
              fmt::format("recovery 0 is the corrupted run ({0} {1}), and 1 the clean run ({0} {2})",
                          analysis.pairs ? printable(analysis.pairs->metric) : "loss",
                          decimal(patching.corrupted_loss), decimal(patching.clean_loss)),
              options) +
      patched_heads(analysis, patching, options) + patched_positions(patching, options);
  if (patching.paths.empty()) return text;

  const auto shown = largest(
      patching.paths, [](auto& p) { return std::abs(p.recovery); }, options);
  Table table({"path", ">recovery", ""});
  for (const PathRecovery& path : shown) {
    table.add({fmt::format("{} → {} {}", to_string(path.from), to_string(path.to), to_string(path.input)),
               fmt::format("{:.3f}", path.recovery), bar(path.recovery / std::abs(shown.front().recovery))});
  }
  return text + "\n" + table.text(options) + omitted(patching.paths.size(), options);
}

}  // namespace headlight::detail
