// How an example, an input with its answer, becomes a row of tokens:
//
//   <bos> 3 1 2 <sep> 1 2 3 <end>
#pragma once

#include <headlight/data/task.h>

namespace headlight {

struct TaskInfo::ExampleLayout {
  enum class Split {
    words,       // at white space
    list,        // the items of [3, 1, 2] or 3,1,2 or 3 1 2
    characters,  // without the white space around them
    tokenizer,   // by Tokenizer::encode
    ids,         // a list of token ids
  };

  Split input = Split::words;
  Split answer = Split::words;
  std::optional<Token> bos;
  std::optional<Token> separator;  // follows an input, unless that ends with it
  std::optional<Token> end;        // follows an answer
  Index answer_length = 0;         // in tokens; 0 if answers differ in length
  std::vector<Token> untrained;    // the tokens that no training row has, sorted
  Index shortest_prompt = 0;       // of the training rows, with its markers; 0 if unknown
  Index longest_prompt = 0;

  // `tokenizer` is the task's or the model's. A word that it lacks is an InputError.
  std::vector<Token> prompt(std::string_view typed_input, const std::optional<Tokenizer>& tokenizer) const;
  std::vector<Token> encode_answer(std::string_view text, const std::optional<Tokenizer>& tokenizer) const;
  std::string decode_answer(std::span<const Token> tokens, const std::optional<Tokenizer>& tokenizer) const;

  bool operator==(const ExampleLayout&) const = default;
};

using ExampleLayout = TaskInfo::ExampleLayout;

// One row, whose targets are the answer's tokens. The last of those is only predicted, so the row lacks it.
Batch example_batch(std::span<const Token> prompt, std::span<const Token> answer);

// For people, as in "<bos> 3 1 2 <sep> → 1 2 3". Long parts are shortened.
std::string display_example(std::span<const Token> prompt, std::span<const Token> answer,
                            const std::optional<Tokenizer>& tokenizer);

}  // namespace headlight
