// Tables and pictures of single heads.
#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>
#include <headlight/data/text.h>
#include <headlight/report/detail/input_table.h>
#include <headlight/report/detail/label_text.h>
#include <headlight/report/detail/text_marks.h>

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace headlight {
namespace {

using detail::decimal;
using detail::token_label;

bool is_background(const std::string& label) { return label == "none" || label == "uniform"; }

Cell label_cell(const std::string& label) {
  return {printable(label), is_background(label) ? Style::faint : Style::accent};
}

std::string interval(const Score& score) {
  return score.value ? fmt::format("{}-{}", decimal(score.low), decimal(score.high)) : "-";
}

std::string rise_text(const HeadScores& head) {
  return head.rise ? fmt::format("{}-{}", head.rise->begin, head.rise->end) : "";
}

std::string notes(const HeadScores& head, const Score& score) {
  constexpr double least_copying = 0.2;  // random weights stay well below it
  std::vector<std::string> parts;
  if (head.label == "mixed") parts.emplace_back("mixed");
  if (score.offset) parts.push_back(fmt::format("{} back", *score.offset));
  if (score.role == "induction" && head.copying) {
    parts.push_back(fmt::format("{} ({})", *head.copying >= least_copying ? "copies" : "DOES NOT COPY",
                                decimal(head.copying)));
  }
  const auto does_more = [&](const HeadScores& other) {
    return score.role == "sink" && other.label != "sink" && !is_background(other.label);
  };
  if (const auto other = std::ranges::find_if(head.other_inputs, does_more);
      other != head.other_inputs.end()) {
    parts.push_back(printable(detail::label_text(*other) + " on " + detail::input_of(*other)));
  } else if (head.sinks_only_when_idle()) {
    parts.push_back(fmt::format("sink when idle ({})", decimal(head.idle_sink)));
  } else if (score.role == "sink" && head.idle_sink && head.busy_sink) {
    parts.emplace_back(std::min(*head.idle_sink, *head.busy_sink) >= score.applied_rule().threshold
                           ? "always a sink"
                           : "sink on repeats");
  }
  if (score.probe != head.scores.front().probe) parts.push_back(printable(score.probe));
  std::string text;
  for (const std::string& part : parts) text += (text.empty() ? "" : ", ") + part;
  return text;
}

// A head's syntactic score is on its own relation, and so stands against its own baseline.
bool has_own_baseline(const Score& score) { return score.applied_rule().per_probe; }

// Every head has a best offset, which is worth a column only if one of them has the label.
std::vector<Score> score_columns(const std::vector<HeadScores>& heads) {
  std::vector<Score> columns = heads.front().scores;
  if (heads_with_role(heads, "fixed_offset").empty())
    std::erase_if(columns, [](const Score& score) { return score.role == "fixed_offset"; });
  return columns;
}

std::vector<std::string> chance_levels(const HeadScores& head, const std::vector<Score>& columns) {
  std::vector<std::string> levels;
  for (const Score& column : columns) {
    const Score* score = head.find(column.role);
    const bool is_shared = score != nullptr && !has_own_baseline(column) && column.role != "fixed_offset";
    levels.push_back(is_shared ? decimal(score->chance) : "-");
    if (has_own_baseline(column)) levels.emplace_back();
  }
  return levels;
}

std::string score_table(const std::vector<HeadScores>& heads, const DisplayOptions& options) {
  const std::vector<Score> columns = score_columns(heads);
  std::vector<std::string> headings = {"head", "label"};
  for (const Score& column : columns) {
    headings.push_back(">" + printable(column.role));
    if (has_own_baseline(column)) headings.emplace_back(">baseline");
  }
  Table table(headings);
  for (std::size_t i = 0; i < heads.size(); ++i) {
    const HeadScores& head = heads[i];
    std::vector<Cell> row = {to_string(head.head), label_cell(detail::label_text(head))};
    for (const Score& column : columns) {
      const Score* score = head.find(column.role);
      const bool marked = head.has_role(column.role) && !is_background(column.role);
      row.emplace_back(decimal(score != nullptr ? score->value : std::nullopt),
                       marked ? Style::accent : Style::plain);
      if (has_own_baseline(column))
        row.emplace_back(decimal(score != nullptr ? score->chance : std::nullopt), Style::faint);
    }
    table.add(row);

    // Layers that see other keys, as with a window, have other chance levels.
    const std::vector<std::string> levels = chance_levels(head, columns);
    if (i + 1 < heads.size() && chance_levels(heads[i + 1], columns) == levels) continue;
    std::vector<Cell> chances = {"", {"chance", Style::faint}};
    for (const std::string& level : levels) chances.emplace_back(level, Style::faint);
    table.add(chances);
  }
  return table.text(options);
}

// The labelled heads by role, strongest first; empty if there are none.
std::string evidence_table(const std::vector<HeadScores>& heads, Index most_per_role,
                           const DisplayOptions& options) {
  std::vector<std::string> roles = {"induction", "shift", "duplicate"};
  for (const Score& score : heads.front().scores) {
    if (score.role != "sink" && std::count(roles.begin(), roles.end(), score.role) == 0)
      roles.push_back(score.role);
  }
  roles.emplace_back("sink");

  Table table({"role", "head", ">score", ">95% interval", ">chance", ">rose in steps", "notes"});
  bool any = false;
  for (const std::string& role : roles) {
    std::vector<const HeadScores*> holders;
    for (const HeadScores& head : heads) {
      if (!is_background(role) && head.has_role(role) && head.find(role) != nullptr) holders.push_back(&head);
    }
    std::stable_sort(holders.begin(), holders.end(),
                     [&](auto* a, auto* b) { return a->score(role) > b->score(role); });
    for (Index i = 0; i < std::min<Index>(std::ssize(holders), most_per_role); ++i) {
      const HeadScores& head = *holders[i];
      const Score& score = *head.find(role);
      table.add({i == 0 ? label_cell(role) : "",
                 to_string(head.head),
                 {decimal(score.value), Style::bold},
                 interval(score),
                 decimal(score.chance),
                 rise_text(head),
                 notes(head, score)});
      any = true;
    }
  }
  return any ? table.text(options) : "";
}

std::string label_counts(const std::vector<HeadScores>& heads) {
  std::map<std::string, Index> counts;
  for (const HeadScores& head : heads) ++counts[printable(head.label)];
  std::string text = fmt::format("Of {} heads:", heads.size());
  for (const auto& [label, count] : counts) text += fmt::format(" {} {},", count, label);
  text.back() = '.';
  return text;
}

// What the labels leave unsaid: high scores that earned none, and other labels on other inputs.
std::string caveats(const std::vector<HeadScores>& heads, const DisplayOptions& options) {
  std::string text;
  for (const std::string& sentence : detail::doubt_sentences(heads))
    text += detail::wrapped(printable(sentence), options);
  const std::string inputs = detail::input_table(heads, options);
  return (text.empty() ? "" : "\n" + text) + (inputs.empty() ? "" : "\n" + inputs);
}

// Attention summed over a block of keys, and averaged over a block of queries.
double pooled(const std::vector<float>& pattern, Index length, Index query, Index key, Index size) {
  const Index last_query = std::min(query + size, length);
  double total = 0;
  for (Index q = query; q < last_query; ++q) {
    for (Index k = key; k < std::min(key + size, length); ++k) total += pattern[q * length + k];
  }
  return total / (last_query - query);
}

std::string top_tokens(const FactoredMatrix& circuit, Token row, const DisplayOptions& options) {
  auto scores = matmul(slice(circuit.left, 0, row, row + 1), circuit.right).to_vector();
  std::string text;
  for (std::size_t i = 0; i < std::min<std::size_t>(3, scores.size()); ++i) {
    const auto best = std::max_element(scores.begin(), scores.end());
    text += (i == 0 ? "" : "  ") + token_label(static_cast<Token>(best - scores.begin()), options);
    *best = std::numeric_limits<float>::lowest();
  }
  return text;
}

}  // namespace

std::string head_table(const std::vector<HeadScores>& heads, const DisplayOptions& options) {
  if (heads.empty()) return "  No layer has a hook_pattern, so there are no heads to score.\n";
  if (options.rows == 0 || std::ssize(heads) <= options.rows) {
    const std::string evidence = evidence_table(heads, std::ssize(heads), options);
    return score_table(heads, options) + (evidence.empty() ? "" : "\n" + evidence) + caveats(heads, options);
  }
  const Index per_role = std::max<Index>(options.rows / 4, 1);
  return evidence_table(heads, per_role, options) + "\n" +
         detail::wrapped(
             fmt::format("{} The strongest {} of each role are shown.", label_counts(heads), per_role),
             options) +
         caveats(heads, options);
}

std::string head_details(const HeadScores& head, const DisplayOptions& options) {
  Table table({"score", ">value", ">95% interval", ">chance", "probe"});
  for (const Score& score : head.scores) {
    const Style style = head.has_role(score.role) ? Style::accent : Style::plain;
    table.add({{printable(detail::role_text(score)), style},
               {decimal(score.value), style},
               interval(score),
               decimal(score.chance),
               printable(score.probe)});
  }
  table.add({"idle sink", decimal(head.idle_sink), "", "", "the queries whose token is new"});
  table.add({"busy sink", decimal(head.busy_sink), "", "", "the queries whose token has come before"});
  if (head.copying) table.add({"copying", decimal(head.copying), "", "", "the weights"});

  std::string summary = printable(detail::label_text(head));
  if (head.rise) summary += ", which rose in steps " + rise_text(head);
  if (head.sinks_only_when_idle()) summary += ", a sink when idle";
  return detail::heading("Head " + to_string(head.head), summary, options) + table.text(options) +
         caveats({head}, options);
}

std::string heat_map(const Tensor& pattern, const std::vector<Token>& tokens, const DisplayOptions& options) {
  const Index length = std::ssize(tokens);
  if (length == 0 || pattern.shape() != Shape{length, length}) {
    throw InputError(fmt::format("heat_map: {} tokens need a pattern [{}, {}], not {}", length, length,
                                 length, to_string(pattern.shape())));
  }
  Index label_width = 5;
  for (const Token token : tokens)
    label_width = std::max(label_width, columns_of(token_label(token, options)));
  const Index room = std::max<Index>(options.width - 2 * label_width - 22, 16);
  const Index most_cells = std::min<Index>(room, 64);
  const Index pool = (length + most_cells - 1) / most_cells;
  const Index cells = (length + pool - 1) / pool;
  const Index cell_width = 2 * cells <= room ? 2 : 1;

  const auto values = pattern.to_vector();
  Table table({">", ">query", detail::position_ruler(cells, cell_width, pool), "strongest key"});
  for (Index query = 0; query < length; query += pool) {
    std::string line;
    for (Index key = 0; key < length; key += pool) {
      const std::string glyph = detail::shade(pooled(values, length, query, key, pool));
      line += cell_width == 2 ? glyph + glyph : glyph;
    }
    const float* row = values.data() + query * length;
    const Index key = std::max_element(row, row + length) - row;
    table.add({{std::to_string(query), Style::faint},
               token_label(tokens[query], options),
               {line, Style::accent},
               fmt::format("{} {}", decimal(row[key]), token_label(tokens[key], options))});
  }
  const std::string pooling = pool > 1 ? fmt::format(", {} to a cell", pool) : "";
  return detail::heading("Attention", "queries down, keys across" + pooling, options) + table.text(options) +
         "  " + styled(detail::shade_legend(), Style::faint, options) + "\n";
}

std::string circuit_table(const ModelView& model, Head head, const std::vector<Token>& tokens,
                          const DisplayOptions& options) {
  constexpr std::size_t most_tokens = 8;
  const NoTape no_tape;
  const FactoredMatrix qk = full_qk_circuit(model, head);
  const FactoredMatrix ov = full_ov_circuit(model, head);
  Table table({"token", "as a query, prefers (QK)", "when attended to, promotes (OV)"});
  std::vector<Token> shown;
  for (const Token token : tokens) {
    sequence_probe(model.config(), {token});  // refuses an unknown token
    if (shown.size() == most_tokens || std::count(shown.begin(), shown.end(), token) > 0) continue;
    shown.push_back(token);
    table.add({token_label(token, options), top_tokens(qk, token, options), top_tokens(ov, token, options)});
  }
  return detail::heading("Weights", "the direct paths between tokens, without positions or other layers",
                         options) +
         table.text(options);
}

}  // namespace headlight
