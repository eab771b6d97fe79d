// Gathers what web/comparison.js shows. The JSON's types are in web/types.js.
#include <fmt/format.h>
#include <headlight/data/text.h>
#include <headlight/report/comparison.h>
#include <headlight/report/detail/curves.h>
#include <headlight/report/detail/finding.h>
#include <headlight/report/detail/shared_rules.h>
#include <headlight/report/detail/text_marks.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

namespace headlight {
namespace {

using nlohmann::json;

constexpr std::size_t max_band_points = 200;
constexpr std::size_t max_named_groups = 4;  // in the opening sentences

// Runs that differ only in their seed.
struct Group {
  std::string name;
  std::vector<const TrainingHistory*> histories;
};

std::string group_name(const ComparedRun& run) {
  std::string name;
  for (const NamedText& setting : run.settings) {
    if (setting.name != "seed") name += (name.empty() ? "" : ", ") + setting.name + "=" + setting.text;
  }
  return name.empty() ? "all runs" : printable(name);
}

std::vector<Group> groups_of(const std::vector<ComparedRun>& runs) {
  std::vector<Group> groups;
  for (const ComparedRun& run : runs) {
    if (!run.failure.empty()) continue;
    const std::string name = group_name(run);
    auto group = std::find_if(groups.begin(), groups.end(), [&](const Group& g) { return g.name == name; });
    if (group == groups.end()) group = groups.insert(group, {name, {}});
    group->histories.push_back(&run.history);
  }
  return groups;
}

// The roles that some run ends with. Uniform attention is where every head starts, so it does not emerge.
std::vector<std::string> final_roles(const std::vector<ComparedRun>& runs) {
  std::vector<std::string> roles;
  for (const ComparedRun& run : runs) {
    if (!run.failure.empty() || run.history.probes.empty()) continue;
    const auto held = detail::roles_held(run.history.probes.back().heads);
    roles.insert(roles.end(), held.begin(), held.end());
  }
  std::erase(roles, "uniform");
  return detail::by_interest(std::move(roles));
}

std::vector<double> emergence_steps(const Group& group, const std::string& role) {
  std::vector<double> steps;
  for (const TrainingHistory* history : group.histories) {
    if (const auto step = emergence_step(history->probes, role)) steps.push_back(static_cast<double>(*step));
  }
  return steps;
}

// The medians of the steps at which the best score began and ended its rise. Absent if no run saw one.
std::optional<std::array<double, 2>> median_rise(const Group& group, const std::string& role) {
  std::vector<double> begins, ends;
  for (const TrainingHistory* history : group.histories) {
    if (const auto rise = score_rise(history->probes, role)) {
      begins.push_back(static_cast<double>(rise->begin));
      ends.push_back(static_cast<double>(rise->end));
    }
  }
  if (begins.empty()) return std::nullopt;
  return std::array{detail::spread_of(begins).median, detail::spread_of(ends).median};
}

// The score of whichever head is best at the role, which is how heads are matched across runs.
detail::Curve best_scores(const TrainingHistory& history, const std::string& role) {
  detail::Curve curve;
  for (const ProbeRecord& record : history.probes) {
    if (const HeadScores* head = detail::strongest(record.heads, role)) {
      curve.push_back({static_cast<double>(record.step), head->score(role)});
    }
  }
  return curve;
}

json group_json(const Group& group, const std::vector<std::string>& roles) {
  const auto band = [&](const auto& curve_of) {
    std::vector<detail::Curve> curves;
    curves.reserve(group.histories.size());
    for (const TrainingHistory* history : group.histories) curves.push_back(curve_of(*history));
    return detail::band_of(curves, max_band_points);
  };
  json by_role = json::array();
  for (const std::string& role : roles) {
    const auto steps = emergence_steps(group, role);
    const auto rise = median_rise(group, role);
    by_role.push_back({{"band", band([&](const auto& history) { return best_scores(history, role); })},
                       {"steps", steps},
                       {"median", steps.empty() ? json() : json(detail::spread_of(steps).median)},
                       {"rise", rise ? json(*rise) : json()}});
  }
  return {
      {"name", group.name},
      {"runs", group.histories.size()},
      {"loss", band([](const auto& run) { return detail::thinned_loss(run.loss, max_band_points); })},
      {"val_loss", band([](const auto& run) { return detail::thinned_loss(run.val_loss, max_band_points); })},
      {"roles", by_role}};
}

// The heads that end the run in this role.
json holders_json(const TrainingHistory& history, const std::string& role) {
  const auto step = emergence_step(history.probes, role);
  if (!step) return nullptr;
  const auto& heads = history.probes.back().heads;
  return {{"heads", to_string(heads_with_role(heads, role))},
          {"score", detail::rounded(best_scores(history, role).back()[1])},
          {"step", *step}};
}

json summary_json(const RuleSummary& summary) {
  json texts = json::array();
  for (const std::string& rule : summary.rules) texts.push_back(printable(rule));
  return {{"whole_accuracy", summary.whole_accuracy},
          {"accuracy_with_rules", summary.accuracy_with_rules ? json(*summary.accuracy_with_rules) : json()},
          {"needed", summary.heads ? json(summary.heads->needed) : json()},
          {"explained", summary.heads ? json(summary.heads->explained) : json()},
          {"texts", texts}};
}

json run_json(const ComparedRun& run, const std::vector<std::string>& roles,
              const std::filesystem::path& folder) {
  json by_role = json::array();
  for (const std::string& role : roles) by_role.push_back(holders_json(run.history, role));
  std::error_code unreadable;
  const bool has_report = std::filesystem::exists(folder / run.name / "report.html", unreadable);
  const auto& losses = run.history.val_loss;
  return {{"name", printable(run.name)},
          {"folder", has_report ? json(run.name) : json()},
          {"failure", printable(run.failure)},
          {"steps", detail::last_step(run.history)},
          {"val_loss", losses.empty() ? json() : json(detail::rounded(losses.back().loss))},
          {"roles", by_role},
          {"rules", run.rules ? summary_json(*run.rules) : json()}};
}

std::string share_with(const Group& group, const std::string& role) {
  return detail::runs_of(emergence_steps(group, role).size(), group.histories.size());
}

std::string emergence_sentence(const Group& group, const std::string& role) {
  const auto [low, median, high] = detail::spread_of(emergence_steps(group, role));
  const std::string when = low == high
                               ? fmt::format("at step {}", low)
                               : fmt::format("between steps {} and {} (median {})", low, high, median);
  return fmt::format("The first {} head earned its label {}, in {}. ", role, when, share_with(group, role));
}

// Labels come at a threshold, so only the rises can be set side by side.
std::string rise_sentence(const Group& group, const std::string& role) {
  const auto rise = median_rise(group, role);
  if (!rise) return "";
  return fmt::format("The best {} score rose from step {} to {}{}. ", role, (*rise)[0], (*rise)[1],
                     group.histories.size() > 1 ? " (medians)" : "");
}

detail::Finding describe_runs(const std::vector<ComparedRun>& runs, const std::vector<Group>& groups,
                              const std::vector<std::string>& roles) {
  Group all;
  for (const Group& group : groups) {
    all.histories.insert(all.histories.end(), group.histories.begin(), group.histories.end());
  }
  const std::size_t finished = all.histories.size();
  detail::Finding finding{.headline = finished == 0 ? "No run finished" : "No run ended with a clear role"};
  const auto has_heads = [](const TrainingHistory* run) {
    return !run->probes.empty() && !run->probes.back().heads.empty();
  };
  if (finished > 0 && std::ranges::none_of(all.histories, has_heads)) {
    finding.headline = fmt::format("{} run{} finished, with no attention patterns to score", finished,
                                   finished == 1 ? "" : "s");
  }
  if (!roles.empty()) {
    finding.headline = fmt::format("{} grew {} heads", share_with(all, roles[0]), roles[0]);
    if (groups.size() > 1 && groups.size() <= max_named_groups) {
      for (const Group& group : groups) {
        finding.summary += fmt::format("With {}: {}. ", group.name, share_with(group, roles[0]));
      }
    }
    finding.summary += emergence_sentence(all, roles[0]);
    finding.summary += rise_sentence(all, roles[0]);
    if (roles.size() > 1) finding.summary += rise_sentence(all, roles[1]);
  }
  if (const std::optional<detail::Finding> by_rules = detail::shared_rule_finding(runs))
    finding = {by_rules->headline, by_rules->summary + finding.summary};
  if (finished < runs.size()) {
    finding.summary += fmt::format("The figures leave out the {} of {} runs that failed.",
                                   runs.size() - finished, runs.size());
  }
  return finding;
}

}  // namespace

void write_comparison(const std::filesystem::path& file, const std::string& title,
                      const std::vector<ComparedRun>& runs) {
  const auto roles = final_roles(runs);
  const auto groups = groups_of(runs);
  json data{{"roles", roles}, {"groups", json::array()}, {"runs", json::array()}};
  data["own_objective"] = std::ranges::any_of(
      runs, [](const ComparedRun& run) { return run.history.values.contains(detail::objective_name); });
  for (const Group& group : groups) data["groups"].push_back(group_json(group, roles));
  for (const ComparedRun& run : runs) data["runs"].push_back(run_json(run, roles, file.parent_path()));
  detail::write_page(file, detail::comparison_page, title, describe_runs(runs, groups, roles),
                     data.dump(-1, ' ', false, json::error_handler_t::replace));
}

}  // namespace headlight
