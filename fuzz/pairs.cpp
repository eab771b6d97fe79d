#include "support.h"

#include <headlight/autograd/host.h>
#include <headlight/data/pairs.h>

#include <memory>
#include <set>
#include <vector>

namespace {

// No tokenizer, BPE, and the words of a model that was trained on examples.
std::vector<headlight::PairFileOptions> kinds_of_model() {
  using headlight::ExampleLayout;
  using headlight::Tokenizer;
  const char* const bpe =
      R"({"model": {"vocab": {"a": 0, "b": 1, "1": 2, "Ġ": 3, "Ġa": 4}, "merges": ["Ġ a"]},
                              "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false}})";
  return {{},
          {.tokenizer = Tokenizer::from_json(bpe), .bos = 0},
          {.tokenizer = Tokenizer::words({"<bos>", "<sep>", "a", "b", "1", "2"}),
           .layout = std::make_shared<ExampleLayout>(ExampleLayout{.bos = 0, .separator = 1})}};
}

void expect_usable(const headlight::PromptPairs& pairs, const headlight::PairFileOptions& options) {
  using headlight::fuzz::expect;
  expect(!pairs.rows.empty(), "there is a pair");
  for (const headlight::PromptPair& pair : pairs.rows) {
    expect(!pair.clean.empty() && pair.clean.size() == pair.corrupted.size(), "the prompts have one length");
    expect(!options.bos || (pair.clean[0] == options.bos && pair.corrupted[0] == options.bos),
           "BOS is first");
    expect(!pair.answer.empty(), "a pair has an answer");
    std::set<headlight::Token> tokens(pair.answer.begin(), pair.answer.end());
    tokens.insert(pair.wrong.begin(), pair.wrong.end());
    expect(tokens.size() == pair.answer.size() + pair.wrong.size(), "no token counts twice");
    expect(*tokens.begin() >= 0, "no id is negative");
  }
}

}  // namespace

// A table or JSON records of pairs, for each kind of model.
void headlight::fuzz::read(std::string_view input) {
  static const std::vector<PairFileOptions> models = kinds_of_model();
  const auto expect_printable = [](const std::string& text) {
    expect(printable(text) == text, "a message is safe on a terminal");
  };
  const HostScope scope({.message = [&](const Message& message) { expect_printable(message.text); }});
  const std::filesystem::path file = as_file("pairs", input);
  for (const PairFileOptions& options : models) {
    try {
      expect_usable(read_pairs(file, options), options);
    } catch (const InputError& error) {
      expect_printable(error.what());
    }
  }
}
