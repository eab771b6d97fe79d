#include <headlight/data/syntax.h>

#include <headlight/autograd/error.h>
#include <headlight/data/text.h>

#include <algorithm>

namespace headlight {
namespace {

// A word tokenizer needs white space between all words, also where the text has none.
Sentence with_spaced_words(const Sentence& sentence) {
  Sentence spaced{.dependencies = sentence.dependencies};
  for (const Range word : sentence.words) {
    const Index begin = std::ssize(spaced.text);
    spaced.text.append(sentence.text, word.begin, word.end - word.begin);
    spaced.words.push_back({begin, std::ssize(spaced.text)});
    spaced.text += ' ';
  }
  return spaced;
}

ParsedSequence align(const Sentence& sentence, const Tokenizer& tokenizer, std::optional<Token> bos) {
  const Encoding encoding = tokenizer.encode_with_offsets(sentence.text);
  if (encoding.tokens.empty() && !sentence.words.empty()) {
    throw InputError("the vocabulary has no token for any part of " + excerpt(sentence.text));
  }
  ParsedSequence parse{.tokens = encoding.tokens, .dependencies = sentence.dependencies};
  if (bos) parse.tokens.insert(parse.tokens.begin(), *bos);
  const Index shift = bos ? 1 : 0;
  const std::vector<Range>& offsets = encoding.offsets;
  const auto count_while = [&](auto holds) {
    return std::partition_point(offsets.begin(), offsets.end(), holds) - offsets.begin();
  };
  for (const Range word : sentence.words) {
    // A word whose bytes the vocabulary lacks gets the nearest token.
    const Index begin = std::min<Index>(count_while([&](Range token) { return token.end <= word.begin; }),
                                        std::ssize(offsets) - 1);
    const Index end =
        std::max<Index>(count_while([&](Range token) { return token.begin < word.end; }), begin + 1);
    parse.words.push_back({begin + shift, end + shift});
  }
  return parse;
}

}  // namespace

ParsedSequence tokenize(const Sentence& sentence, const Tokenizer& tokenizer, std::optional<Token> bos) {
  if (tokenizer.kind() == Tokenizer::Kind::words) return align(with_spaced_words(sentence), tokenizer, bos);
  return align(sentence, tokenizer, bos);
}

}  // namespace headlight
