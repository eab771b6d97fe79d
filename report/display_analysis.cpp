// An Analysis as text: one function for each of its parts, which gives nothing if the part is empty.
#include <headlight/data/text.h>
#include <headlight/report/detail/finding.h>
#include <headlight/report/detail/label_text.h>
#include <headlight/report/detail/patching_text.h>
#include <headlight/report/detail/ranked_rows.h>
#include <headlight/report/detail/text_marks.h>
#include <headlight/report/rule_text.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace headlight {
namespace {

using detail::bar;
using detail::decimal;
using detail::heading;
using detail::label_cell;
using detail::largest;
using detail::omitted;
using detail::signed_decimal;
using detail::wrapped;

std::string kind_of_ablation(const Analysis& analysis) { return analysis.zero_ablation ? "zero" : "mean"; }

std::string heads_section(const Analysis& analysis, const DisplayOptions& options) {
  if (!options.head_table) return "";
  const std::string legend = detail::layer_legend(analysis);
  return heading("Heads", "on " + printable(analysis.probe), options) + head_table(analysis.heads, options) +
         (legend.empty() ? "" : "\n" + wrapped("Layers: " + printable(legend) + ".", options));
}

std::string rules_section(const Analysis& analysis, const DisplayOptions& options) {
  return analysis.rules ? rules_table(*analysis.rules, options) : "";
}

std::string syntax_section(const Analysis& analysis, const DisplayOptions& options) {
  if (analysis.relations.empty()) return "";
  Table table({"relation", "query", ">pairs", "best head", ">finds it", ">baseline", ">offset", "label"});
  const std::string* previous = nullptr;
  for (const RelationScore& relation : analysis.relations) {
    const Score score = relation.score(relation.best());
    const Style style = score.qualifies() ? Style::accent : Style::plain;
    table.add({previous != nullptr && *previous == relation.relation ? "" : printable(relation.relation),
               relation.query == SyntaxQuery::predictor ? "predictor" : "later word",
               std::to_string(relation.pairs),
               {to_string(relation.heads[relation.best()]), style},
               {decimal(score.value), style},
               decimal(relation.baseline),
               std::to_string(-relation.offset),
               score.qualifies() ? "syntactic" : ""});
    previous = &relation.relation;
  }
  return heading("Syntax", "the best head for each relation, against the best fixed offset in words",
                 options) +
         table.text(options) +
         wrapped("Heads and relations are chosen on one half of the sentences, and scored on the other.",
                 options);
}

std::string loss_section(const Analysis& analysis, const DisplayOptions& options) {
  if (!analysis.evaluation) return "";
  return heading("Loss", "on " + printable(analysis.measured_on), options) +
         evaluation_table(*analysis.evaluation, analysis.unablated, options);
}

std::string training_section(const Analysis& analysis, const DisplayOptions& options) {
  if (!analysis.phase_change) return "";
  const PhaseChange& change = *analysis.phase_change;
  return heading("Phase change", detail::phase_clause(change), options);
}

std::string circuit_section(const Analysis& analysis, const DisplayOptions& options) {
  if (!analysis.circuit) return "";
  const Circuit& circuit = *analysis.circuit;
  std::string text = heading("Circuit", "", options) + wrapped(circuit.sentence + ".", options);
  if (!circuit.links.empty()) {
    Table links({"path", ">induction lost if cut",
                 fmt::format(">composition (random {})", decimal(circuit.composition_baseline))});
    for (const CircuitLink& link : largest(
             circuit.links, [](auto& l) { return l.effect; }, options)) {
      links.add({fmt::format("{} → {} {}", to_string(link.from), to_string(link.to), to_string(link.input)),
                 decimal(link.effect), decimal(link.composition)});
    }
    text += "\n" + links.text(options) + omitted(circuit.links.size(), options);
  }
  if (!circuit.stages.empty()) {
    Table stages({kind_of_ablation(analysis) + "-ablated", ">loss on repeats", ">accuracy", ""});
    stages.add({"nothing", decimal(circuit.loss), decimal(circuit.accuracy)});
    for (const CircuitStage& stage : circuit.stages) {
      stages.add(
          {stage.role + " heads", decimal(stage.loss_without), decimal(stage.accuracy_without),
           stage.heads.size() <= 8 ? to_string(stage.heads) : fmt::format("all {}", stage.heads.size())});
    }
    text += "\n" + stages.text(options);
  }
  return text;
}

std::string effects_section(const Analysis& analysis, const DisplayOptions& options) {
  if (analysis.effects.empty() || (!analysis.evaluation && !analysis.pairs)) return "";
  const auto& pairs = analysis.pairs;
  const double whole = pairs ? pairs->clean : analysis.evaluation->loss;
  const auto change = [&](const HeadEffect& effect) { return effect.metric.value_or(effect.loss) - whole; };
  const auto harm = [&](const HeadEffect& effect) {
    return pairs && pairs->higher_is_better ? -change(effect) : change(effect);
  };
  const auto effects = largest(analysis.effects, harm, options);
  Table table(
      {"head", "label", ">" + (pairs ? printable(pairs->metric) : "loss"), ">change", ">accuracy", ""});
  for (const HeadEffect& effect : effects) {
    table.add({to_string(effect.head), label_cell(analysis, to_string(effect.head)),
               decimal(effect.metric.value_or(effect.loss)), fmt::format("{:+.3f}", change(effect)),
               decimal(effect.accuracy), bar(harm(effect) / std::max(harm(effects.front()), 0.01))});
  }
  return heading("Effects", fmt::format("each head {}-ablated alone", kind_of_ablation(analysis)), options) +
         table.text(options) + omitted(analysis.effects.size(), options);
}

std::string importance_section(const Analysis& analysis, const DisplayOptions& options) {
  if (analysis.importance.empty()) return "";
  const auto shown = largest(
      analysis.importance, [](auto& v) { return v.value; }, options);
  Table table({"head", "label", ">importance", ""});
  for (const HeadValue& value : shown) {
    table.add({to_string(value.head), label_cell(analysis, to_string(value.head)),
               fmt::format("{:.3f}", value.value), bar(value.value / shown.front().value)});
  }
  return heading("Importance",
                 fmt::format("the size of the {}'s gradient for a gate on each head",
                             analysis.pairs ? "metric" : "loss"),
                 options) +
         table.text(options) + omitted(analysis.importance.size(), options);
}

std::string composition_section(const Analysis& analysis, const DisplayOptions& options) {
  if (!analysis.composition || analysis.composition->pairs.empty()) return "";
  const Composition& composition = *analysis.composition;
  const auto cell = [&](double score) -> Cell {
    const bool stands_out = score > composition.baseline + 3 * composition.baseline_deviation;
    return {fmt::format("{:.3f}", score), stands_out ? Style::accent : Style::plain};
  };
  Table table({"from", "to", ">query", ">key", ">value"});
  for (const CompositionScore& pair : largest(
           composition.pairs,
           [](auto& p) {
             return std::max({p.query, p.key, p.value});
           },
           options)) {
    table.add({to_string(pair.from), to_string(pair.to), cell(pair.query), cell(pair.key), cell(pair.value)});
  }
  return heading("Composition",
                 fmt::format("random matrices score {:.3f} ± {:.3f}", composition.baseline,
                             composition.baseline_deviation),
                 options) +
         table.text(options) + omitted(composition.pairs.size(), options);
}

std::string attribution_section(const Analysis& analysis, const DisplayOptions& options) {
  if (analysis.attribution.empty()) return "";
  const auto shown = largest(
      analysis.attribution, [](auto& a) { return std::abs(a.centered); }, options);
  // The standard metrics are blind to the mean logit, so on pairs the two shares are one.
  const std::string metric = analysis.pairs ? printable(analysis.pairs->metric) : "";
  const auto logit_cell = [&](double logit) { return analysis.pairs ? "" : signed_decimal(logit); };
  Table table({"component", "label", ">logit", analysis.pairs ? ">share" : ">above the mean logit", ""});
  for (const MeanAttribution& share : shown) {
    table.add({share.component, label_cell(analysis, share.component), logit_cell(share.logit),
               signed_decimal(share.centered), bar(share.centered / std::abs(shown.front().centered))});
  }
  MeanAttribution total;
  for (const MeanAttribution& share : analysis.attribution) {
    total.logit += share.logit;
    total.centered += share.centered;
  }
  table.add({{fmt::format("all {}", analysis.attribution.size()), Style::bold},
             "",
             logit_cell(total.logit),
             signed_decimal(total.centered)});
  const std::string of = !analysis.pairs          ? "the right token's logit"
                         : metric == "logit-diff" ? metric
                                                  : metric + ", to first order; positive helps";
  return heading("Logit attribution", "each component's direct share of " + of, options) +
         table.text(options);
}

std::string lens_section(const Analysis& analysis, const DisplayOptions& options) {
  if (analysis.lens.empty()) return "";
  const Index length = std::ssize(analysis.lens.front().top_tokens);
  const Index first = std::max<Index>(length - (options.token_text ? 3 : 5), 0);
  std::vector<std::string> headings = {
      "residual stream", ">" + (analysis.pairs ? printable(analysis.pairs->metric) : "loss"), ">accuracy"};
  for (Index position = first; position < length; ++position)
    headings.push_back(fmt::format(">at {}", position));
  Table table(headings);
  for (const LensLayer& layer : analysis.lens) {
    const bool measured = layer.loss != 0 || layer.accuracy != 0;
    std::vector<Cell> row = {layer.hook, measured ? decimal(layer.metric.value_or(layer.loss)) : "-",
                             measured ? decimal(layer.accuracy) : "-"};
    for (Index position = first; position < length; ++position) {
      row.emplace_back(fmt::format("{} ({})", detail::token_label(layer.top_tokens[position], options),
                                   decimal(layer.top_probabilities[position])));
    }
    table.add(row);
  }
  return heading("Logit lens", "what the model would predict if it stopped early", options) +
         table.text(options);
}

std::string skipped_section(const Analysis& analysis, const DisplayOptions& /*options*/) {
  std::string text;
  for (const std::string& sentence : analysis.skipped) text += printable(sentence) + "\n";
  return text;
}

}  // namespace

std::string evaluation_table(const Evaluation& evaluation, const std::optional<Evaluation>& unablated,
                             const DisplayOptions& options) {
  std::vector<std::string> headings = {"",        ">loss", ">accuracy", ">whole answers", ">in-context score",
                                       ">targets"};
  for (const auto& [name, value] : evaluation.values) headings.push_back(">" + printable(name));
  Table table(headings);
  const auto add = [&](const char* name, const Evaluation& result) {
    // Late and early places of an answer differ in their job, and not in how much context they have.
    const bool shows_in_context = result.in_context_score && !result.whole_accuracy;
    std::vector<Cell> row = {name,
                             {result.targets > 0 ? fmt::format("{:.4f}", result.loss) : "-", Style::bold},
                             result.answers > 0 ? fmt::format("{:.4f}", result.accuracy) : "-",
                             result.whole_accuracy ? fmt::format("{:.4f}", *result.whole_accuracy) : "",
                             shows_in_context ? signed_decimal(*result.in_context_score) : "",
                             std::to_string(result.targets)};
    for (const auto& [key, value] : result.values) row.emplace_back(fmt::format("{:.4g}", value));
    table.add(std::move(row));
  };
  if (unablated) add("whole", *unablated);
  add(unablated ? "ablated" : "", evaluation);
  return table.text(options);
}

std::string to_text(const Analysis& analysis, const DisplayOptions& options) {
  std::string text;
  if (!analysis.ablated.empty()) {
    text = heading("Ablated", fmt::format("{} ({})", to_string(analysis.ablated), kind_of_ablation(analysis)),
                   options);
  }
  for (const auto section :
       {heads_section, rules_section, syntax_section, training_section, circuit_section, loss_section,
        detail::pairs_section, effects_section, importance_section, composition_section, attribution_section,
        lens_section, detail::patching_section, skipped_section}) {
    const std::string part = section(analysis, options);
    if (!part.empty()) text += (text.empty() ? "" : "\n") + part;
  }
  return text;
}

}  // namespace headlight
