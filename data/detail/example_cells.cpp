#include <headlight/data/detail/example_cells.h>

#include <headlight/autograd/host.h>
#include <headlight/data/detail/column_file.h>
#include <headlight/data/detail/compression.h>
#include <headlight/data/detail/io.h>
#include <headlight/data/detail/json_records.h>
#include <headlight/data/detail/token_array.h>
#include <headlight/data/text.h>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>

namespace headlight::detail {
namespace {

using nlohmann::json;

constexpr std::array<const char*, 2> field_settings = {"field", "answer_field"};

std::string naming_remedy() {
  return fmt::format("Name the input's with {} and the answer's with {}", spelled(field_settings[0]),
                     spelled(field_settings[1]));
}

class ExampleRecords {
 public:
  ExampleRecords(ExampleCells& cells, const std::vector<std::string>& fields)
      : cells_(cells), fields_(fields) {}

  void read(const ColumnFile& file) {
    cells_.how = fmt::format("JSON records (fields {} and {})", excerpt(fields_[0]), excerpt(fields_[1]));
    Work work("reading the examples");
    file.for_each_record(fields_[0], [&](const json& record, const char* unit, std::size_t at) {
      cells_.unit = unit;
      add(record, at);
      if (cells_.rows.size() % 4096 == 0) work.advance(4096);
    });
  }

 private:
  [[noreturn]] void fail(std::string_view cause, const std::string& setting = "") const {
    throw InputError(fmt::format("{}: {}", cells_.place(cells_.rows.back()), cause), setting);
  }

  void add(const json& record, std::size_t at) {
    CsvRow& row = cells_.rows.emplace_back(CsvRow{at});
    if (!record.is_object())
      fail(R"(a record must be an object, such as {"input": "3 1 2", "answer": "1 2 3"})");
    row.cells.reserve(2);
    for (std::size_t column = 0; column < 2; ++column) {
      std::vector<const json*> found;
      if (!collect_field(record, fields_[column], found)) {
        fail(fmt::format("the record has no field {}; its fields are {}. {}", excerpt(fields_[column]),
                         listed_fields(record), naming_remedy()),
             field_settings[column]);
      }
      if (found.size() > 1) refuse_value(column);
      row.cells.push_back(found.empty() ? "" : cell_text(*found[0], column));
    }
  }

  [[noreturn]] void refuse_value(std::size_t column) const {
    fail(fmt::format("{} must be one text, a number, or a flat list of those", excerpt(fields_[column])));
  }

  std::string cell_text(const json& value, std::size_t column) {
    if (value.is_object()) refuse_value(column);
    if (value.is_string()) return value.get<std::string>();
    if (!value.is_array()) return value.is_null() ? "" : spelling(value);
    cells_.has_json_lists[column] = true;
    std::string text = "[";
    for (const json& item : value) {
      if (item.is_structured() || item.is_null()) refuse_value(column);
      if (text.size() > 1) text += ',';
      text += item.is_string() ? quoted_item(item.get_ref<const std::string&>()) : spelling(item);
    }
    return text + ']';
  }

  std::string spelling(const json& scalar) const {
    if (scalar.is_number_float() && std::abs(scalar.get<double>()) >= 0x1p53)
      fail(fmt::format("the number {} is too long to be read exactly; put it in quotes", scalar.dump()));
    return scalar.dump();
  }

  std::string quoted_item(const std::string& item) const {
    const char quote = item.find('"') == std::string::npos ? '"' : '\'';
    if (item.empty() || item.find(quote) != std::string::npos)
      fail(
          fmt::format("the list's item {} is empty or holds both kinds of quote; respell it", excerpt(item)));
    return quote + item + quote;
  }

  ExampleCells& cells_;
  const std::vector<std::string>& fields_;
};

}  // namespace

std::string ExampleCells::place(const CsvRow& row) const {
  return fmt::format("{} {} {}", source, unit, row.line);
}

ExampleCells read_example_cells(const std::filesystem::path& path, const ExampleOptions& options) {
  ExampleCells cells{shown(path)};
  if (is_token_file(unpacked_name(path)))
    throw InputError(cells.source + " holds a compressed array; unpack it first", "data");
  const std::vector<std::string> fields = {options.field.empty() ? "input" : options.field,
                                           options.answer_field.empty() ? "answer" : options.answer_field};
  if (fields[0] == fields[1]) {
    throw InputError(
        fmt::format("{} would be both the input and the answer. {}", excerpt(fields[0]), naming_remedy()),
        "answer_field");
  }
  const ColumnFile file(path, options.encoding);
  if (file.holds_records()) {
    ExampleRecords(cells, fields).read(file);
  } else {
    const auto refuse = [&](std::size_t missing, const std::string& found, std::size_t line) {
      throw InputError(fmt::format("{}: the header has no column {}; its columns are {}. {}. A table needs a "
                                   "header, and commas, semicolons or tabs between its cells",
                                   cells.place({line}), excerpt(fields[missing]), found, naming_remedy()),
                       field_settings[missing]);
    };
    CsvTable table = file.table(fields, refuse);
    cells.separator = table.separator;
    cells.how = describe_table(table);
    cells.rows = std::move(table.rows);
  }
  if (!options.encoding.empty()) cells.how += " in " + printable(options.encoding);
  if (cells.rows.empty()) throw InputError(cells.source + " is empty: it has no examples", "data");
  return cells;
}

}  // namespace headlight::detail
