// Text with gold dependencies between its words, for scoring syntactic heads.
#pragma once

#include <headlight/data/tokenizer.h>

namespace headlight {

struct Dependency {
  Index head = 0;  // both are indices into `words`
  Index dependent = 0;
  std::string relation;  // "nsubj"
};

struct Sentence {
  std::string text;
  std::vector<Range> words;              // bytes of `text`, in order
  std::vector<Dependency> dependencies;  // the root has none
};

struct ParsedSequence {
  std::vector<Token> tokens;
  std::vector<Range> words;  // positions in `tokens`; never empty, and neighbours may share a token
  std::vector<Dependency> dependencies;
};

// A CoNLL-U treebank. The text is rebuilt from the forms, multiword tokens and SpaceAfter=No. Empty nodes
// are left out, and relations keep their subtypes ("nmod:poss"). A malformed line is named by its number.
std::vector<Sentence> read_conllu(const std::filesystem::path& path, const std::string& encoding = "");
std::vector<Sentence> parse_conllu(std::string_view text, const std::string& source);
bool is_conllu_name(const std::filesystem::path& path);  // .conllu, .conll or .conllu.txt, compressed or not

// Maps each word onto the tokens that overlap it, after `bos` if one is given. Throws as encode() does.
ParsedSequence tokenize(const Sentence& sentence, const Tokenizer& tokenizer,
                        std::optional<Token> bos = std::nullopt);

}  // namespace headlight
