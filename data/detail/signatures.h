// Telling by a file's first bytes that it holds neither text nor tokens.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace headlight::detail {

struct Signature {
  std::string_view start;
  std::string_view kind;  // "a PDF document"
  std::string_view remedy;
};

std::optional<Signature> find_signature(std::string_view start);

// True if `start` has zero bytes that no encoding accounts for. `encoding` is as for decode_text().
bool is_binary(std::string_view start, const std::string& encoding);

}  // namespace headlight::detail
