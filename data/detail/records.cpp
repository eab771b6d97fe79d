// Documents from JSON: a record on each line, one after another, in a list, or in a list within an object.
#include <headlight/data/detail/documents.h>

#include <headlight/autograd/host.h>
#include <headlight/data/detail/json_records.h>
#include <headlight/data/detail/utf8.h>
#include <headlight/data/text.h>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace headlight::detail {
namespace {

using nlohmann::json;

constexpr const char* ids_field = "input_ids";

class RecordReader {
 public:
  RecordReader(std::string_view contents, const std::string& source, const std::string& field)
      : contents_(contents), source_(source), named_(field), field_(field.empty() ? "text" : field) {}

  Documents read() && {
    visit_records(contents_, source_, [this](const json& record, std::size_t line, bool is_whole_file) {
      line_ = line;
      if (!record.is_object()) return add_value(record);
      if (!has_chosen_) choose_field(record, is_whole_file);
      add_fields(record);
    });
    documents_.how = fmt::format("JSON records (field {})", excerpt(field_));
    return std::move(documents_);
  }

 private:
  [[noreturn]] void fail(std::string_view cause, const std::string& setting = "") const {
    throw InputError(fmt::format("{}: {}", place_in(source_, line_), cause), setting);
  }

  void choose_field(const json& record, bool is_whole_file) {
    has_chosen_ = true;
    if (named_.empty() && !record.contains(field_) && record.contains(ids_field)) field_ = ids_field;
    for (const char* other : {"labels", "targets", "attention_mask"}) {
      if (field_ == ids_field && record.contains(other))
        documents_.warnings.push_back(fmt::format(
            "the field \"{}\" is not used: every id is read, and its target is the next one", other));
    }
    // A file that is one object, such as {"version": 1, "data": [...]}, stands for its one list of records.
    if (std::vector<const json*> found; !is_whole_file || collect_field(record, field_, found)) return;
    std::vector<std::string> lists;
    for (auto item = record.begin(); item != record.end(); ++item) {
      if (std::vector<const json*> found;
          item->is_array() && collect_field(*item, field_, found) && !found.empty())
        lists.push_back(item.key());
    }
    if (lists.size() == 1) field_ = lists[0] + "." + field_;
  }

  void add_fields(const json& record) {
    std::vector<const json*> values;
    if (!collect_field(record, field_, values)) {
      fail(fmt::format("the record has no field {}; its fields are {}. Name one with {}", excerpt(field_),
                       listed_fields(record), spelled("field")),
           "field");
    }
    for (const json* value : values) {
      if (!value->is_null()) add_value(*value);
    }
  }

  void add_value(const json& value) {
    if (value.is_string()) return documents_.add(value.get<std::string>(), line_);
    const auto is_id = [](const json& id) {
      return id.is_number_unsigned() && id.get<std::uint64_t>() <= INT32_MAX;
    };
    if (!value.is_array() || !std::all_of(value.begin(), value.end(), is_id)) {
      fail(fmt::format("a record must be an object whose {} is a string, or a list of token ids from 0 up",
                       excerpt(field_)));
    }
    if (!value.empty()) documents_.list.push_back({"", line_, value.get<std::vector<Token>>()});
  }

  std::string_view contents_;
  std::size_t line_ = 1;
  const std::string& source_;
  const std::string& named_;
  std::string field_;
  bool has_chosen_ = false;
  Documents documents_;
};

}  // namespace

bool starts_with_records(std::string_view contents, const FileOptions& options) {
  const bool is_named = !options.field.empty();
  contents = without_indent(contents);
  if (contents.starts_with('[')) return is_named && without_indent(contents.substr(1)).starts_with('{');
  if (!contents.starts_with('{')) return false;
  try {
    if (options.rules == 1) {
      const json record = parse_json(take_line(contents), "");
      return is_named || record.contains("text");
    }
    const std::size_t size =
        std::min(contents.find('\n', json_value_size(contents)), record_limits.bytes + 1);
    const json record = parse_json(non_finite_as_null(contents.substr(0, size)), "");
    return is_named || record.contains("text") || record.contains(ids_field);
  } catch (const InputError&) {
    return false;  // text that happens to begin with a brace
  }
}

Documents read_records(std::string_view contents, const std::string& source, const std::string& field) {
  return RecordReader(contents, source, field).read();
}

}  // namespace headlight::detail
