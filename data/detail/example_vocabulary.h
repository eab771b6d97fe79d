// The tokens of a task of examples, where no model brings its own.
#pragma once

#include <headlight/data/tokenizer.h>

namespace headlight::detail {

struct ExampleVocabulary {
  Tokenizer tokenizer;
  Token bos;
  Token separator;
  Token end;
};

// <bos>, <sep> and <end>, then the distinct `words` in the order of sort_words(). With `keeps_ids`, the whole
// numbers from 0 up come first, so that each is its own id. A word may hold white space.
ExampleVocabulary make_vocabulary(std::vector<std::string> words,
                                  Tokenizer::Kind kind = Tokenizer::Kind::words, bool keeps_ids = false);

}  // namespace headlight::detail
