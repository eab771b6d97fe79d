// JSON records: one on each line, one after another, or in a list.
#pragma once

#include <headlight/data/detail/json.h>

#include <functional>
#include <vector>

namespace headlight::detail {

constexpr JsonLimits record_limits{.remedy =
                                       "; that is for one record, so if this holds many, save them as JSON "
                                       "Lines, as with `jq -c '.data[]'`"};

using RecordVisitor = std::function<void(const nlohmann::json& record, std::size_t line, bool is_whole_file)>;
void visit_records(std::string_view contents, const std::string& source, const RecordVisitor& visit);

// Adds the values at `path`, such as a.b, through every element of any list on the way. False if one lacks
// it.
bool collect_field(const nlohmann::json& value, const std::string& path,
                   std::vector<const nlohmann::json*>& found);

// For a message: the paths that a field could have.
std::string listed_fields(const nlohmann::json& record);

std::string_view without_indent(std::string_view text);

}  // namespace headlight::detail
