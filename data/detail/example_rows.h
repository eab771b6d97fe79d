// The sources of examples_task().
#pragma once

#include <headlight/data/examples.h>

namespace headlight::detail {

// Rows of any lengths, end to end.
struct ExampleRows {
  std::string source;
  std::string how;            // it was read: "JSON records (fields "input" and "answer")"
  std::string unit = "line";  // of the places

  std::vector<Token> tokens;
  std::vector<Token> targets;  // of each token; ignored_target outside the answers
  std::vector<Index> starts = {0};
  std::vector<std::size_t> places;

  Index size() const { return std::ssize(places); }
  Index length(Index row) const { return starts[row + 1] - starts[row]; }
  std::span<const Token> tokens_of(Index row) const;
  std::span<const Token> targets_of(Index row) const;
  std::string place(Index row) const;  // "sort.csv line 7"

  void add(std::span<const Token> prompt, std::span<const Token> answer, std::size_t at);
  void end_row(std::size_t at);  // after its tokens and targets have been appended

  void fill(Index row, Sequence sequence) const;
  std::string display(Index row, const std::optional<Tokenizer>& tokenizer) const;
};

struct ExampleFiles {
  std::vector<ExampleRows> files;
  ExampleLayout layout;
  std::optional<Tokenizer> tokenizer;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
};

std::vector<Token> framed_input(const ExampleLayout& layout, std::span<const Token> input);

// For people: of a longer list, only the two ends.
constexpr std::size_t most_displayed_tokens = 48;
std::string display_tokens(std::span<const Token> tokens, const std::optional<Tokenizer>& tokenizer);

// Held-out rows are the first of this order, which is the same in every run. Files are often sorted, so their
// end would be no fair sample.
std::vector<Index> shuffled_rows(Index count);
Index held_out_count(Index rows, double share);  // leaves each side at least one

// example_texts.cpp and example_arrays.cpp. Each file has at least one row.
ExampleFiles read_example_texts(const std::vector<std::filesystem::path>& paths,
                                const ExampleOptions& options);
ExampleFiles read_example_arrays(const std::vector<std::filesystem::path>& paths,
                                 const ExampleOptions& options);

}  // namespace headlight::detail
