// An Analysis as text: one function for each of its parts, which gives nothing if the part is empty.
#include <headlight/data/text.h>
#include <headlight/report/detail/finding.h>
#include <headlight/report/detail/label_text.h>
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
using detail::signed_decimal;
using detail::wrapped;

// Largest first, and no more than the options' rows.
template <class Item, class Size>
std::vector<Item> largest(std::vector<Item> items, Size size, const DisplayOptions& options) {
  const auto rank = [&](const Item& item) { return std::isnan(size(item)) ? HUGE_VAL : size(item); };
  std::stable_sort(items.begin(), items.end(), [&](auto& a, auto& b) { return rank(a) > rank(b); });
  if (options.rows > 0 && std::ssize(items) > options.rows)
    items.erase(items.begin() + options.rows, items.end());
  return items;
}

std::string omitted(std::size_t total, const DisplayOptions& options) {
  const Index rest = static_cast<Index>(total) - options.rows;
  if (options.rows == 0 || rest <= 0) return "";
  return styled(fmt::format("  and {} smaller", rest), Style::faint, options) + "\n";
}

// With any other that the head has on another input, as in "sink / induction".
Cell label_cell(const Analysis& analysis, const std::string& head) {
  for (const HeadScores& scores : analysis.heads) {
    if (to_string(scores.head) != head) continue;
    std::vector<std::string> labels = {detail::label_text(scores)};
    for (const HeadScores& other : scores.other_inputs) {
      const bool tells_more = other.label != "none" && other.label != "uniform";
      if (tells_more && std::ranges::count(labels, detail::label_text(other)) == 0)
        labels.push_back(detail::label_text(other));
    }
    return printable(fmt::format("{}", fmt::join(labels, " / ")));
  }
  return "";
}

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
  if (analysis.effects.empty() || !analysis.evaluation) return "";
  const double whole = analysis.evaluation->loss;
  const auto effects = largest(
      analysis.effects, [](auto& e) { return e.loss; }, options);
  Table table({"head", "label", ">loss", ">change", ">accuracy", ""});
  for (const HeadEffect& effect : effects) {
    table.add({to_string(effect.head), label_cell(analysis, to_string(effect.head)), decimal(effect.loss),
               fmt::format("{:+.3f}", effect.loss - whole), decimal(effect.accuracy),
               bar((effect.loss - whole) / std::max(effects.front().loss - whole, 0.01))});
  }
  return heading("Effects", fmt::format("each head {}-ablated alone", kind_of_ablation(analysis)), options) +
         table.text(options) + omitted(analysis.effects.size(), options);
}

std::string head_values(const Analysis& analysis, const std::vector<HeadValue>& values,
                        const std::string& name, const DisplayOptions& options) {
  if (values.empty()) return "";
  const auto shown = largest(
      values, [](auto& v) { return std::abs(v.value); }, options);
  Table table({"head", "label", ">" + name, ""});
  for (const HeadValue& value : shown) {
    table.add({to_string(value.head), label_cell(analysis, to_string(value.head)),
               fmt::format("{:.3f}", value.value), bar(value.value / std::abs(shown.front().value))});
  }
  return table.text(options) + omitted(values.size(), options);
}

std::string importance_section(const Analysis& analysis, const DisplayOptions& options) {
  if (analysis.importance.empty()) return "";
  return heading("Importance", "the size of the loss's gradient for a gate on each head", options) +
         head_values(analysis, analysis.importance, "importance", options);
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
  Table table({"component", "label", ">logit", ">above the mean logit", ""});
  for (const MeanAttribution& share : shown) {
    table.add({share.component, label_cell(analysis, share.component), signed_decimal(share.logit),
               signed_decimal(share.centered), bar(share.centered / std::abs(shown.front().centered))});
  }
  MeanAttribution total;
  for (const MeanAttribution& share : analysis.attribution) {
    total.logit += share.logit;
    total.centered += share.centered;
  }
  table.add({{fmt::format("all {}", analysis.attribution.size()), Style::bold},
             "",
             signed_decimal(total.logit),
             signed_decimal(total.centered)});
  return heading("Logit attribution", "each component's direct share of the right token's logit", options) +
         table.text(options);
}

std::string lens_section(const Analysis& analysis, const DisplayOptions& options) {
  if (analysis.lens.empty()) return "";
  const Index length = std::ssize(analysis.lens.front().top_tokens);
  const Index first = std::max<Index>(length - (options.token_text ? 3 : 5), 0);
  std::vector<std::string> headings = {"residual stream", ">loss", ">accuracy"};
  for (Index position = first; position < length; ++position)
    headings.push_back(fmt::format(">at {}", position));
  Table table(headings);
  for (const LensLayer& layer : analysis.lens) {
    const bool measured = layer.loss != 0 || layer.accuracy != 0;
    std::vector<Cell> row = {layer.hook, measured ? decimal(layer.loss) : "-",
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

std::string patched_positions(const Patching& patching, const DisplayOptions& options) {
  if (patching.positions.empty() && patching.focus_positions.empty()) return "";
  const Index length = std::ssize(patching.tokens);
  const Index cell_width = 2 * length + 45 <= options.width ? 2 : 1;
  // Many targets share out the recovery, so the shades are relative to the largest.
  double top = 0.01;
  for (const auto& layer : patching.positions)
    top = std::max(top, *std::max_element(layer.begin(), layer.end()));
  for (const double recovery : patching.focus_positions) top = std::max(top, recovery);

  Table table({"by position", detail::position_ruler(length, cell_width, 1), "most"});
  const auto add = [&](const std::string& name, const std::vector<double>& recoveries) {
    std::string line;
    for (const double recovery : recoveries) {
      for (Index i = 0; i < cell_width; ++i) line += detail::shade(recovery / top);
    }
    const Index best = std::max_element(recoveries.begin(), recoveries.end()) - recoveries.begin();
    table.add({name,
               {line, Style::accent},
               fmt::format("{} at {} ({})", decimal(recoveries[best]), best,
                           detail::token_label(patching.tokens[best], options))});
  };
  for (std::size_t layer = 0; layer < patching.positions.size(); ++layer) {
    add(fmt::format("before layer {}", layer), patching.positions[layer]);
  }
  if (!patching.focus_positions.empty()) add("the head's z", patching.focus_positions);
  return "\n" + table.text(options);
}

std::string patching_section(const Analysis& analysis, const DisplayOptions& options) {
  if (!analysis.patching) return "";
  const Patching& patching = *analysis.patching;
  std::string text =
      heading("Patching",
              fmt::format("recovery 0 is the corrupted run (loss {}), and 1 the clean run (loss {})",
                          decimal(patching.corrupted_loss), decimal(patching.clean_loss)),
              options) +
      head_values(analysis, patching.heads, "recovery", options) + patched_positions(patching, options);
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
  for (const auto section : {heads_section, rules_section, syntax_section, training_section, circuit_section,
                             loss_section, effects_section, importance_section, composition_section,
                             attribution_section, lens_section, patching_section, skipped_section}) {
    const std::string part = section(analysis, options);
    if (!part.empty()) text += (text.empty() ? "" : "\n") + part;
  }
  return text;
}

}  // namespace headlight
