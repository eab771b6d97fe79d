// An EdgeCircuit as text: one function for each of its parts, which gives nothing if the part is empty.
#include <headlight/data/text.h>
#include <headlight/report/detail/edge_finding.h>
#include <headlight/report/detail/edge_index.h>
#include <headlight/report/detail/label_text.h>
#include <headlight/report/detail/text_marks.h>
#include <headlight/report/edge_report.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <span>
#include <utility>

namespace headlight {
namespace {

class CircuitText {
 public:
  CircuitText(const EdgeCircuit& circuit, const std::vector<HeadScores>& heads, const DisplayOptions& options)
      : circuit_(circuit), heads_(heads), options_(options), index_(circuit) {}

  std::string finding() const {
    const detail::Finding found = detail::describe_circuit(circuit_);
    return detail::heading("Circuit", "on " + printable(circuit_.pairs), options_) +
           detail::wrapped(printable(found.headline + ". " + found.summary), options_);
  }

  std::string edges() const {
    if (circuit_.edges.empty()) return "";
    const auto shown = std::span(circuit_.edges).first(room_for(circuit_.edges.size()));
    Table table({"from", "label", "to", "label", ">score", ">95% interval", ""});
    for (const CircuitEdge& edge : shown) {
      const auto& interval = edge.interval;
      table.add({edge.from, label(index_.source(edge)), edge.to, label(index_.destination(edge)),
                 score(edge.score), interval ? score(interval->low) + " to " + score(interval->high) : "",
                 detail::bar(std::abs(edge.score / shown.front().score))});
    }
    std::string text =
        detail::heading("Edges", "a positive score helps the task", options_) + table.text(options_);
    if (const Index rest = std::ssize(circuit_.edges) - std::ssize(shown); rest > 0)
      text +=
          styled(fmt::format("  and {} smaller", detail::with_commas(rest)), Style::faint, options_) + "\n";
    return text;
  }

  std::string nodes() const {
    std::set<std::size_t> kept;  // each has an edge out, and in the order of a pass
    for (const CircuitEdge& edge : circuit_.edges) kept.insert(index_.source(edge));
    kept.erase(0);  // the input
    if (kept.empty()) return "";

    // A feed-forward layer joins the line of the heads before it.
    std::vector<std::vector<std::string>> lines;
    Index depth = -1;
    for (const std::size_t i : kept) {
      const CircuitNode& node = circuit_.nodes[i];
      const bool follows_heads = !node.head && circuit_.nodes[i - 1].head && node.depth == depth + 1;
      if (node.depth != depth && !follows_heads) lines.emplace_back();
      depth = node.depth;
      lines.back().push_back(node.name + (label(i).empty() ? "" : " (" + label(i) + ")"));
    }
    std::string text = detail::heading("In the circuit", "by layer", options_);
    for (const auto& names : lines)
      text += detail::wrapped(printable(fmt::format("{}", fmt::join(names, ", "))), options_);
    return text;
  }

  std::string curve() const {
    if (circuit_.curve.empty()) return "";
    Table table({">share", ">largest", ">on a path", ">" + circuit_.metric, ">faithfulness", ">95% interval",
                 ">random", ""});
    Index previous = 0;  // in a small graph, several shares come to no edge or to the same few
    for (const CircuitTest& test : circuit_.curve) {
      if (std::exchange(previous, test.largest) == test.largest) continue;
      const auto& interval = test.interval;
      const auto& random = test.random;
      const double share = static_cast<double>(test.largest) / static_cast<double>(circuit_.graph_edges);
      table.add({fmt::format("{:.1f}%", 100 * share), detail::with_commas(test.largest),
                 detail::with_commas(test.edges), fmt::format("{:#.4g}", test.value),
                 detail::decimal(test.faithfulness),
                 interval ? detail::decimal(interval->low) + " to " + detail::decimal(interval->high) : "",
                 random.empty()
                     ? ""
                     : detail::decimal(std::reduce(random.begin(), random.end()) / std::ssize(random)),
                 detail::bar(test.faithfulness)});
    }
    return detail::heading("Faithfulness by size", "0 is the model with no edge, and 1 the whole model",
                           options_) +
           table.text(options_);
  }

  std::string training() const {
    if (circuit_.training.empty()) return "";
    std::vector<std::string> headings{">step", ">accuracy", ">faithfulness"};
    const std::vector<std::size_t> followed = index_.followed();
    for (const std::size_t rank : followed)
      headings.push_back(fmt::format(">{} → {}", circuit_.ranked[rank].from, circuit_.ranked[rank].to));
    Table table(headings);
    const std::size_t steps = circuit_.training.size();
    const std::size_t room = room_for(steps);
    for (std::size_t line = 0; line < room; ++line) {  // evenly spread, and ending with the last
      const CircuitStep& step = circuit_.training[room > 1 ? line * (steps - 1) / (room - 1) : steps - 1];
      std::vector<Cell> row{std::to_string(step.step), detail::decimal(step.accuracy),
                            detail::decimal(step.faithfulness)};
      for (const std::size_t rank : followed) row.emplace_back(score(step.scores.at(rank)));
      table.add(std::move(row));
    }
    const std::string when = room < steps ? fmt::format("{} of the {} steps", room, steps) : "each step";
    return detail::heading("Over training", "the same circuit and its edges' scores, at " + when, options_) +
           table.text(options_);
  }

  std::string notes() const {
    std::string text;
    for (const std::string& note : circuit_.notes) text += printable(note) + "\n";
    return text;
  }

 private:
  std::size_t room_for(std::size_t rows) const {
    return options_.rows > 0 ? std::min<std::size_t>(rows, options_.rows) : rows;
  }

  std::string label(std::size_t node) const {
    for (const HeadScores& head : heads_) {
      if (circuit_.nodes[node].head == head.head && head.label != "none") return detail::label_text(head);
    }
    return "";
  }

  // All have the same decimals, so that they line up: enough for four digits of the largest.
  std::string score(double value) const {
    const double largest = std::abs(circuit_.edges.front().score);
    const int decimals = std::isnormal(largest) ? 3 - static_cast<int>(std::floor(std::log10(largest))) : 3;
    return fmt::format("{:+.{}f}", value, std::clamp(decimals, 0, 12));
  }

  const EdgeCircuit& circuit_;
  const std::vector<HeadScores>& heads_;
  const DisplayOptions& options_;
  detail::EdgeIndex index_;
};

}  // namespace

std::string to_text(const EdgeCircuit& circuit, const std::vector<HeadScores>& heads,
                    const DisplayOptions& options) {
  const CircuitText parts(circuit, heads, options);
  std::string text = parts.finding();
  for (const std::string& part :
       {parts.edges(), parts.nodes(), parts.curve(), parts.training(), parts.notes()}) {
    if (!part.empty()) text += "\n" + part;
  }
  return text;
}

}  // namespace headlight
