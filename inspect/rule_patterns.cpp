// A rule as an attention pattern, and that pattern in a head's place.
#include <headlight/autograd/ops.h>
#include <headlight/inspect/detail/rule_keys.h>
#include <headlight/inspect/detail/sites.h>

#include <fmt/format.h>

#include <map>

namespace headlight {
namespace {

const ModelView::AttentionSite& ruled_site(const ModelView& model, Head head) {
  const ModelView::AttentionSite& site = detail::site_of(model, head);
  if (site.pattern.empty() || site.cross) {
    throw InputError(fmt::format("head {} cannot follow a rule, which needs a pattern from tokens to tokens",
                                 to_string(head)));
  }
  return site;
}

// Fills one row's [query, key], which is all zeros.
void write_rule_pattern(const AttentionRule& rule, const detail::PresentTokens& row,
                        const detail::Reach& reach, float* pattern) {
  std::vector<float> weights;
  for (Index place = 0; place < std::ssize(row.tokens); ++place) {
    const detail::RuleQuery query(row, place, reach);
    detail::rule_weights(rule, query, weights);
    float* keys = pattern + row.positions[place] * std::ssize(row.indices);
    for (Index key = 0; key < query.keys(); ++key) keys[row.positions[query.first + key]] = weights[key];
  }
}

// As [batch, head, query, key], with zeros for the layer's other heads.
Tensor rule_patterns(const std::vector<HeadRule>& rules, Index heads, const detail::Reach& reach,
                     const std::vector<detail::PresentTokens>& rows, Index length) {
  Tensor patterns = zeros({std::ssize(rows), heads, length, length}, DType::f32);
  float* const values = patterns.mutable_values<float>().data();
  for (Index row = 0; row < std::ssize(rows); ++row) {
    for (const HeadRule& each : rules)
      write_rule_pattern(each.rule, rows[row], reach,
                         values + (row * heads + each.head.head) * length * length);
  }
  return patterns;
}

}  // namespace

Tensor rule_pattern(const ModelView& model, const HeadRule& head, const Batch& batch) {
  const detail::Reach reach = detail::reach_of(ruled_site(model, head.head));
  return select(rule_patterns({{{}, head.rule}}, 1, reach, detail::present_rows(batch), batch.tokens.size(1)),
                1, 0);
}

RuleReplacement::RuleReplacement(const ModelView& model, const std::vector<HeadRule>& heads,
                                 const Batch& batch) {
  std::map<Index, std::vector<HeadRule>> by_layer;
  for (const HeadRule& head : heads) {
    ruled_site(model, head.head);
    by_layer[head.head.layer].push_back(head);
  }
  for (const auto& [layer, rules] : by_layer) {
    const ModelView::AttentionSite& site = model.sites()[layer];
    const bool adds_up_to_one = model.structure().stock_attention && !site.sink;
    const auto replace = [rules = rules, reach = detail::reach_of(site), rows = detail::present_rows(batch),
                          shape = batch.tokens.shape(), adds_up_to_one](const Tensor& real) {
      if (real.size(0) != shape[0] || real.size(2) != shape[1] || real.size(3) != shape[1]) {
        throw InputError(fmt::format("these rules stand in for heads on a batch of {}, but the pattern is {}",
                                     to_string(shape), to_string(real.shape())));
      }
      std::vector<Index> chosen;
      chosen.reserve(rules.size());
      for (const HeadRule& rule : rules) chosen.push_back(rule.head.head);
      Tensor ruled = cast(rule_patterns(rules, real.size(1), reach, rows, shape[1]), real.dtype());
      // A rule says where a query's attention goes, and not how much of it there is.
      if (!adds_up_to_one) ruled = ruled * unsqueeze(sum(real, 3), 3);
      return std::ssize(chosen) == real.size(1) ? ruled
                                                : where(detail::axis_mask(real, 1, chosen), ruled, real);
    };
    hooks_.push_back(detail::edit_pattern(model, layer, replace));
  }
}

}  // namespace headlight
