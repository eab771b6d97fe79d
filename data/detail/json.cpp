#include <headlight/data/detail/json.h>

#include <headlight/autograd/error.h>
#include <headlight/data/detail/io.h>
#include <headlight/data/files.h>
#include <headlight/data/text.h>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <unordered_set>

namespace headlight::detail {
namespace {

// Of the string that opens at `at`. Past the text's end if it has none.
std::size_t closing_quote(std::string_view text, std::size_t at) {
  for (++at; at < text.size() && text[at] != '"';) at += text[at] == '\\' ? 2 : 1;
  return at;
}

struct JsonText {
  std::string_view text;
  const std::string& source;
  std::size_t first_line = 1;
  std::size_t first_column = 1;

  [[noreturn]] void fail(std::size_t at, std::string_view cause) const {
    const std::string_view before = text.substr(0, at);
    const std::size_t line_start = before.rfind('\n') + 1;
    throw InputError(fmt::format("{} line {}, column {}: {}", source,
                                 first_line + std::count(before.begin(), before.end(), '\n'),
                                 before.size() - line_start + (line_start == 0 ? first_column : 1), cause));
  }

  // Calls visit(position, character, the latest string) for each character outside strings.
  template <class Visit>
  void scan(Visit visit) const {
    std::string_view string;
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (text[at] != '"') {
        visit(at, text[at], string);
        continue;
      }
      const std::size_t start = at + 1;
      at = closing_quote(text, at);
      string = text.substr(start, at - start);
    }
  }
};

// Takes no memory, so that it can come before the parser.
void check_limits(const JsonText& document, const JsonLimits& limits) {
  if (document.text.size() > limits.bytes) {
    document.fail(0,
                  fmt::format("the JSON is too large: the limit is {} bytes{}", limits.bytes, limits.remedy));
  }
  std::size_t depth = 0;
  std::size_t values = 0;
  document.scan([&](std::size_t at, char character, std::string_view /*string*/) {
    const bool opens = character == '[' || character == '{';
    if (opens && ++depth > limits.depth) {
      document.fail(at, fmt::format("the JSON is nested deeper than the limit of {} levels", limits.depth));
    }
    if ((opens || character == ',') && ++values > limits.values) {
      document.fail(
          at, fmt::format("the JSON has more values than the limit of {}{}", limits.values, limits.remedy));
    }
    if ((character == ']' || character == '}') && depth > 0) --depth;
    if (character == '\0') document.fail(at, "not valid JSON: a zero byte");  // the parser would stop at it
  });
}

// The parser keeps the last of two equal keys without a word. The text is known to be valid here.
void check_keys_differ(const JsonText& document) {
  std::vector<std::unordered_set<std::string_view>> open_objects;
  document.scan([&](std::size_t at, char character, std::string_view key) {
    if (character == '{') open_objects.emplace_back();
    if (character == '}') open_objects.pop_back();
    if (character == ':' && !open_objects.back().insert(key).second) {
      document.fail(at, fmt::format("the key {} appears twice; keep one", excerpt(key)));
    }
  });
}

// The library's message without its code and its place, and without the input, which may be huge.
std::string reason(std::string_view message) {
  const std::size_t dash = message.find(" - ");
  message.remove_prefix(dash != std::string_view::npos ? dash + 3 : message.find(' ') + 1);
  return printable(message.substr(0, std::min<std::size_t>(message.find("; last read"), 200)));
}

}  // namespace

nlohmann::json parse_json(std::string_view text, const std::string& source, const JsonLimits& limits,
                          std::size_t first_line, std::size_t first_column) {
  const JsonText document{text, source, first_line, first_column};
  check_limits(document, limits);
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) {
    throw InputError(source + " is empty, where JSON was expected");
  }
  try {
    nlohmann::json value = nlohmann::json::parse(text);
    check_keys_differ(document);
    return value;
  } catch (const nlohmann::json::parse_error& error) {
    const std::size_t at = std::min(error.byte - 1, text.size());
    const std::string_view rest = text.substr(at, text.find('\n', at) - at);
    document.fail(at, fmt::format("not valid JSON{}: {}", rest.empty() ? "" : " at " + excerpt(rest, 20),
                                  reason(error.what())));
  } catch (const nlohmann::json::out_of_range&) {
    throw InputError(
        fmt::format("{}: the JSON from line {} on has a number that is too large", source, first_line));
  }
}

std::size_t json_value_size(std::string_view text) {
  std::size_t depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char character = text[at];
    const bool closes = character == ']' || character == '}';
    if (depth == 0 && (closes || character == ',' || character == '\n')) return at;
    if (character == '"') at = closing_quote(text, at);
    if (character == '[' || character == '{') ++depth;
    if (closes && --depth == 0) return at + 1;
  }
  return text.size();
}

std::string non_finite_as_null(std::string_view text) {
  std::string result;
  std::size_t copied = 0;
  JsonText{text, ""}.scan([&](std::size_t at, char character, std::string_view /*string*/) {
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (character != word[0] || at < copied || !text.substr(at).starts_with(word)) continue;
      result.append(text.substr(copied, at - copied)).append("null");
      copied = at + word.size();
    }
  });
  return result.append(text.substr(copied));
}

nlohmann::json read_json_file(const std::filesystem::path& path, const JsonLimits& limits) {
  return parse_json(read_text_file(path, limits.bytes), shown(path), limits);
}

const nlohmann::json& json_member(const nlohmann::json& object, std::string_view key) {
  static const nlohmann::json absent;
  const auto found = object.find(key);
  return found == object.end() ? absent : *found;
}

}  // namespace headlight::detail
