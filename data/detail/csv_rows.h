#pragma once

#include <headlight/data/detail/table.h>

#include <csv.h>

#include <optional>

namespace headlight::detail {

struct CsvDialect {
  char separator = ',';
  bool has_quotes = true;
  bool is_padded = false;  // the spaces around a cell are not part of it, as in `id, text`
};

// Splits text into rows with libcsv, and counts its lines. A blank line is a row too.
class CsvRows {
 public:
  enum class Problem { none, open_quote, stray_quote, too_wide };
  static constexpr std::size_t max_columns = 100'000;

  CsvRows(std::string_view text, std::size_t first_line, CsvDialect dialect);
  ~CsvRows() { csv_free(&parser_); }
  CsvRows(const CsvRows&) = delete;
  CsvRows& operator=(const CsvRows&) = delete;

  std::optional<CsvRow> next();  // nothing at the end, or at a problem
  Problem problem() const { return problem_; }
  std::size_t row_line() const { return row_.line; }  // where the row with the problem starts

 private:
  void feed(std::string_view bytes);
  static void end_cell(void* bytes, std::size_t size, void* self);
  static void end_row(int terminator, void* self);

  csv_parser parser_{};
  std::string_view rest_;
  std::size_t line_;
  CsvRow row_;
  bool row_has_ended_ = false;
  Problem problem_ = Problem::none;
};

}  // namespace headlight::detail
