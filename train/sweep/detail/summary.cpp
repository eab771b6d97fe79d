#include <headlight/train/sweep/detail/grid.h>

#include <headlight/data/files.h>
#include <headlight/data/text.h>
#include <headlight/report/comparison.h>
#include <headlight/train/run/detail/log_file.h>

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace headlight::detail {
namespace {

using Row = std::vector<std::string>;

constexpr std::array<const char*, 2> tracked_roles = {"shift", "induction"};

std::string cell(std::optional<double> value) { return value ? fmt::format("{:.4f}", *value) : ""; }
std::string cell(std::optional<Index> value) { return value ? std::to_string(*value) : ""; }

std::optional<double> best_score(const std::vector<HeadScores>& heads, std::string_view role) {
  std::optional<double> best;
  for (const HeadScores& head : heads) {
    if (const Score* score = head.find(role)) best = std::max(best, score->value);
  }
  return best;
}

Row header(const GridPoint& point) {
  Row row = {"run"};
  for (const SettingChange& value : point.values) row.push_back(value.key);
  row.insert(row.end(), {"status", "step", "loss", "val_loss", "val_accuracy"});
  for (const std::string role : tracked_roles) row.insert(row.end(), {role, role + "_step"});
  row.emplace_back("error");
  return row;
}

struct Outcome {
  ComparedRun run;
  bool finished = false;
  LogLine last_probe;
};

Outcome read_outcome(const RunFolder& folder, const GridPoint& point) {
  Outcome outcome{{.name = point.name}, is_finished(folder, point.config.steps), {}};
  for (const SettingChange& value : point.values) outcome.run.settings.push_back({value.key, value.value});
  HistoryBuilder builder;
  try {
    if (is_present(failure_file(folder))) {
      const std::string message = read_file(failure_file(folder));
      outcome.run.failure = message.substr(0, message.find_last_not_of('\n') + 1);
    }
    if (is_present(folder.log())) {
      read_log(folder.log(), [&](LogLine line) {
        if (line.val_loss) outcome.last_probe = line;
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

Row row_of(const Outcome& outcome, const char* status) {
  const TrainingHistory& history = outcome.run.history;
  Row row = {outcome.run.name};
  for (const NamedText& setting : outcome.run.settings) row.push_back(setting.text);
  const LossPoint* last = history.loss.empty() ? nullptr : &history.loss.back();
  row.insert(row.end(), {status, last != nullptr ? std::to_string(last->step) : "",
                         last != nullptr ? cell(std::optional(last->loss)) : "",
                         cell(outcome.last_probe.val_loss), cell(outcome.last_probe.val_accuracy)});
  for (const char* role : tracked_roles) {
    row.insert(row.end(), {cell(best_score(outcome.last_probe.heads, role)),
                           cell(emergence_step(history.probes, role))});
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

// Without the varied settings, which the names repeat, and the errors, which were printed as they happened.
std::string as_table(const std::vector<Row>& rows, std::size_t varied) {
  std::vector<std::string> lines(rows.size());
  for (std::size_t column = 0; column + 1 < rows[0].size(); column += column == 0 ? varied + 1 : 1) {
    std::size_t width = 0;
    for (const Row& row : rows) width = std::max(width, row[column].size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::string& text = rows[i][column];
      lines[i] += column == 0 ? fmt::format("{:<{}}", text, width)
                              : fmt::format("  {:>{}}", text.empty() ? "-" : text, width);
    }
  }
  std::string table;
  for (const std::string& line : lines) table += line + '\n';
  return table;
}

}  // namespace

// A spreadsheet runs a cell that starts like a formula, so such a cell gets the apostrophe that marks text.
std::string csv_cell(std::string_view text) {
  std::string cell = printable(text);
  const std::size_t first = cell.find_first_not_of(' ');
  const bool is_negative_number =
      cell.size() > 1 && cell[0] == '-' && cell.find_first_not_of("0123456789.", 1) == std::string::npos;
  if (first != std::string::npos && std::string_view("=+-@").find(cell[first]) != std::string_view::npos &&
      !is_negative_number) {
    cell.insert(0, "'");
  }
  if (cell.find_first_of("\",;") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

SweepResult summarize(const std::filesystem::path& folder, const std::vector<GridPoint>& grid) {
  SweepResult result;
  std::vector<Row> rows = {header(grid.front())};
  std::vector<ComparedRun> runs;
  for (const GridPoint& point : grid) {
    Outcome outcome = read_outcome({folder / point.name}, point);
    const bool failed = !outcome.run.failure.empty();
    ++(failed ? result.failed : outcome.finished ? result.finished : result.unfinished);
    rows.push_back(row_of(outcome, failed ? "failed" : outcome.finished ? "finished" : "unfinished"));
    runs.push_back(std::move(outcome.run));
  }
  result.table = as_table(rows, grid.front().values.size());
  write_file(folder / "results.csv", as_csv(rows));
  write_comparison(folder / "report.html", name_of(folder), runs);
  return result;
}

}  // namespace headlight::detail
