#include "support.h"

#include <headlight/data/syntax.h>

#include <algorithm>

void headlight::fuzz::read(std::string_view input) {
  static const Tokenizer bytes = Tokenizer::bytes();
  for (const Sentence& sentence : parse_conllu(decode_text(std::string(input), "input"), "input")) {
    const ParsedSequence parse = tokenize(sentence, bytes);
    expect(parse.words == sentence.words, "with a token for each byte, positions are byte offsets");
    for (const Range word : sentence.words) {
      expect(word.begin >= 0 && word.begin < word.end && word.end <= std::ssize(sentence.text),
             "a word lies within the text");
    }
    for (const Dependency& dependency : sentence.dependencies) {
      const auto [low, high] = std::minmax(dependency.head, dependency.dependent);
      expect(low >= 0 && low < high && high < std::ssize(sentence.words), "a dependency joins two words");
    }
  }
}
