#include "support.h"

#include <headlight/data/tokenizer.h>

// The input is a tokenizer.json and a text, or a vocab.json, a text, merges.txt and the three files of
// settings beside them.
void headlight::fuzz::read(std::string_view input) {
  const std::string_view json = take_part(input);
  const std::string_view text = take_part(input);
  const Tokenizer tokenizer = [&] {
    if (input.empty()) return Tokenizer::from_json(json);
    as_file("merges.txt", take_part(input));
    for (const char* name : {"tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"})
      as_file(name, input.empty() ? "{}" : take_part(input));
    return Tokenizer::load(as_file("vocab.json", json));
  }();

  const Encoding encoding = tokenizer.encode_with_offsets(text);
  expect(encoding.tokens == tokenizer.encode(text), "offsets don't change the tokens");
  expect(encoding.offsets.size() == encoding.tokens.size(), "each token has offsets");
  Range previous;
  for (const Range range : encoding.offsets) {
    expect(range.begin <= range.end && range.end <= std::ssize(text), "offsets lie within the text");
    expect(previous.begin <= range.begin && previous.end <= range.end, "offsets are in order");
    previous = range;
  }
  for (const Token token : encoding.tokens)
    expect(token >= 0 && token < tokenizer.size(), "ids are in range");
  expect(is_utf8(tokenizer.decode(encoding.tokens)), "decoding gives UTF-8");
}
