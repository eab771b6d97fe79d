#include <headlight/autograd/ops.h>
#include <headlight/inspect/detail/budget.h>
#include <headlight/inspect/detail/rule_rows.h>
#include <headlight/inspect/detail/sites.h>
#include <headlight/inspect/detail/task_probe.h>
#include <headlight/inspect/detail/wording.h>

#include <algorithm>
#include <cmath>

namespace headlight::detail {
namespace {

bool has_two_rows(const std::vector<Batch>& batches) {
  Index rows = 0;
  for (const Batch& batch : batches) rows += batch.tokens.size(0);
  return rows >= 2;
}

}  // namespace

RuleRows::RuleRows(std::vector<Batch> of_batches) : batches(std::move(of_batches)) {
  for (const Batch& batch : batches) {
    for (PresentTokens& row : present_rows(batch)) rows.push_back(std::move(row));
  }
}

std::pair<RuleRows, RuleRows> halve_rows(const std::vector<Batch>& batches) {
  std::vector<Batch> first;
  std::vector<Batch> second;
  bool first_is_ahead = false;
  for (const Batch& batch : batches) {
    const Index rows = batch.tokens.size(0);
    const Index cut = (rows + (first_is_ahead ? 0 : 1)) / 2;
    if (cut > 0) first.push_back(batch.rows(0, cut));
    if (cut < rows) second.push_back(batch.rows(cut, rows));
    if (rows % 2 == 1) first_is_ahead = !first_is_ahead;
  }
  return {RuleRows(std::move(first)), RuleRows(std::move(second))};
}

std::vector<Index> layers_with_rules(const ModelView& model) {
  std::vector<Index> layers = layers_with(model, &AttentionSite::pattern);
  std::erase_if(layers, [&](Index layer) { return model.sites()[layer].cross; });
  return layers;
}

Probe rows_for_rules(const ModelView& model, const AnalysisOptions& options) {
  if (has_two_rows(options.input.batches)) return options.input;
  if (has_two_rows(options.validation) || (!options.standard_probe_suits && !options.validation.empty()))
    return {validation_name, options.validation};
  Probe rows = default_probe(model, options.probes);
  if (options.input.batches.empty()) return rows;
  rows.name = rows.batches.empty() ? options.input.name : rows.name + " and " + options.input.name;
  rows.batches.push_back(options.input.batches.front());
  return rows;
}

std::string_view rules_obstacle(const ModelView& model, const Probe& rows) {
  if (all_heads(model).empty()) return why::no_attention;
  if (layers_with(model, &AttentionSite::pattern).empty()) return why::no_pattern;
  if (layers_with_rules(model).empty()) return why::cross;
  return has_two_rows(rows.batches) ? "" : why::one_row;
}

Index targets_in(const std::vector<Batch>& batches) {
  Index count = 0;
  for (const Batch& batch : batches) {
    if (!batch.targets.defined()) return 0;
    count += count_targets(batch.targets);
  }
  return count;
}

std::vector<Batch> affordable_rows(const ModelView& model, const std::vector<Batch>& batches, double budget) {
  constexpr double enough_tokens = 1 << 14;
  double tokens = 0;
  for (const Batch& batch : batches) tokens += static_cast<double>(batch.tokens.count());
  double surplus = tokens / enough_tokens;
  if (const Index targets = targets_in(batches); targets > 0)
    surplus = std::min(surplus, static_cast<double>(targets) / enough_targets);
  const double excess = std::max(surplus, batches_cost(model, batches) / (2 * unasked_budget)) / budget;
  if (excess <= 1 || batches.size() <= 2) return batches;
  const auto count = std::max<std::size_t>(static_cast<std::size_t>(std::ssize(batches) / excess), 2);
  std::vector<Batch> kept;
  kept.reserve(count);
  for (std::size_t i = 0; i < count; ++i) kept.push_back(batches[i * batches.size() / count]);
  return kept;
}

}  // namespace headlight::detail
