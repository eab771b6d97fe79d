// Prompts in pairs: a clean one, and a corrupted one that lacks what the answer depends on.
// docs/circuits.md describes the files.
#pragma once

#include <headlight/data/example_layout.h>

namespace headlight {

struct PromptPair {
  std::vector<Token> clean;
  std::vector<Token> corrupted;  // of the same length
  std::vector<Token> answer;     // the right next token, or several that are each right
  std::vector<Token> wrong;      // may be empty
  Index line = 0;                // in its file; 0 if it has none

  // The rest is for a task's rows. Both prompts share the padding and the extras.
  std::vector<Token> targets;  // in place of `answer`: one for each position, or ignored_target
  std::vector<std::int32_t> padding;
  std::vector<NamedTensor> extras;  // [1, ...]
};

struct PromptPairs {
  std::string name;
  std::vector<PromptPair> rows;
  std::optional<Tokenizer> tokenizer;  // to show the tokens in messages
  double held_out = 0;                 // the share that a circuit is tested on, unless its options say
  std::string unit = "line";           // of PromptPair::line

  std::string place(std::size_t row) const;                // "ioi.csv line 7", or "pair 3"
  std::string shown(std::span<const Token> tokens) const;  // for a message; a long list is shortened
};

struct PairFileOptions {
  std::optional<Tokenizer> tokenizer;           // without one, cells hold token ids
  std::optional<Token> bos;                     // to put before every prompt
  std::shared_ptr<const ExampleLayout> layout;  // of a model that was trained on examples; it frames a prompt
  std::string encoding;                         // as iconv names it; by default UTF-8 or UTF-16
};

// CSV, TSV or JSON Lines with the columns clean, corrupted, answer and optionally wrong.
PromptPairs read_pairs(const std::filesystem::path& file, const PairFileOptions& options = {});

// Up to `rows` validation rows that have an answer, each corrupted by another of the same length. Half of
// them are held out. It is an InputError if no two different rows have one length.
PromptPairs validation_pairs(const Task& task, Index rows = 128);

// Throws an InputError, which names the line and shows the tokens, for a pair that such a model cannot run.
void check_pairs(const PromptPairs& pairs, Index vocabulary, Index context);

}  // namespace headlight
