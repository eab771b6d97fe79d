#include <headlight/data/detail/example_vocabulary.h>

#include <headlight/autograd/host.h>
#include <headlight/data/detail/example_words.h>
#include <headlight/data/detail/tokenizer_model.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight::detail {

ExampleVocabulary make_vocabulary(std::vector<std::string> words, Tokenizer::Kind kind, bool keeps_ids) {
  Index ids = 0;
  if (keeps_ids) {
    for (const std::string& word : words) ids = std::max(ids, Index{id_value(word).value_or(-1)} + 1);
    std::erase_if(words, [](const std::string& word) { return id_value(word).has_value(); });
  }
  if (const Index size = ids + 3 + std::ssize(words); size > max_vocabulary) {
    throw InputError(
        fmt::format("the examples need {} kinds of token, and the limit is {}; {}", size, max_vocabulary,
                    keeps_ids ? "write the lists as text, whose numbers get ids of their own"
                              : "split them with " + spelled("tokenizer", "characters")),
        "tokenizer");
  }
  sort_words(words);

  std::vector<std::string> all;
  all.reserve(ids + 3 + words.size());
  for (Index id = 0; id < ids; ++id) all.push_back(std::to_string(id));
  for (std::string marker : {"<bos>", "<sep>", "<end>"}) {
    while (std::ranges::find(words, marker) != words.end()) marker = fmt::format("<{}>", marker);
    all.push_back(std::move(marker));
  }
  all.insert(all.end(), words.begin(), words.end());
  const auto first = static_cast<Token>(ids);
  return {Tokenizer::from_json(word_list_json(all, kind), "the examples' vocabulary"), first, first + 1,
          first + 2};
}

}  // namespace headlight::detail
