#include <headlight/data/detail/documents.h>

#include <headlight/autograd/host.h>
#include <headlight/data/detail/compression.h>
#include <headlight/data/detail/io.h>
#include <headlight/data/detail/table.h>
#include <headlight/data/detail/token_array.h>
#include <headlight/data/detail/utf8.h>
#include <headlight/data/files.h>
#include <headlight/data/text.h>

#include <fmt/format.h>

namespace headlight::detail {
namespace {

Documents read_sentences(const std::filesystem::path& path, const std::string& encoding) {
  Documents documents{.how = "the sentences of a treebank"};
  for (Sentence& sentence : read_conllu(path, encoding)) documents.list.push_back({std::move(sentence.text)});
  return documents;
}

Documents read_column(std::string_view contents, const std::string& source, const std::string& column,
                      char usual_separator) {
  CsvTable table = read_table(contents, source, {column}, usual_separator);
  Documents documents{.how = describe_table(table)};
  for (CsvRow& row : table.rows) documents.add(std::move(row.cells[0]), row.line);
  if (table.first_short_line != 0) {
    documents.warnings.push_back(
        fmt::format("line {} is the first with fewer cells than the header; the file may be cut off, or a "
                    "cell with a line end may lack its quotes",
                    table.first_short_line));
  }
  return documents;
}

}  // namespace

void Documents::add(std::string text, std::size_t line) {
  clean_text(text);
  if (!text.empty()) list.push_back({std::move(text), line});
}

std::string place_in(const std::string& source, std::size_t line) {
  return line == 0 ? source : fmt::format("{} line {}", source, line);
}

Documents read_documents(const std::filesystem::path& path, const FileOptions& options) {
  const bool first_rules = options.rules == 1;
  const std::string source = shown(path);
  const std::string& field = options.field;
  const std::string extension =
      first_rules ? lowercase_extension(path) : lowercase_extension(unpacked_name(path));
  if (!first_rules && is_token_file(unpacked_name(path)))
    throw InputError(source + " holds compressed tokens; unpack it first, since token files are streamed");
  if (first_rules ? extension == ".conllu" : is_conllu_name(path))
    return read_sentences(path, options.encoding);

  std::string contents = read_text_file(path, max_text_bytes, options.encoding);
  if (!first_rules && (extension == ".csv" || extension == ".tsv"))
    return read_column(contents, source, field.empty() ? "text" : field, extension == ".csv" ? ',' : '\t');
  // A pipe has no extension to go by.
  if (extension == ".jsonl" || extension == ".ndjson" || extension == ".json" ||
      ((extension.empty() || !field.empty()) && starts_with_records(contents, options))) {
    return read_records(contents, source, field);
  }
  // Spreadsheets save tab-separated tables as .txt.
  if (!first_rules && !field.empty() && (extension.empty() || extension == ".txt" || extension == ".tab") &&
      has_columns(contents, {field})) {
    return read_column(contents, source, field, '\t');
  }

  Documents documents{.how = "plain text"};
  if (!contents.empty()) documents.list.push_back({std::move(contents)});
  if (!field.empty()) {
    documents.warnings.push_back(
        first_rules ? spelled("field") + " is not used, because data_rules is 1"
                    : fmt::format("read whole, as plain text: it has no column or field {}", excerpt(field)));
  }
  return documents;
}

}  // namespace headlight::detail
