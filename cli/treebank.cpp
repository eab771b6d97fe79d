#include "treebank.h"

#include "command.h"

#include <headlight/autograd/host.h>
#include <headlight/data/text.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight::cli {

bool is_treebank(const std::filesystem::path& file) { return is_conllu_name(file); }

std::vector<ParsedSequence> read_treebank(const std::filesystem::path& file, const LoadedModel& model,
                                          const std::string& encoding) {
  if (!model.tokenizer && model.tokenizer_error.empty())
    refuse("this model has no tokenizer, so it cannot read a treebank; leave out --data");
  const std::vector<Sentence> sentences = read_conllu(file, encoding);
  const Tokenizer& tokenizer = model.require_tokenizer();
  std::vector<ParsedSequence> parsed;
  std::string first_problem;
  for (const Sentence& sentence : sentences) {
    try {
      parsed.push_back(tokenize(sentence, tokenizer, model.bos));
    } catch (const InputError& error) {
      if (first_problem.empty()) first_problem = error.what();
    }
  }
  if (parsed.empty()) {
    throw InputError(fmt::format("{} has no sentence that this model can read: {}", excerpt(file.string()),
                                 first_problem));
  }
  if (!first_problem.empty()) {
    send_warning(fmt::format("left out {} of {} sentences; in the first, {}",
                             sentences.size() - parsed.size(), sentences.size(), first_problem));
  }
  return parsed;
}

std::vector<Token> sentence_to_show(const std::vector<ParsedSequence>& parsed, Index context) {
  constexpr Index fewest_words = 8;
  const Index room = std::min<Index>(context, 32);
  const auto fitting = std::find_if(parsed.begin(), parsed.end(), [&](const ParsedSequence& sentence) {
    return std::ssize(sentence.words) >= fewest_words && std::ssize(sentence.tokens) <= room;
  });
  std::vector<Token> tokens = (fitting != parsed.end() ? *fitting : parsed.front()).tokens;
  tokens.resize(std::min<Index>(std::ssize(tokens), room));
  return tokens;
}

}  // namespace headlight::cli
