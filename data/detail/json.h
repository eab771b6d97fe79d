// The one way in for JSON from outside. Include <nlohmann/json.hpp> to use the result.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <filesystem>
#include <string>
#include <string_view>

namespace headlight::detail {

struct JsonLimits {
  std::size_t bytes = std::size_t{16} << 20;
  std::size_t values = 1'000'000;  // bounds the memory: a value of two bytes takes up to a hundred
  std::size_t depth = 64;
  std::string_view remedy;  // ends the message about bytes or values
};

// Bad syntax, a repeated key or a passed limit is an InputError that names `source` and the place.
// `first_line` and `first_column` are where the text starts within its file.
nlohmann::json parse_json(std::string_view text, const std::string& source, const JsonLimits& limits = {},
                          std::size_t first_line = 1, std::size_t first_column = 1);

// Where the value at the start of `text` ends, by its brackets and quotes alone; or else the size of `text`.
std::size_t json_value_size(std::string_view text);

// Python writes NaN, Infinity and -Infinity, which JSON lacks.
std::string non_finite_as_null(std::string_view text);

// The same for a file, in any encoding that read_text_file() takes.
nlohmann::json read_json_file(const std::filesystem::path& path, const JsonLimits& limits = {});

// Null if `object` lacks the key, or is no object.
const nlohmann::json& json_member(const nlohmann::json& object, std::string_view key);

}  // namespace headlight::detail
