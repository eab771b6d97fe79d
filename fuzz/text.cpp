#include "support.h"

#include <headlight/data/detail/token_array.h>

// Encodings and JSON Lines.
void headlight::fuzz::read(std::string_view input) {
  expect(is_utf8(to_valid_utf8(input)) && is_utf8(printable(input)), "repaired text is UTF-8");
  const std::string text = decode_text(std::string(input), "input");
  expect(is_utf8(text) && text.find('\r') == std::string::npos, "decoded text is clean");
  static std::optional<Tokenizer> bytes = Tokenizer::bytes();
  const Index tokens = detail::tokenize_text_files({as_file("records.jsonl", input)}, {}, bytes)[0].size;
  expect(tokens <= std::ssize(text), "the records' text is a part of the file");
}
