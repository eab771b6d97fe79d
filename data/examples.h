// A task from a file of examples. docs/examples.md describes the formats.
#pragma once

#include <headlight/data/example_layout.h>

namespace headlight {

struct ExampleOptions {
  std::filesystem::path validation;  // a file of held-out examples, in place of a share
  double validation_share = 0.1;     // picked at random, alike in every run; 1 takes all, for evaluating
  std::string field;                 // column, JSON field or HDF5 dataset; by default "input" or "tokens"
  std::string answer_field;          // by default "answer" or "targets"
  Index answer_from = 0;             // the column of an array at which answers begin; -1 is the last
  std::string encoding;              // as iconv names it; by default UTF-8 or UTF-16
  Index context = 0;                 // the longest row that is allowed; 0 for any
  Index vocabulary = 0;              // 0 for as many tokens as there are

  std::optional<ExampleLayout::Split> split;  // words or characters; none to decide for each column

  // Of a model that exists. Without a tokenizer, the vocabulary is made from the examples.
  std::optional<Tokenizer> tokenizer;
  std::optional<Token> bos;
  std::vector<Token> eos;
  std::shared_ptr<const ExampleLayout> layout;  // if it was trained on examples
};

// CSV, TSV or JSON Lines with an input and an answer; HDF5 with tokens and targets; or a 2-D .npy. The loss
// counts the answers alone. The context is that of the longest row, and shorter ones are padded on the right.
Task examples_task(const std::filesystem::path& file, const ExampleOptions& options = {});

}  // namespace headlight
