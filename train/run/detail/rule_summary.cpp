#include <headlight/train/run/detail/rule_summary.h>

#include <headlight/autograd/host.h>
#include <headlight/data/files.h>
#include <headlight/models/detail/format.h>
#include <headlight/report/detail/notable_rules.h>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace headlight::detail {

void write_rule_summary(const RunFolder& folder, const RunResult& result) {
  if (!has_rules_for_questions(result.analysis) || !result.last_probe.val_whole_accuracy) return;
  const RuleAccount& account = *result.analysis.rules;
  nlohmann::ordered_json summary{{"format_version", format_version},
                                 {"whole_accuracy", *result.last_probe.val_whole_accuracy},
                                 {"rules", nlohmann::ordered_json::array()}};
  for (const auto& [text, heads] : explained_groups(account)) summary["rules"].push_back(text);
  if (heads_judged(account, HeadRule::Verdict::untested).empty()) {
    summary["needed_heads"] = needed_count(account);
    summary["explained_heads"] = heads_judged(account, HeadRule::Verdict::explained).size();
  }
  if (account.every_head) summary["accuracy_with_rules"] = account.every_head->with_rules.accuracy;
  write_file(folder.rule_summary(),
             summary.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n');
}

std::optional<RuleSummary> read_rule_summary(const RunFolder& folder) {
  if (!is_present(folder.rule_summary())) return std::nullopt;
  try {
    const auto stored = nlohmann::json::parse(read_file(folder.rule_summary()));
    check_format_version(stored.at("format_version").get<std::int64_t>(), folder.rule_summary().string());
    RuleSummary summary{.whole_accuracy = stored.at("whole_accuracy").get<double>(),
                        .rules = stored.at("rules").get<std::vector<std::string>>()};
    if (stored.contains("needed_heads"))
      summary.heads = RuleSummary::Heads{stored.at("needed_heads").get<Index>(),
                                         stored.at("explained_heads").get<Index>()};
    if (stored.contains("accuracy_with_rules"))
      summary.accuracy_with_rules = stored.at("accuracy_with_rules").get<double>();
    return summary;
  } catch (const nlohmann::json::exception&) {
    send_warning(fmt::format("{} is damaged, so that run's rules are left out; `{}` finds them again",
                             folder.rule_summary().string(), spelled_command("inspect")));
  } catch (const InputError& error) {
    send_warning(std::string("a run's rules are left out: ") + error.what());
  }
  return std::nullopt;
}

}  // namespace headlight::detail
