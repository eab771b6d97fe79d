#include <headlight/report/detail/edge_finding.h>

#include <headlight/report/detail/text_marks.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <vector>

namespace headlight::detail {
namespace {

std::string count_of(Index count, const char* noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

const char* scores_name(EdgeMethod method) {
  if (method == EdgeMethod::exact) return "exact";
  return method == EdgeMethod::eap ? "EAP" : "EAP-IG";
}

std::string choice_sentence(const EdgeCircuit& found) {
  const CircuitTest& test = found.circuit;
  const std::string taken =
      fmt::format("the {} with the largest {} score{} on {}", count_of(test.largest, "edge"),
                  scores_name(found.options.method), test.largest == 1 ? "" : "s", found.pairs);
  if (test.edges == 0) return fmt::format("No path from the input to the logits lies within {}.", taken);
  if (test.edges == test.largest) return fmt::format("It is {}.", taken);
  return fmt::format("It is {}, less {} on no path from the input to the logits.", taken,
                     with_commas(test.largest - test.edges));
}

std::string random_clause(const std::vector<double>& random) {
  const auto [low, high] = std::minmax_element(random.begin(), random.end());
  if (random.size() == 1) return fmt::format("a random circuit of that size has {}", decimal(*low));
  const std::string range = decimal(*low) + (decimal(*low) == decimal(*high) ? "" : " to " + decimal(*high));
  return fmt::format("{} random circuits of that size have {}", random.size(), range);
}

std::string faithfulness_sentence(const CircuitTest& test) {
  if (!test.interval && test.random.empty()) return "";
  std::string sentence = "Its faithfulness is " + decimal(test.faithfulness);
  if (const auto& interval = test.interval)
    sentence += fmt::format(" (95% interval {} to {})", decimal(interval->low), decimal(interval->high));
  return sentence + (test.random.empty() ? "" : ", where " + random_clause(test.random)) + ".";
}

std::string shortfall_sentence(const EdgeCircuit& found) {
  constexpr double rounding = 5e-5;  // by which even the whole graph can miss 1
  if (found.options.edges || found.circuit.faithfulness >= found.options.faithfulness - rounding) return "";
  // Rounded down, so that it never reads as the figure that it misses.
  return fmt::format("On the test rows, {:.3f} falls short of the aim of {:g}.",
                     std::floor(1000 * found.circuit.faithfulness) / 1000, found.options.faithfulness);
}

std::string metric_sentence(const EdgeCircuit& found) {
  return fmt::format(
      "The metric, {}, is {:#.4g} with every edge, {:#.4g} with the circuit and {:#.4g} with none; an edge "
      "that is left out carries its value from the corrupted prompt.",
      found.metric, found.full, found.circuit.value, found.empty);
}

std::string rows_sentence(const EdgeCircuit& found) {
  if (!found.held_out)
    return fmt::format("It was chosen and tested on the same {}, with none held out.",
                       count_of(found.tested_on, "row"));
  return fmt::format("It was chosen on {} and tested on {}.", count_of(found.chosen_on, "row"),
                     count_of(found.tested_on, "held-out row"));
}

}  // namespace

std::string with_commas(Index count) {
  std::string digits = std::to_string(count);
  for (Index at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, ",");
  return digits;
}

Finding describe_circuit(const EdgeCircuit& circuit) {
  std::vector<std::string> sentences{circuit.doubt,
                                     choice_sentence(circuit),
                                     faithfulness_sentence(circuit.circuit),
                                     shortfall_sentence(circuit),
                                     metric_sentence(circuit),
                                     rows_sentence(circuit)};
  std::erase(sentences, "");
  return {
      .headline = fmt::format("{} circuit with {} of the {} edges has a faithfulness of {}",
                              circuit.doubt.empty() ? "A" : "In doubt: a", with_commas(circuit.circuit.edges),
                              with_commas(circuit.graph_edges), decimal(circuit.circuit.faithfulness)),
      .summary = fmt::format("{}", fmt::join(sentences, " "))};
}

}  // namespace headlight::detail
