#include <headlight/data/detail/json_records.h>

#include <headlight/autograd/error.h>
#include <headlight/data/text.h>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace headlight::detail {
namespace {

using nlohmann::json;

// A list goes by its first element.
void list_fields(const json& value, const std::string& path, std::vector<std::string>& fields) {
  constexpr std::size_t most_fields = 100;
  constexpr std::size_t longest_path = 1000;
  if (value.is_array() && !value.empty()) return list_fields(value[0], path, fields);
  if (!value.is_object() || value.empty() || path.size() > longest_path) return fields.push_back(path);
  for (auto item = value.begin(); item != value.end() && fields.size() < most_fields; ++item)
    list_fields(*item, path.empty() ? item.key() : path + "." + item.key(), fields);
}

class RecordWalker {
 public:
  RecordWalker(std::string_view contents, const std::string& source, const RecordVisitor& visit)
      : contents_(contents), rest_(contents), source_(source), visit_(visit) {}

  void read() {
    skip(0);
    if (rest_.starts_with('[')) return read_list();
    read_sequence();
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

  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("{} line {}: {}", source_, line_, cause));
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
    visit_(parse_json(text, source_, record_limits, line_, position() - line_start_ + 1), line_,
           is_whole_file);
    skip(size);
  }

  std::string_view contents_;
  std::string_view rest_;
  std::size_t line_ = 1;
  std::size_t line_start_ = 0;
  const std::string& source_;
  const RecordVisitor& visit_;
};

}  // namespace

void visit_records(std::string_view contents, const std::string& source, const RecordVisitor& visit) {
  RecordWalker(contents, source, visit).read();
}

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

std::string listed_fields(const json& record) {
  std::vector<std::string> fields;
  list_fields(record, "", fields);
  return excerpt(fmt::format("{}", fmt::join(fields, ", ")), 200);
}

std::string_view without_indent(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t\n"), text.size()));
}

}  // namespace headlight::detail
