#include <headlight/data/detail/example_rows.h>

#include <headlight/autograd/ops.h>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>

namespace headlight::detail {

std::span<const Token> ExampleRows::tokens_of(Index row) const {
  return std::span(tokens).subspan(starts[row], length(row));
}

std::span<const Token> ExampleRows::targets_of(Index row) const {
  return std::span(targets).subspan(starts[row], length(row));
}

std::string ExampleRows::place(Index row) const { return fmt::format("{} {} {}", source, unit, places[row]); }

void ExampleRows::add(std::span<const Token> prompt, std::span<const Token> answer, std::size_t at) {
  tokens.insert(tokens.end(), prompt.begin(), prompt.end());
  targets.resize(tokens.size() - 1, ignored_target);
  targets.insert(targets.end(), answer.begin(), answer.end());
  if (!answer.empty()) tokens.insert(tokens.end(), answer.begin(), answer.end() - 1);
  targets.resize(tokens.size(), ignored_target);
  end_row(at);
}

void ExampleRows::end_row(std::size_t at) {
  starts.push_back(std::ssize(tokens));
  places.push_back(at);
}

void ExampleRows::fill(Index row, Sequence sequence) const {
  std::ranges::copy(tokens_of(row), sequence.tokens.begin());
  std::ranges::copy(targets_of(row), sequence.targets.begin());
  std::fill(sequence.present.begin() + length(row), sequence.present.end(), 0);
}

std::string ExampleRows::display(Index row, const std::optional<Tokenizer>& tokenizer) const {
  const std::span<const Token> all = targets_of(row);
  const auto counts = [](Token target) { return target != ignored_target; };
  std::vector<Token> answer;
  std::ranges::copy_if(all, std::back_inserter(answer), counts);
  const Index first = std::ranges::find_if(all, counts) - all.begin();
  const std::span<const Token> rest = tokens_of(row).subspan(first + 1);
  if (std::ranges::mismatch(rest, answer).in1 == rest.end() && rest.size() + 1 >= answer.size())
    return display_example(tokens_of(row).first(first + 1), answer, tokenizer);
  return display_example(tokens_of(row), all,
                         std::nullopt);  // no prompt and answer, but a target for each token
}

std::vector<Token> framed_input(const ExampleLayout& layout, std::span<const Token> input) {
  std::vector<Token> prompt;
  prompt.reserve(input.size() + 2);
  if (layout.bos) prompt.push_back(*layout.bos);
  prompt.insert(prompt.end(), input.begin(), input.end());
  if (layout.separator && (input.empty() || input.back() != *layout.separator))
    prompt.push_back(*layout.separator);
  return prompt;
}

std::vector<Index> shuffled_rows(Index count) {
  constexpr std::uint64_t split_stream = 0x73706c6974;
  std::vector<Index> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  Random random = Random().fork(split_stream);
  for (Index i = 0; i + 1 < count; ++i) std::swap(rows[i], rows[i + random.below(count - i)]);
  return rows;
}

Index held_out_count(Index rows, double share) {
  return std::clamp<Index>(std::llround(share * static_cast<double>(rows)), 1, rows - 1);
}

}  // namespace headlight::detail
