#include <headlight/data/detail/pattern.h>

#include <headlight/autograd/error.h>
#include <headlight/data/detail/utf8.h>
#include <headlight/data/text.h>

#include <fmt/format.h>
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

namespace headlight::detail {
namespace {

std::string describe(int error) {
  PCRE2_UCHAR message[256] = {};
  pcre2_get_error_message(error, message, sizeof message);
  return reinterpret_cast<const char*>(message);
}

// PCRE2's \s also takes U+180E, which Unicode no longer counts as white space.
std::string with_unicode_spaces(std::string_view expression) {
  const std::string spaces = R"(\t-\r\x{85}\p{Z})";
  std::string result;
  bool in_class = false;
  while (!expression.empty()) {
    const std::string_view item = expression.substr(0, expression[0] == '\\' ? 2 : 1);
    if (item == "[" || item == "]") in_class = item == "[";
    if (item == "\\s") {
      result += in_class ? spaces : "[" + spaces + "]";
    } else if (item == "\\S" && !in_class) {
      result += "[^" + spaces + "]";
    } else {
      result += item;
    }
    expression.remove_prefix(item.size());
  }
  return result;
}

}  // namespace

Pattern::Pattern(const std::string& expression, bool literal, const std::string& source) {
  const std::string text = literal ? expression : with_unicode_spaces(expression);
  const std::uint32_t options =
      literal ? PCRE2_LITERAL : PCRE2_UCP | PCRE2_MULTILINE | PCRE2_NEVER_BACKSLASH_C;
  int error = 0;
  PCRE2_SIZE place = 0;
  pcre2_code* code = pcre2_compile(reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(),
                                   PCRE2_UTF | options, &error, &place, nullptr);
  if (code == nullptr) {
    throw InputError(
        fmt::format("{}: the pattern {} is not supported: {}", source, excerpt(expression), describe(error)));
  }
  code_.reset(code, pcre2_code_free);
  pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);  // where that fails, matching is only slower
}

void Pattern::split(std::string_view text, bool keep_gaps, const std::function<void(Range)>& visit) const {
  const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> match(
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  if (!match) throw std::bad_alloc();
  const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(match.get());
  Index done = 0;
  for (Index from = 0; from < std::ssize(text);) {
    const int status =
        pcre2_match(static_cast<pcre2_code*>(code_.get()), reinterpret_cast<PCRE2_SPTR>(text.data()),
                    text.size(), from, PCRE2_NO_UTF_CHECK, match.get(), nullptr);
    if (status == PCRE2_ERROR_NOMATCH) break;
    const Range found{static_cast<Index>(bounds[0]), static_cast<Index>(bounds[1])};
    if (status < 0 || found.begin < done || found.end < found.begin) {
      throw InputError(fmt::format("the tokenizer's pattern fails on {}: {}", excerpt(text.substr(from)),
                                   status < 0 ? describe(status) : "it matches backwards"));
    }
    if (keep_gaps && found.begin > done) visit({done, found.begin});
    if (found.end > found.begin) visit(found);
    done = found.end;
    from = found.end > from ? found.end : from + static_cast<Index>(first_character(text.substr(from)).size);
  }
  if (keep_gaps && done < std::ssize(text)) visit({done, std::ssize(text)});
}

}  // namespace headlight::detail
