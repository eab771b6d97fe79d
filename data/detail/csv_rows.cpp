#include <headlight/data/detail/csv_rows.h>

#include <algorithm>
#include <new>

namespace headlight::detail {
namespace {

constexpr unsigned char strict_csv = CSV_STRICT | CSV_REPALL_NL;

}  // namespace

CsvRows::CsvRows(std::string_view text, std::size_t first_line, CsvDialect dialect)
    : rest_(text), line_(first_line) {
  csv_init(&parser_, strict_csv);
  csv_set_delim(&parser_, dialect.separator);
  csv_set_blk_size(&parser_, 1 << 16);
  if (!dialect.has_quotes) csv_set_quote(&parser_, '\0');
  if (!dialect.is_padded) csv_set_space_func(&parser_, [](unsigned char) { return 0; });
}

std::optional<CsvRow> CsvRows::next() {
  if (problem_ != Problem::none || rest_.empty()) return std::nullopt;
  row_ = {line_};
  row_has_ended_ = false;
  while (!row_has_ended_ && problem_ == Problem::none) {
    const std::string_view line = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
    ++line_;
    feed(line);
    feed("\n");
    if (!row_has_ended_ && problem_ == Problem::none && rest_.empty()) problem_ = Problem::open_quote;
  }
  if (problem_ != Problem::none) return std::nullopt;
  return std::move(row_);
}

void CsvRows::feed(std::string_view bytes) {
  while (!bytes.empty() && problem_ == Problem::none) {
    bytes.remove_prefix(csv_parse(&parser_, bytes.data(), bytes.size(), end_cell, end_row, this));
    if (bytes.empty()) return;
    if (csv_error(&parser_) != CSV_EPARSE) throw std::bad_alloc();
    if (parser_.quoted != 0) {
      problem_ = Problem::stray_quote;
      return;
    }
    // A quote within a cell that has none around it, as in 5" disk, can only be text.
    csv_set_opts(&parser_, strict_csv & ~CSV_STRICT);
    bytes.remove_prefix(csv_parse(&parser_, bytes.data(), 1, end_cell, end_row, this));
    csv_set_opts(&parser_, strict_csv);
  }
}

void CsvRows::end_cell(void* bytes, std::size_t size, void* self) {
  CsvRows& rows = *static_cast<CsvRows*>(self);
  if (rows.row_.cells.size() < max_columns) {
    rows.row_.cells.emplace_back(static_cast<const char*>(bytes), size);
  } else {
    rows.problem_ = Problem::too_wide;
  }
}

void CsvRows::end_row(int /*terminator*/, void* self) { static_cast<CsvRows*>(self)->row_has_ended_ = true; }

}  // namespace headlight::detail
