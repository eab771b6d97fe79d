#include <headlight/data/pairs.h>

#include <headlight/autograd/ops.h>
#include <headlight/data/detail/example_rows.h>
#include <headlight/data/text.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace headlight {
namespace {

std::string listed_extras(const PromptPair& pair) {
  std::vector<std::string> extras;
  extras.reserve(pair.extras.size());
  for (const auto& [name, tensor] : pair.extras)
    extras.push_back(
        fmt::format("{} {} {}", excerpt(name), to_string(tensor.dtype()), to_string(tensor.shape())));
  return extras.empty() ? "none" : fmt::format("{}", fmt::join(extras, ", "));
}

class PairCheck {
 public:
  PairCheck(const PromptPairs& pairs, std::size_t row) : pairs_(pairs), row_(row), pair_(pairs.rows[row]) {}

  void lengths(Index context) const {
    if (pair_.clean.empty() || pair_.corrupted.empty()) {
      fail(fmt::format("the {} prompt is empty; give at least one token",
                       pair_.clean.empty() ? "clean" : "corrupted"));
    }
    if (pair_.clean.size() != pair_.corrupted.size()) {
      fail(fmt::format(
          "the clean prompt has {} tokens and the corrupted one has {}: {} against {}. They are "
          "compared position by position, so reword one until both have equally many",
          pair_.clean.size(), pair_.corrupted.size(), differing_part(pair_.clean, pair_.corrupted),
          differing_part(pair_.corrupted, pair_.clean)));
    }
    if (std::ssize(pair_.clean) > context) {
      fail(fmt::format("the prompts have {} tokens, more than the model's context of {}; shorten them: {}",
                       pair_.clean.size(), context, pairs_.shown(pair_.clean)));
    }
    one_for_each_token("targets", pair_.targets.size());
    one_for_each_token("padding", pair_.padding.size());
    if (!pair_.padding.empty() && std::ranges::count(pair_.padding, 0) == std::ssize(pair_.padding))
      fail("the prompts are all padding; set it to 1 where there is a token");
  }

  void tokens(Index vocabulary) const {
    std::vector<Token> targets = pair_.targets;
    std::erase(targets, ignored_target);
    if (pair_.answer.empty() && targets.empty())
      fail("the pair has no answer; give it one, or a target at some position");
    within(vocabulary, "the clean prompt", pair_.clean);
    within(vocabulary, "the corrupted prompt", pair_.corrupted);
    within(vocabulary, "the answer", pair_.answer);
    within(vocabulary, "the wrong answer", pair_.wrong);
    within(vocabulary, "the list of targets", targets);
  }

  // Rows are joined into batches, so each must be like the first.
  void extras() const {
    for (const auto& [name, tensor] : pair_.extras) {
      if (!tensor.defined() || tensor.rank() == 0 || tensor.size(0) != 1) {
        fail(fmt::format("the extra tensor {} is {}; give it one row, as [1, ...]", excerpt(name),
                         tensor.defined() ? to_string(tensor.shape()) : "undefined"));
      }
    }
    const auto alike = [](const NamedTensor& a, const NamedTensor& b) {
      return a.name == b.name && a.tensor.shape() == b.tensor.shape() && a.tensor.dtype() == b.tensor.dtype();
    };
    if (std::ranges::equal(pair_.extras, pairs_.rows[0].extras, alike)) return;
    fail(fmt::format(
        "its extra tensors are {}, but those of {} are {}; give every pair the same, in one order",
        listed_extras(pair_), pairs_.place(0), listed_extras(pairs_.rows[0])));
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", pairs_.place(row_), cause), "pairs");
  }

  void one_for_each_token(std::string_view member, std::size_t size) const {
    if (size == 0 || size == pair_.clean.size()) return;
    fail(fmt::format("the prompts have {} tokens, but `{}` has {} values; give one for each token, or none",
                     pair_.clean.size(), member, size));
  }

  void within(Index vocabulary, std::string_view part, std::span<const Token> tokens) const {
    for (const Token token : tokens) {
      if (token >= 0 && token < vocabulary) continue;
      fail(fmt::format("{} has the token id {}, but the model's ids are 0 to {}; use its own tokenizer's: {}",
                       part, token, vocabulary - 1, pairs_.shown(tokens)));
    }
  }

  // shown() leaves out a long prompt's middle, which may be just where it goes out of step with the other.
  std::string differing_part(std::span<const Token> prompt, std::span<const Token> other) const {
    constexpr Index margin = 4;
    if (std::max(prompt.size(), other.size()) <= detail::most_displayed_tokens) return pairs_.shown(prompt);
    const Index same_start =
        std::mismatch(prompt.begin(), prompt.end(), other.begin(), other.end()).first - prompt.begin();
    const Index same_end =
        std::mismatch(prompt.rbegin(), prompt.rend() - same_start, other.rbegin(), other.rend() - same_start)
            .first -
        prompt.rbegin();
    const Index before = std::max<Index>(same_start - margin, 0);
    const Index after = std::max<Index>(same_end - margin, 0);
    return fmt::format("{}{}{}", before > 0 ? "… " : "",
                       pairs_.shown(prompt.subspan(before, prompt.size() - before - after)),
                       after > 0 ? " …" : "");
  }

  const PromptPairs& pairs_;
  std::size_t row_;
  const PromptPair& pair_;
};

}  // namespace

std::string PromptPairs::place(std::size_t row) const {
  if (row >= rows.size() || rows[row].line == 0) return fmt::format("pair {}", row + 1);
  return fmt::format("{}{}{} {}", printable(name), name.empty() ? "" : " ", unit, rows[row].line);
}

std::string PromptPairs::shown(std::span<const Token> tokens) const {
  return detail::display_tokens(tokens, tokenizer);
}

void check_pairs(const PromptPairs& pairs, Index vocabulary, Index context) {
  if (pairs.rows.empty()) throw InputError("there are no pairs; give at least one", "pairs");
  for (std::size_t row = 0; row < pairs.rows.size(); ++row) {
    const PairCheck check(pairs, row);
    check.lengths(context);
    check.tokens(vocabulary);
    check.extras();
  }
}

}  // namespace headlight
