#include <headlight/train/sweep/detail/grid.h>

#include <headlight/data/files.h>
#include <headlight/data/text.h>
#include <headlight/report/comparison.h>
#include <headlight/report/detail/shared_rules.h>
#include <headlight/report/table.h>
#include <headlight/train/run/detail/log_file.h>
#include <headlight/train/run/detail/rule_summary.h>

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

namespace headlight::detail {
namespace {

using Row = std::vector<std::string>;

std::string cell(std::optional<double> value) { return value ? fmt::format("{:.4f}", *value) : ""; }
std::string cell(std::optional<Index> value) { return value ? std::to_string(*value) : ""; }

std::optional<double> best_score(const std::vector<HeadScores>& heads, std::string_view role) {
  std::optional<double> best;
  for (const HeadScores& head : heads) {
    if (const Score* score = head.find(role)) best = std::max(best, score->value);
  }
  return best;
}

struct Outcome {
  ComparedRun run;
  bool finished = false;
  LogLine last_probe;
  std::map<std::string, double> values;  // the last of each, since not every line has them all
};

// What the results show of each run, beside what every run has.
struct ResultColumns {
  std::vector<std::string> roles = {"shift", "induction"};
  std::set<std::string> values;
  bool has_whole_accuracy = false;
};

// A program chooses some of the names, so one that is taken gets a prefix.
Row header(const GridPoint& point, const ResultColumns& columns) {
  std::set<std::string> taken = {"run", "status", "step", "loss", "val_loss", "val_accuracy", "error"};
  Row row = {"run"};
  const auto add = [&](std::string name, const char* prefix) {
    while (!taken.insert(name).second) name.insert(0, prefix);
    row.push_back(std::move(name));
  };
  for (const SettingChange& value : point.values) add(value.key, "setting.");
  row.insert(row.end(), {"status", "step", "loss", "val_loss", "val_accuracy"});
  if (columns.has_whole_accuracy) {
    for (const char* name : {"val_whole_accuracy", "accuracy_with_rules", "needed_heads", "explained_heads"})
      add(name, "run.");
  }
  for (const std::string& role : columns.roles) {
    add(role, "role.");
    add(role + "_step", "role.");
  }
  for (const std::string& name : columns.values) add(name, "value.");
  row.emplace_back("error");
  return row;
}

Outcome read_outcome(const RunFolder& folder, const GridPoint& point) {
  Outcome outcome{{.name = point.name}, is_finished(folder, point.config.steps)};
  for (const SettingChange& value : point.values) outcome.run.settings.push_back({value.key, value.value});
  HistoryBuilder builder;
  try {
    if (is_present(failure_file(folder))) {
      const std::string message = read_file(failure_file(folder));
      outcome.run.failure = message.substr(0, message.find_last_not_of('\n') + 1);
    }
    if (outcome.finished) outcome.run.rules = read_rule_summary(folder);
    if (is_present(folder.log())) {
      read_log(folder.log(), [&](LogLine line) {
        if (line.val_loss) outcome.last_probe = line;
        for (const auto& [name, value] : line.values) outcome.values[name] = value;
        builder.add(std::move(line));
      });
    }
  } catch (const InputError& error) {
    outcome.run.failure = error.what();
  }
  outcome.run.history = std::move(builder).finish();
  outcome.run.history.planned_steps = point.config.steps;
  return outcome;
}

Row row_of(const Outcome& outcome, const ResultColumns& columns) {
  const char* const status = !outcome.run.failure.empty() ? "failed"
                             : outcome.finished           ? "finished"
                                                          : "unfinished";
  const TrainingHistory& history = outcome.run.history;
  Row row = {outcome.run.name};
  for (const NamedText& setting : outcome.run.settings) row.push_back(setting.text);
  const LossPoint* last = history.loss.empty() ? nullptr : &history.loss.back();
  row.insert(row.end(), {status, last != nullptr ? std::to_string(last->step) : "",
                         last != nullptr ? cell(std::optional(last->loss)) : "",
                         cell(outcome.last_probe.val_loss), cell(outcome.last_probe.val_accuracy)});
  if (columns.has_whole_accuracy) {
    const std::optional<RuleSummary>& rules = outcome.run.rules;
    row.insert(row.end(),
               {cell(outcome.last_probe.val_whole_accuracy), rules ? cell(rules->accuracy_with_rules) : "",
                rules && rules->heads ? std::to_string(rules->heads->needed) : "",
                rules && rules->heads ? std::to_string(rules->heads->explained) : ""});
  }
  for (const std::string& role : columns.roles) {
    row.insert(row.end(), {cell(best_score(outcome.last_probe.heads, role)),
                           cell(emergence_step(history.probes, role))});
  }
  for (const std::string& name : columns.values) {
    const auto found = outcome.values.find(name);
    row.push_back(found != outcome.values.end() ? fmt::format("{:.5g}", found->second) : "");
  }
  row.push_back(outcome.run.failure);
  return row;
}

std::string as_csv(const std::vector<Row>& rows) {
  std::string text;
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column)
      text += (column > 0 ? "," : "") + csv_cell(row[column]);
    text += '\n';
  }
  return text;
}

// Without the varied settings, which the names repeat, the errors, which were printed as they happened, and
// any column that no run fills.
std::string as_table(const std::vector<Row>& rows, std::size_t varied) {
  std::vector<std::size_t> shown;
  std::vector<std::string> headings = {"run"};
  for (std::size_t column = varied + 1; column + 1 < rows[0].size(); ++column) {
    if (std::all_of(rows.begin() + 1, rows.end(), [&](const Row& row) { return row[column].empty(); }))
      continue;
    shown.push_back(column);
    headings.push_back(">" + rows[0][column]);
  }
  Table table(headings);
  for (std::size_t i = 1; i < rows.size(); ++i) {
    std::vector<Cell> cells = {rows[i][0]};
    for (const std::size_t column : shown)
      cells.emplace_back(rows[i][column].empty() ? "-" : rows[i][column]);
    table.add(std::move(cells));
  }
  return table.text();
}

}  // namespace

// A spreadsheet runs a cell that starts like a formula, so such a cell gets the apostrophe that marks text.
std::string csv_cell(std::string_view text) {
  std::string cell = printable(text);
  const std::size_t first = cell.find_first_not_of(' ');
  double number = 0;
  const char* const end = cell.data() + cell.size();
  const bool is_negative_number = cell.find_first_not_of("-+.e0123456789") == std::string::npos &&
                                  std::from_chars(cell.data(), end, number).ptr == end;
  if (first != std::string::npos && std::string_view("=+-@").find(cell[first]) != std::string_view::npos &&
      !is_negative_number) {
    cell.insert(0, "'");
  }
  if (cell.find_first_of("\",;") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

SweepResult summarize(const std::filesystem::path& folder, const std::vector<GridPoint>& grid,
                      const std::vector<Role>& own_roles) {
  ResultColumns columns;
  for (const Role& role : own_roles) {
    if (std::count(columns.roles.begin(), columns.roles.end(), role.name) == 0)
      columns.roles.push_back(role.name);
  }
  std::vector<Outcome> outcomes;
  for (const GridPoint& point : grid) {
    outcomes.push_back(read_outcome({folder / point.name}, point));
    for (const auto& value : outcomes.back().values) columns.values.insert(value.first);
    columns.has_whole_accuracy |= outcomes.back().last_probe.val_whole_accuracy.has_value();
  }
  SweepResult result;
  std::vector<Row> rows = {header(grid.front(), columns)};
  std::vector<ComparedRun> runs;
  for (Outcome& outcome : outcomes) {
    ++(!outcome.run.failure.empty() ? result.failed : outcome.finished ? result.finished : result.unfinished);
    rows.push_back(row_of(outcome, columns));
    runs.push_back(std::move(outcome.run));
  }
  result.table = as_table(rows, grid.front().values.size());
  for (const std::string& sentence : shared_rule_sentences(runs)) result.table += "  " + sentence + "\n";
  write_file(folder / "results.csv", as_csv(rows));
  write_comparison(folder / "report.html", name_of(folder), runs);
  return result;
}

}  // namespace headlight::detail
