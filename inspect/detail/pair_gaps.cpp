#include <headlight/autograd/host.h>
#include <headlight/data/text.h>
#include <headlight/inspect/detail/pair_gaps.h>
#include <headlight/inspect/detail/row_mean.h>
#include <headlight/inspect/detail/wording.h>

#include <fmt/format.h>

#include <cmath>

namespace headlight::detail {
namespace {

std::string both_prompts(const PromptPairs& pairs, const PromptPair& pair) {
  return fmt::format("the clean prompt is {} and the corrupted one {}", pairs.shown(pair.clean),
                     pairs.shown(pair.corrupted));
}

constexpr const char* corruption_remedy =
    "Corrupt what the answer depends on, and leave `answer` and `wrong` as they are for the clean prompt";

void warn_of_unchanged_rows(const PromptPairs& pairs, PairRows rows, const PairValues& values) {
  const PromptPair* first = nullptr;
  double value = 0;
  Index count = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (!(std::abs(values.each[row] - values.each_corrupted[row]) <= 1e-6 * std::abs(values.each[row])))
      continue;
    ++count;
    if (first != nullptr && first < rows[row]) continue;
    first = rows[row];
    value = values.each[row];
  }
  if (first == nullptr) return;
  send_warning(fmt::format("{}: {} is {:.4g} for both prompts{}; {}. {}",
                           pairs.place(first - pairs.rows.data()), printable(values.metric), value,
                           count > 1 ? fmt::format(", as in {} of the {} pairs", count, rows.size()) : "",
                           both_prompts(pairs, *first), corruption_remedy));
}

std::string missing_gap(const PromptPairs& pairs, PairRows rows, const PairValues& values) {
  const std::string metric = printable(values.metric);
  if (!std::isfinite(values.clean - values.corrupted)) {
    return fmt::format("{} is {} on the clean prompts and {} on the corrupted ones; choose another with {}",
                       metric, values.clean, values.corrupted, spelled("metric"));
  }
  return fmt::format(
      "{} is {:.4g} on the clean prompts and on the corrupted ones, so there is nothing to explain. In {}, "
      "{}. {}",
      metric, values.clean, pairs.place(rows.front() - pairs.rows.data()), both_prompts(pairs, *rows.front()),
      corruption_remedy);
}

}  // namespace

std::string_view doubt_on_gap(const PairValues& values) {
  RowMean gap;
  for (std::size_t row = 0; row < values.each.size(); ++row)
    gap.add(values.each[row] - values.each_corrupted[row]);
  if (!values.has_gap() || std::abs(gap.mean()) <= gap.margin().value_or(0)) return unclear_gap_note;
  return (gap.mean() > 0) == values.higher_is_better ? "" : reversed_gap_note;
}

void require_gap(const PromptPairs& pairs, PairRows rows, const PairValues& values) {
  if (!values.has_gap()) throw InputError(missing_gap(pairs, rows, values), "pairs");
  warn_of_unchanged_rows(pairs, rows, values);
}

void warn_of_missing_gap(const PromptPairs& pairs, const PairValues& values) {
  const std::vector<const PromptPair*> rows = rows_in_order(pairs);
  if (!values.has_gap()) return send_warning(missing_gap(pairs, rows, values));
  warn_of_unchanged_rows(pairs, rows, values);
  if (const std::string_view doubt = doubt_on_gap(values); !doubt.empty()) send_warning(std::string(doubt));
}

}  // namespace headlight::detail
