// Documents from JSON: a record on each line, one after another, in a list, or in a list within an object.
#include <headlight/data/detail/documents.h>

#include <headlight/autograd/host.h>
#include <headlight/data/detail/json.h>
#include <headlight/data/detail/utf8.h>
#include <headlight/data/text.h>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace headlight::detail {
namespace {

using nlohmann::json;

constexpr JsonLimits record_limits{.remedy =
                                       "; that is for one record, so if this holds many, save them as JSON "
                                       "Lines, as with `jq -c '.data[]'`"};
constexpr const char* ids_field = "input_ids";

std::string_view without_indent(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t\n"), text.size()));
}

// Adds the values at `path`, such as a.b, through every element of any list on the way. False if one lacks
// it.
bool collect_field(const json& value, const std::string& path, std::vector<const json*>& found) {
  if (value.is_array()) {
    return std::all_of(value.begin(), value.end(),
                       [&](const json& item) { return collect_field(item, path, found); });
  }
  if (value.contains(path)) {
    found.push_back(&value[path]);
    return true;
  }
  for (std::size_t dot = path.find('.'); dot != std::string::npos; dot = path.find('.', dot + 1)) {
    if (const auto inner = value.find(path.substr(0, dot)); inner != value.end())
      return collect_field(*inner, path.substr(dot + 1), found);
  }
  return value.is_null();
}

// The paths that --field could name. A list goes by its first element.
void list_fields(const json& value, const std::string& path, std::vector<std::string>& fields) {
  constexpr std::size_t most_fields = 100;
  constexpr std::size_t longest_path = 1000;
  if (value.is_array() && !value.empty()) return list_fields(value[0], path, fields);
  if (!value.is_object() || value.empty() || path.size() > longest_path) return fields.push_back(path);
  for (auto item = value.begin(); item != value.end() && fields.size() < most_fields; ++item)
    list_fields(*item, path.empty() ? item.key() : path + "." + item.key(), fields);
}

class RecordReader {
 public:
  RecordReader(std::string_view contents, const std::string& source, const std::string& field)
      : contents_(contents),
        rest_(contents),
        source_(source),
        named_(field),
        field_(field.empty() ? "text" : field) {}

  Documents read() && {
    skip(0);
    if (rest_.starts_with('[')) {
      read_list();
    } else {
      read_sequence();
    }
    documents_.how = fmt::format("JSON records (field {})", excerpt(field_));
    return std::move(documents_);
  }

 private:
  // Moves past `size` bytes and the white space after them.
  void skip(std::size_t size) {
    const std::string_view passed = rest_.substr(0, rest_.size() - without_indent(rest_.substr(size)).size());
    line_ += std::count(passed.begin(), passed.end(), '\n');
    if (const std::size_t end = passed.rfind('\n'); end != std::string_view::npos)
      line_start_ = position() + end + 1;
    rest_.remove_prefix(passed.size());
  }

  std::size_t position() const { return contents_.size() - rest_.size(); }

  [[noreturn]] void fail(std::string_view cause, const std::string& setting = "") const {
    throw InputError(fmt::format("{}: {}", place_in(source_, line_), cause), setting);
  }

  void read_sequence() {
    // If the first record has one line, all have, so that a broken one does not swallow the next.
    const bool by_lines = json_value_size(rest_) <= rest_.find('\n');
    for (bool is_first = true; !rest_.empty(); is_first = false) {
      const std::size_t size =
          std::min(rest_.find('\n', by_lines ? 0 : json_value_size(rest_)), rest_.size());
      read_record(size, is_first && without_indent(rest_.substr(size)).empty());
    }
  }

  // One record at a time, so that the limits are each record's.
  void read_list() {
    skip(1);
    for (bool is_first = true; !rest_.starts_with(']'); is_first = false) {
      if (rest_.empty()) fail("not valid JSON: the list does not end; the file may be cut off");
      if (!is_first && !rest_.starts_with(',')) fail("not valid JSON: a comma must come between two records");
      if (!is_first) skip(1);
      const std::size_t size = json_value_size(rest_);
      if (size == 0) fail("not valid JSON: a record is missing beside a comma");
      read_record(size, false);
    }
    skip(1);
    if (!rest_.empty()) fail("not valid JSON: more follows the list of records");
  }

  void read_record(std::size_t size, bool is_whole_file) {
    std::string mended;
    std::string_view text = rest_.substr(0, size);
    if (size <= record_limits.bytes) text = mended = non_finite_as_null(text);
    const json record = parse_json(text, source_, record_limits, line_, position() - line_start_ + 1);
    if (record.is_object()) {
      if (!has_chosen_) choose_field(record, is_whole_file);
      add_fields(record);
    } else {
      add_value(record);
    }
    skip(size);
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
      std::vector<std::string> fields;
      list_fields(record, "", fields);
      fail(fmt::format("the record has no field {}; its fields are {}. Name one with {}", excerpt(field_),
                       excerpt(fmt::format("{}", fmt::join(fields, ", ")), 200), spelled("field")),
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
  std::string_view rest_;
  std::size_t line_ = 1;
  std::size_t line_start_ = 0;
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
