#include <headlight/data/detail/pattern.h>

#include <headlight/autograd/error.h>
#include <headlight/data/detail/utf8.h>
#include <headlight/data/text.h>

#include <fmt/format.h>
#include <oniguruma.h>

#include <algorithm>
#include <climits>
#include <mutex>

namespace headlight::detail {
namespace {

constexpr std::size_t max_pattern_bytes = 1 << 16;

const OnigUChar* onig_bytes(std::string_view text) { return reinterpret_cast<const OnigUChar*>(text.data()); }

std::string onig_message(int error, OnigErrorInfo details = {}) {
  OnigUChar message[ONIG_MAX_ERROR_MESSAGE_LEN] = {};
  onig_error_code_to_str(message, error, &details);
  return printable(reinterpret_cast<const char*>(message));
}

// The Oniguruma in `tokenizers` counts symbols as punctuation, and 6.9.8 does not.
std::string with_symbols_as_punctuation(std::string expression) {
  for (const auto& [name, spelled_out] :
       {std::pair<std::string_view, const char*>{"[:punct:]", R"([\p{P}\p{S}])"},
        {"[:^punct:]", R"([^\p{P}\p{S}])"}}) {
    for (std::size_t at = 0; (at = expression.find(name, at)) != std::string::npos;)
      expression.replace(at, name.size(), spelled_out);
  }
  return expression;
}

// The searches of one text. Oniguruma limits the backtracking of a single search and does not report how much
// it did, so each starts with a low limit, and pays for every higher one from a budget that they all share.
class PatternSearch {
 public:
  PatternSearch(OnigRegex regex, std::string_view text) : regex_(regex), text_(text) {
    if (!region_ || !limits_) throw std::bad_alloc();
    if (text.size() > INT_MAX) throw InputError("the text is too long to split: the limit is 2 GiB");
    // The square is for real patterns such as \s+$, which rescan a run from each of its characters.
    const std::uint64_t size = text.size();
    budget_ = 16 * free_retries + 256 * size + std::min<std::uint64_t>(4 * size * size, 200'000'000);
    onig_set_match_stack_limit_size_of_match_param(limits_.get(),
                                                   std::min<std::uint64_t>(65'536 + 8 * size, INT_MAX));
  }

  std::optional<Range> first_from(Index from) {
    for (std::uint64_t retries = free_retries;; retries *= 4) {
      const int status = search(from, retries);
      if (status >= 0) return Range{region_->beg[0], region_->end[0]};
      if (status == ONIG_MISMATCH) return std::nullopt;
      if (status == ONIGERR_MEMORY) throw std::bad_alloc();
      const bool wants_more =
          status == ONIGERR_RETRY_LIMIT_IN_MATCH_OVER || status == ONIGERR_RETRY_LIMIT_IN_SEARCH_OVER;
      if (!wants_more) refuse(from, onig_message(status));
      if (retries > budget_) refuse(from, "it backtracks too much; simplify the pattern in tokenizer.json");
      budget_ -= retries;
    }
  }

  [[noreturn]] void refuse(Index from, std::string_view cause) const {
    throw InputError(
        fmt::format("the tokenizer's pattern fails on {}: {}", excerpt(text_.substr(from)), cause));
  }

 private:
  static constexpr std::uint64_t free_retries = 1024;

  int search(Index from, std::uint64_t retries) {
    onig_set_retry_limit_in_match_of_match_param(limits_.get(), retries);
    onig_set_retry_limit_in_search_of_match_param(limits_.get(), retries);
    const OnigUChar* begin = onig_bytes(text_);
    const OnigUChar* end = begin + text_.size();
    return onig_search_with_param(regex_, begin, end, begin + from, end, region_.get(), ONIG_OPTION_NONE,
                                  limits_.get());
  }

  OnigRegex regex_;
  std::string_view text_;
  std::uint64_t budget_ = 0;
  std::unique_ptr<OnigRegion, void (*)(OnigRegion*)> region_{
      onig_region_new(), [](OnigRegion* region) { onig_region_free(region, 1); }};
  std::unique_ptr<OnigMatchParam, void (*)(OnigMatchParam*)> limits_{onig_new_match_param(),
                                                                     onig_free_match_param};
};

}  // namespace

Pattern::Pattern(const std::string& expression, Syntax syntax, const std::string& source) {
  const auto refuse = [&](const std::string& cause) {
    throw InputError(
        fmt::format("{}: the pattern {} is not supported: {}", source, excerpt(expression), cause));
  };
  if (expression.size() > max_pattern_bytes) refuse(fmt::format("the limit is {} bytes", max_pattern_bytes));

  // Compiling fills tables that the whole library shares. Searching only reads.
  static std::mutex compiling;
  const std::scoped_lock lock(compiling);
  OnigEncoding utf8 = ONIG_ENCODING_UTF8;
  onig_initialize(&utf8, 1);  // later calls do nothing

  const std::string text = syntax == Syntax::oniguruma ? with_symbols_as_punctuation(expression) : expression;
  OnigRegex regex = nullptr;
  OnigErrorInfo details{};
  const int status = onig_new(&regex, onig_bytes(text), onig_bytes(text) + text.size(),
                              syntax == Syntax::perl ? ONIG_OPTION_NEGATE_SINGLELINE : ONIG_OPTION_NONE, utf8,
                              syntax == Syntax::oniguruma ? ONIG_SYNTAX_ONIGURUMA
                              : syntax == Syntax::perl    ? ONIG_SYNTAX_PERL_NG
                                                          : ONIG_SYNTAX_ASIS,
                              &details);
  if (status != ONIG_NORMAL) refuse(onig_message(status, details));
  regex_.reset(regex, onig_free);
}

void Pattern::split(std::string_view text, bool keep_gaps, const std::function<void(Range)>& visit) const {
  PatternSearch search(static_cast<OnigRegex>(regex_.get()), text);
  Index done = 0;
  for (Index from = 0; from < std::ssize(text);) {
    const std::optional<Range> found = search.first_from(from);
    if (!found) break;
    if (found->begin < done || found->end < found->begin) search.refuse(from, "it matches backwards");
    // An empty match is no piece, but it ends the stretch before it.
    if (keep_gaps && found->begin > done) visit({done, found->begin});
    if (found->end > found->begin) visit(*found);
    done = found->end;
    from = done > from ? done : from + static_cast<Index>(first_character(text.substr(from)).size);
  }
  if (keep_gaps && done < std::ssize(text)) visit({done, std::ssize(text)});
}

std::string_view last_character(std::string_view text) {
  if (text.empty()) return text;
  const OnigUChar* begin = onig_bytes(text);
  return text.substr(onigenc_get_prev_char_head(ONIG_ENCODING_UTF8, begin, begin + text.size()) - begin);
}

}  // namespace headlight::detail
