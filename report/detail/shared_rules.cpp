#include <headlight/data/text.h>
#include <headlight/report/detail/shared_rules.h>
#include <headlight/report/detail/text_marks.h>

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace headlight::detail {
namespace {

std::vector<RuleSummary> rule_summaries(const std::vector<ComparedRun>& runs) {
  std::vector<RuleSummary> summaries;
  for (const ComparedRun& run : runs) {
    if (run.failure.empty() && run.rules) summaries.push_back(*run.rules);
  }
  return summaries;
}

}  // namespace

std::vector<std::string> shared_rule_sentences(const std::vector<ComparedRun>& runs) {
  constexpr std::size_t most_sentences = 4;
  const std::vector<RuleSummary> summaries = rule_summaries(runs);
  std::map<std::string, std::size_t> counts;
  for (const RuleSummary& summary : summaries) {
    for (const std::string& rule : summary.rules) ++counts[rule];
  }
  std::vector<std::pair<std::string, std::size_t>> commonest(counts.begin(), counts.end());
  std::ranges::stable_sort(commonest, std::greater(), [](const auto& each) { return each.second; });
  commonest.resize(std::min(commonest.size(), most_sentences));
  std::vector<std::string> sentences;
  sentences.reserve(commonest.size());
  for (const auto& [rule, count] : commonest)
    sentences.push_back(
        fmt::format("In {}, a head attends to {}.", runs_of(count, summaries.size()), printable(rule)));
  return sentences;
}

std::optional<Finding> shared_rule_finding(const std::vector<ComparedRun>& runs) {
  const std::vector<RuleSummary> summaries = rule_summaries(runs);
  const std::size_t untested =
      std::ranges::count_if(summaries, [](const RuleSummary& each) { return !each.heads; });
  if (untested == summaries.size()) return std::nullopt;
  const auto explained = std::ranges::count_if(summaries, [](const RuleSummary& summary) {
    return summary.heads && summary.heads->needed > 0 && summary.heads->explained == summary.heads->needed;
  });
  const auto [worst, best] = std::ranges::minmax(summaries, {}, &RuleSummary::whole_accuracy);
  const std::string low = percent_right(worst.whole_accuracy);
  const std::string high = percent_right(best.whole_accuracy);
  Finding finding{
      fmt::format("In {}, rules explain the heads that the model needs",
                  runs_of(explained, summaries.size())),
      fmt::format("The models get {} of the answers right. ", low == high ? low : low + " to " + high)};
  for (const std::string& sentence : shared_rule_sentences(runs)) finding.summary += sentence + " ";
  if (untested > 0)
    finding.summary += fmt::format("In {}, some heads are untested. ", runs_of(untested, summaries.size()));
  return finding;
}

}  // namespace headlight::detail
