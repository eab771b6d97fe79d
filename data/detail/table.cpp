#include <headlight/data/detail/table.h>

#include <headlight/autograd/error.h>
#include <headlight/autograd/host.h>
#include <headlight/data/detail/csv_rows.h>
#include <headlight/data/detail/utf8.h>
#include <headlight/data/text.h>
#include <headlight/data/typed_text.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace headlight::detail {
namespace {

using Cells = std::vector<std::string>;

// The header is looked for within these.
constexpr std::size_t sample_rows = 50;
constexpr std::size_t table_sample_bytes = 1 << 20;

std::string_view trimmed(std::string_view cell) {
  cell.remove_prefix(std::min(cell.find_first_not_of(" \t\n"), cell.size()));
  return cell.substr(0, cell.find_last_not_of(" \t\n") + 1);
}

bool is_filled(const std::string& cell) { return !trimmed(cell).empty(); }
std::ptrdiff_t filled(const Cells& cells) { return std::count_if(cells.begin(), cells.end(), is_filled); }

// As in `id, text`, or in a sentence with commas.
bool has_spaced_separators(const Cells& cells) {
  return cells.size() > 1 && cells[1].starts_with(' ') && is_filled(cells[1]);
}

// The columns that `name` may mean. Its exact spelling comes before any other letter case.
std::vector<std::size_t> find_column(const Cells& header, const std::string& name) {
  std::vector<std::size_t> exact;
  std::vector<std::size_t> folded;
  const std::string wanted = fold_case(trimmed(name));
  for (std::size_t i = 0; i < header.size(); ++i) {
    if (trimmed(header[i]) == trimmed(name)) exact.push_back(i);
    if (fold_case(trimmed(header[i])) == wanted) folded.push_back(i);
  }
  return exact.empty() ? folded : exact;
}

// The text after any `sep=;` line of Excel's, and the separators that it may have.
struct TableText {
  std::string_view text;
  std::size_t first_line = 1;
  std::string separators;

  TableText(std::string_view whole, char usual) : text(whole), separators(usual + std::string(",;\t")) {
    std::string_view line = whole.substr(0, whole.find('\n'));
    const std::size_t length = std::min(line.size() + 1, whole.size());
    if (line.starts_with('"')) line.remove_prefix(1);
    if (line.size() < 5 || fold_case(line.substr(0, 4)) != "sep=" ||
        line.find_first_not_of(",;\t\" ", 5) != std::string_view::npos)
      return;
    separators = line.substr(4, 1);
    text.remove_prefix(length);
    first_line = 2;
  }

  std::vector<CsvRow> sample(CsvDialect dialect) const {
    std::vector<CsvRow> rows;
    CsvRows reader(text.substr(0, table_sample_bytes), first_line, dialect);
    for (std::optional<CsvRow> row; rows.size() < sample_rows && (row = reader.next());)
      rows.push_back(std::move(*row));
    return rows;
  }
};

struct TableHeader {
  CsvRow row;
  CsvDialect dialect;

  // A lone word may be a title, and words between commas and spaces may be prose.
  bool is_doubtful() const { return filled(row.cells) == 1 || dialect.is_padded; }
  auto rank() const { return std::tuple(is_doubtful(), row.line, -std::ssize(row.cells)); }
};

// Whether the rows above rows[at] are titles. If not, one of them is the header, and rows[at] is data that
// happens to spell a column's name.
bool has_only_titles_above(const std::vector<CsvRow>& rows, std::size_t at) {
  for (std::size_t i = at; i-- > 0 && filled(rows[i].cells) > 0;) {
    const Cells& cells = rows[i].cells;
    const bool is_phrase = filled(cells) == 1 ? trimmed(cells[0]).find(' ') != std::string_view::npos
                                              : has_spaced_separators(cells);
    if (filled(cells) >= filled(rows[at].cells) && !is_phrase) return false;
  }
  return true;
}

// The first row with all the names, and a doubtful one only if there is no other.
std::optional<TableHeader> find_header(const TableText& table, const Cells& columns) {
  std::optional<TableHeader> best;
  for (const char separator : table.separators) {
    const std::vector<CsvRow> rows = table.sample({separator});
    const std::vector<CsvRow> padded_rows = table.sample({.separator = separator, .is_padded = true});
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const bool is_padded = has_spaced_separators(rows[i].cells) && i < padded_rows.size();
      const CsvRow& row = is_padded ? padded_rows[i] : rows[i];
      const auto lacks = [&](const std::string& name) { return find_column(row.cells, name).empty(); };
      if (std::any_of(columns.begin(), columns.end(), lacks) || !has_only_titles_above(rows, i)) continue;
      const TableHeader header{
          row, {.separator = row.cells.size() > 1 ? separator : no_separator, .is_padded = is_padded}};
      if (!best || header.rank() < best->rank()) best = header;
      if (filled(row.cells) > 1 || (i + 1 < rows.size() && filled(rows[i + 1].cells) == 1)) break;
    }
  }
  return best;
}

// For a message: the first full row, by the separator that gives the most rows of one width.
CsvRow likely_header(const TableText& table) {
  CsvRow header;
  std::ptrdiff_t best_score = -1;
  for (const char separator : table.separators) {
    const std::vector<CsvRow> rows = table.sample({separator});
    for (const CsvRow& row : rows) {
      const auto is_as_wide = [&](const CsvRow& other) { return other.cells.size() == row.cells.size(); };
      const std::ptrdiff_t cells = std::min<std::ptrdiff_t>(filled(row.cells), 2);
      const std::ptrdiff_t alike = std::count_if(rows.begin(), rows.end(), is_as_wide);
      const std::ptrdiff_t score =
          cells == 2 && 2 * alike >= std::ssize(rows) ? 1 + alike : std::min<std::ptrdiff_t>(cells, 1);
      if (score <= best_score) continue;
      best_score = score;
      header = row;
    }
  }
  return header;
}

class TableReader {
 public:
  TableReader(std::string_view text, const std::string& source, char usual_separator)
      : text_(text, usual_separator), source_(source) {}

  CsvTable read(const Cells& columns, const Cells& optional_columns, const ColumnRefusal& refuse) {
    Cells wanted = columns;
    wanted.insert(wanted.end(), optional_columns.begin(), optional_columns.end());
    if (trimmed(text_.text).empty()) return {.names = wanted};
    const std::optional<TableHeader> header = find_header(text_, columns);
    if (!header) refuse_missing(columns, refuse);
    for (const std::string& name : wanted) {
      const std::vector<std::size_t> found = find_column(header->row.cells, name);
      if (found.size() > 1)
        fail(header->row.line,
             fmt::format("{} columns are named {}; rename all but one", found.size(), excerpt(name)));
      indices_.push_back(found.empty() ? absent : found[0]);
    }

    CsvRows rows(text_.text, text_.first_line, header->dialect);
    CsvTable table = read_rows(rows, *header);
    // Programs write TSV with no quoting at all, and there a cell may start with a quotation.
    if (rows.problem() == CsvRows::Problem::stray_quote && header->dialect.separator == '\t') {
      CsvRows unquoted(text_.text, text_.first_line, {.separator = '\t', .has_quotes = false});
      table = read_rows(unquoted, *header);
      if (table.first_short_line == 0 && unquoted.problem() == CsvRows::Problem::none) return table;
    }
    check(rows);
    return table;
  }

 private:
  static constexpr std::size_t absent = std::string::npos;

  [[noreturn]] void fail(std::size_t line, std::string_view cause) const {
    throw InputError(fmt::format("{} line {}: {}", source_, line, cause));
  }

  void check(const CsvRows& rows) const {
    switch (rows.problem()) {
      case CsvRows::Problem::none:
        return;
      case CsvRows::Problem::open_quote:
        fail(rows.row_line(), "a quote opens in this row and never closes; the file may be cut off");
      case CsvRows::Problem::stray_quote:
        fail(
            rows.row_line(),
            "a quoted cell in this row goes on after its closing quote; write a quote within a cell as \"\"");
      case CsvRows::Problem::too_wide:
        fail(rows.row_line(),
             fmt::format("the row has more cells than the limit of {}", CsvRows::max_columns));
    }
  }

  [[noreturn]] void refuse_missing(const Cells& columns, const ColumnRefusal& refuse) const {
    CsvRow likely = likely_header(text_);
    Cells& header = likely.cells;
    if (filled(header) == 0) {
      CsvRows rows(text_.text, text_.first_line, {text_.separators[0]});
      while (rows.next()) continue;
      check(rows);
    }
    const auto missing = std::find_if(columns.begin(), columns.end(), [&](const std::string& name) {
      return find_column(header, name).empty();
    });
    header.resize(std::min<std::size_t>(header.size(), 50));
    for (std::string& name : header) name = excerpt(trimmed(name), 40);
    const std::size_t index = missing != columns.end() ? missing - columns.begin() : 0;
    if (refuse) refuse(index, fmt::format("{}", fmt::join(header, ", ")), likely.line);
    throw InputError(
        fmt::format(
            "{} has no column {}; its columns are {}. Name one with {}. A table needs a header, and commas, "
            "semicolons or tabs between its cells. To read it as plain text, name it .txt; if it isn't data, "
            "move it away",
            source_, excerpt(columns[index]), fmt::join(header, ", "), spelled("field")),
        "field");
  }

  CsvTable read_rows(CsvRows& rows, const TableHeader& header) const {
    const Cells& names = header.row.cells;
    const auto width = std::find_if(names.rbegin(), names.rend(), is_filled).base() - names.begin();
    CsvTable table{.separator = header.dialect.separator, .header_line = header.row.line};
    for (const std::size_t index : indices_)
      table.names.emplace_back(index == absent ? "" : trimmed(names[index]));
    while (std::optional<CsvRow> row = rows.next()) {
      Cells& cells = row->cells;
      if (row->line <= header.row.line || filled(cells) == 0) continue;
      if (cells[0].starts_with(byte_order_mark)) cells[0].erase(0, byte_order_mark.size());
      if (width > 1 && cells == names) continue;  // where files were joined
      if (cells.size() > names.size() &&
          std::any_of(cells.begin() + std::ssize(names), cells.end(), is_filled)) {
        fail(
            row->line,
            fmt::format("the row has {} cells, but the header has {}; put quotes around a cell that holds {}",
                        cells.size(), names.size(), excerpt({&table.separator, 1})));
      }
      if (std::ssize(cells) < width && table.first_short_line == 0) table.first_short_line = row->line;
      CsvRow& kept = table.rows.emplace_back(CsvRow{row->line});
      for (const std::size_t index : indices_) kept.cells.push_back(index < cells.size() ? cells[index] : "");
    }
    return table;
  }

  TableText text_;
  const std::string& source_;
  std::vector<std::size_t> indices_;
};

}  // namespace

CsvTable read_table(std::string_view text, const std::string& source, const std::vector<std::string>& columns,
                    char usual_separator, const ColumnRefusal& refuse,
                    const std::vector<std::string>& optional_columns) {
  return TableReader(text, source, usual_separator).read(columns, optional_columns, refuse);
}

std::string describe_table(const CsvTable& table) {
  Cells names;
  for (const std::string& name : table.names) names.push_back(excerpt(name));
  std::string how =
      fmt::format("a table (column{} {}", names.size() > 1 ? "s" : "", fmt::join(names, " and "));
  if (table.separator != no_separator) how += ", separator " + excerpt({&table.separator, 1});
  if (table.header_line > 1) how += fmt::format(", header on line {}", table.header_line);
  return how + ')';
}

bool has_columns(std::string_view text, const std::vector<std::string>& columns) {
  const std::optional<TableHeader> header = find_header({text, ','}, columns);
  return header && (!header->is_doubtful() || header->row.line == 1);
}

}  // namespace headlight::detail
