#include <headlight/data/detail/column_file.h>

#include <headlight/data/detail/compression.h>
#include <headlight/data/detail/io.h>
#include <headlight/data/detail/json_records.h>
#include <headlight/data/detail/token_array.h>
#include <headlight/data/files.h>

#include <nlohmann/json.hpp>

namespace headlight::detail {
namespace {

using nlohmann::json;

const json* wrapped_list(const json& record, const std::string& field) {
  std::vector<const json*> lists;
  if (!record.is_object() || collect_field(record, field, lists)) return nullptr;
  lists.clear();
  for (const json& member : record) {
    if (member.is_array() && !member.empty() && member[0].is_object()) lists.push_back(&member);
  }
  return lists.size() == 1 ? lists[0] : nullptr;
}

}  // namespace

ColumnFile::ColumnFile(const std::filesystem::path& path, const std::string& encoding)
    : source_(shown(path)),
      extension_(lowercase_extension(unpacked_name(path))),
      contents_(read_text_file(path, max_text_bytes, encoding)) {}

bool ColumnFile::holds_records() const {
  if (extension_ == ".jsonl" || extension_ == ".ndjson" || extension_ == ".json") return true;
  const std::string_view start = without_indent(contents_);
  return extension_ != ".csv" && extension_ != ".tsv" && (start.starts_with('{') || start.starts_with('['));
}

void ColumnFile::for_each_record(const std::string& field, const Visitor& visit) const {
  visit_records(contents_, source_, [&](const json& record, std::size_t line, bool is_whole_file) {
    const json* const list = is_whole_file ? wrapped_list(record, field) : nullptr;
    if (list == nullptr) return visit(record, "line", line);
    for (std::size_t i = 0; i < list->size(); ++i) visit((*list)[i], "record", i + 1);
  });
}

CsvTable ColumnFile::table(const std::vector<std::string>& columns, const ColumnRefusal& refuse,
                           const std::vector<std::string>& optional_columns) const {
  return read_table(contents_, source_, columns, extension_ == ".csv" ? ',' : '\t', refuse, optional_columns);
}

}  // namespace headlight::detail
