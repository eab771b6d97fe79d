#include <headlight/data/example_layout.h>

#include <headlight/autograd/ops.h>
#include <headlight/data/detail/example_rows.h>
#include <headlight/data/detail/example_words.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace headlight {

std::string detail::display_tokens(std::span<const Token> tokens, const std::optional<Tokenizer>& tokenizer) {
  constexpr std::size_t most = most_displayed_tokens;
  if (tokens.size() > most) {
    return fmt::format("{} … {}", display_tokens(tokens.first(most / 2), tokenizer),
                       display_tokens(tokens.last(most / 2), tokenizer));
  }
  std::vector<std::string> labels;
  for (const Token token : tokens) {
    const std::string label = tokenizer ? tokenizer->display(token) : std::to_string(token);
    labels.push_back(label.find(' ') == std::string::npos ? label : fmt::format("\"{}\"", label));
  }
  return fmt::format("{}", fmt::join(labels, " "));
}

std::vector<Token> ExampleLayout::prompt(std::string_view typed_input,
                                         const std::optional<Tokenizer>& tokenizer) const {
  return detail::framed_input(*this, detail::encode_cell(typed_input, input, tokenizer));
}

std::vector<Token> ExampleLayout::encode_answer(std::string_view text,
                                                const std::optional<Tokenizer>& tokenizer) const {
  return detail::encode_cell(text, answer, tokenizer);
}

std::string ExampleLayout::decode_answer(std::span<const Token> tokens,
                                         const std::optional<Tokenizer>& tokenizer) const {
  if (answer == Split::ids || !tokenizer) return fmt::format("{}", fmt::join(tokens, " "));
  if (answer == Split::tokenizer) return tokenizer->decode(tokens);
  std::vector<std::string> words;
  for (const Token& token : tokens) words.push_back(tokenizer->decode({&token, 1}));
  return fmt::format("{}", fmt::join(words, answer == Split::characters ? "" : " "));
}

Batch example_batch(std::span<const Token> prompt, std::span<const Token> answer) {
  if (prompt.empty()) throw InputError("the input is empty; give at least one token");
  detail::ExampleRows rows;
  rows.add(prompt, answer, 0);
  const Shape shape{1, rows.length(0)};
  const Tensor targets = tensor(shape, rows.targets);
  return {tensor(shape, rows.tokens), targets, targets};
}

std::string display_example(std::span<const Token> prompt, std::span<const Token> answer,
                            const std::optional<Tokenizer>& tokenizer) {
  return fmt::format("{} → {}", detail::display_tokens(prompt, tokenizer),
                     detail::display_tokens(answer, tokenizer));
}

}  // namespace headlight
