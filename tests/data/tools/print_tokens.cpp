// For checks/test_tokenizers.py: prints the ids of a file's bytes, however many, or a tokenizer's JSON.
#include <headlight/data/files.h>
#include <headlight/data/tokenizer.h>

#include <iostream>

int main(int argc, char** argv) try {
  using headlight::Tokenizer;
  if (argc < 3) throw std::runtime_error("usage: print_tokens TOKENIZER|characters|bytes FILE [--json]");
  const std::string name = argv[1];
  const std::string text = headlight::read_file(argv[2]);
  const Tokenizer tokenizer = name == "characters" ? Tokenizer::characters(text)
                              : name == "bytes"    ? Tokenizer::bytes()
                                                   : Tokenizer::load(name);
  if (argc > 3) {
    std::cout << tokenizer.to_json();
  } else {
    for (const headlight::Token token : tokenizer.encode(text)) std::cout << token << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
