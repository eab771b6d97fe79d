#include <headlight/data/detail/pair_cells.h>

#include <headlight/autograd/host.h>
#include <headlight/data/detail/column_file.h>
#include <headlight/data/detail/example_words.h>
#include <headlight/data/detail/io.h>
#include <headlight/data/detail/json_records.h>
#include <headlight/data/text.h>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <optional>

namespace headlight::detail {
namespace {

using nlohmann::json;

constexpr std::string_view pair_columns = "A pair has clean, corrupted, answer and optionally wrong";

// pandas writes 53.0 in a column that has gaps.
std::string number_spelling(const json& number) {
  const double value = number.get<double>();
  const bool is_whole = value == std::trunc(value) && std::abs(value) < 0x1p53;
  return is_whole ? std::to_string(static_cast<Index>(value)) : number.dump();
}

// Nothing unless the value is null, a text, a number, or a flat list of texts or of numbers.
std::optional<PairCell> json_cell(const json& value) {
  const auto all = [&](bool (json::*is_of_type)() const noexcept) {
    return std::all_of(value.begin(), value.end(), std::mem_fn(is_of_type));  // a scalar is its one item
  };
  if (value.is_object() || !(all(&json::is_string) || all(&json::is_number))) return std::nullopt;
  PairCell cell{.kind = all(&json::is_number) ? PairCell::Kind::numbers : PairCell::Kind::texts,
                .is_list = value.is_array()};
  for (const json& item : value)
    cell.items.push_back(item.is_string() ? item.get<std::string>() : number_spelling(item));
  return cell;
}

const json& required_field(const json& record, const char* name) {
  if (record.contains(name)) return record[name];
  throw InputError(fmt::format("the record has no field \"{}\"; its fields are {}. {}", name,
                               listed_fields(record), pair_columns));
}

PairCell json_prompt(const json& record, const char* name) {
  std::optional<PairCell> cell = json_cell(required_field(record, name));
  if (cell && (cell->items.empty() || cell->is_list == (cell->kind == PairCell::Kind::numbers)))
    return std::move(*cell);
  throw InputError(
      fmt::format("\"{}\" must be a text in quotes, or a list of token ids such as [5, 9, 2]", name));
}

PairCell json_answer(const json& value, std::string_view name) {
  if (std::optional<PairCell> cell = json_cell(value)) return std::move(*cell);
  throw InputError(
      fmt::format("\"{}\" must be a token's text or id, or a flat list of either texts or ids", name));
}

// Python's ['a', 'b'] and NumPy's [5 9 2], whose escapes are mostly JSON's.
std::string respelled_as_json(const ListCell& list) {
  std::string text = "[";
  for (const std::string_view item : list.items) {
    if (text.size() > 1) text += ',';
    const char before = *(item.data() - 1);  // in the cell, which starts with a bracket
    const std::string_view quote = before == '\'' || before == '"' ? "\"" : "";
    text += quote;
    for (const char byte : item) text += byte == '"' ? "\\\"" : std::string(1, byte);
    text += quote;
  }
  return text + ']';
}

std::optional<PairCell> bracketed_list(std::string_view text) {
  text = without_white_space(text);
  if (!text.starts_with('[') || !text.ends_with(']') || text.size() > record_limits.bytes)
    return std::nullopt;
  const auto flat_json = [](std::string_view list) {
    return json::accept(list) ? json_cell(json::parse(list)) : std::nullopt;
  };
  if (std::optional<PairCell> cell = flat_json(text)) return cell;
  const std::optional<ListCell> list = parse_list_cell(text);
  return list && !list->mixes_separators ? flat_json(respelled_as_json(*list)) : std::nullopt;
}

PairCell table_answer(const std::string& text) {
  if (text.empty()) return {};
  return bracketed_list(text).value_or(PairCell{PairCell::Kind::bare, {text}});
}

// Any list but one of ids is the prompt's own text.
PairCell table_prompt(const std::string& text) {
  PairCell cell = table_answer(text);
  const auto is_id = [](const std::string& item) { return id_value(item).has_value(); };
  if (cell.kind == PairCell::Kind::numbers && std::ranges::all_of(cell.items, is_id)) return cell;
  return {PairCell::Kind::bare, {text}};
}

}  // namespace

void visit_pair_cells(const std::filesystem::path& path, const std::string& encoding,
                      const std::function<void(const PairCells&)>& visit) {
  const ColumnFile file(path, encoding);
  Work work("reading the pairs");
  const auto visit_row = [&](const char* unit, std::size_t line, const auto& cells) {
    try {
      visit(cells());
    } catch (const InputError& error) {
      throw InputError(fmt::format("{} {} {}: {}", shown(path), unit, line, error.what()), "pairs");
    }
    work.advance();
  };

  if (file.holds_records()) {
    return file.for_each_record("clean", [&](const json& record, const char* unit, std::size_t at) {
      visit_row(unit, at, [&] {
        if (!record.is_object()) {
          throw InputError(
              R"(a record must be an object, such as {"clean": "a b", "corrupted": "c b", "answer": "a"})");
        }
        PairCells cells{.unit = unit, .line = at};
        cells.clean = json_prompt(record, "clean");
        cells.corrupted = json_prompt(record, "corrupted");
        cells.answer = json_answer(required_field(record, "answer"), "answer");
        cells.wrong = json_answer(json_member(record, "wrong"), "wrong");
        return cells;
      });
    });
  }

  const std::vector<std::string> columns = {"clean", "corrupted", "answer"};
  const auto refuse = [&](std::size_t missing, const std::string& found, std::size_t line) {
    throw InputError(
        fmt::format("{} line {}: the header has no column \"{}\"; its columns are {}. {}. A table "
                    "needs a header, and commas, semicolons or tabs between its cells",
                    shown(path), line, columns[missing], found, pair_columns),
        "pairs");
  };
  const CsvTable table = file.table(columns, refuse, {"wrong"});
  for (const CsvRow& row : table.rows) {
    visit_row("line", row.line, [&] {
      return PairCells{.line = row.line,
                       .clean = table_prompt(row.cells[0]),
                       .corrupted = table_prompt(row.cells[1]),
                       .answer = table_answer(row.cells[2]),
                       .wrong = table_answer(row.cells[3])};
    });
  }
}

}  // namespace headlight::detail
