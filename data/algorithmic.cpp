#include <headlight/data/algorithmic.h>

#include <headlight/data/detail/example_rows.h>
#include <headlight/data/detail/example_vocabulary.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight {
namespace {

constexpr Token marker_count = 3;  // <bos>, <sep> and <end> come first

struct DrawnExample {
  std::vector<Token> input;
  std::vector<Token> answer;
  Index copied = 0;  // first tokens of the answer that only repeat the question, which accuracy leaves out
};

std::vector<std::string> numerals(Index count) {
  std::vector<std::string> words;
  words.reserve(count);
  for (Index number = 0; number < count; ++number) words.push_back(std::to_string(number));
  return words;
}

// a, b ... z, aa, ab ...
std::string key_name(Index key) {
  const auto letter = static_cast<char>('a' + key % 26);
  return key < 26 ? std::string(1, letter) : key_name(key / 26 - 1) + letter;
}

// `count` different ones of the `choices` tokens from `first` on.
std::vector<Token> distinct_tokens(Random& random, Index count, Token first, Index choices) {
  std::vector<Token> tokens;
  while (std::ssize(tokens) < count) {
    const auto token = static_cast<Token>(first + random.below(choices));
    if (std::ranges::find(tokens, token) == tokens.end()) tokens.push_back(token);
  }
  return tokens;
}

void require_size(const char* task, const char* setting, Index size, Index least, Index most = 1 << 16) {
  if (size >= least && size <= most) return;
  throw InputError(fmt::format("with these settings the {} task needs a {} from {} to {}, but it is {}", task,
                               setting, least, most, size),
                   setting);
}

std::string row_note(const detail::ExampleRows& row, const std::optional<Tokenizer>& tokenizer) {
  return "a row as the model sees it, with the loss after the arrow: " + row.display(0, tokenizer);
}

Task drawn_task(const char* name, std::vector<std::string> words,
                const std::function<DrawnExample(Random&)>& draw) {
  const detail::ExampleVocabulary vocabulary = detail::make_vocabulary(std::move(words));
  Random for_sample;
  const DrawnExample sample = draw(for_sample);
  const auto layout = std::make_shared<ExampleLayout>(ExampleLayout{
      .bos = vocabulary.bos, .separator = vocabulary.separator, .answer_length = std::ssize(sample.answer)});
  layout->shortest_prompt = layout->longest_prompt = std::ssize(detail::framed_input(*layout, sample.input));
  const auto as_row = [layout](const DrawnExample& example) {
    detail::ExampleRows row;
    row.add(detail::framed_input(*layout, example.input), example.answer, 0);
    return row;
  };
  return {{.name = name,
           .vocabulary = vocabulary.tokenizer.size(),
           .context = as_row(sample).length(0),
           .bos = vocabulary.bos,
           .tokenizer = vocabulary.tokenizer,
           .validation_rows = 512,
           .notes = {row_note(as_row(sample), vocabulary.tokenizer)},
           .examples = layout},
          [=](Random& random, Sequence row) {
            const DrawnExample example = draw(random);
            as_row(example).fill(0, row);
            std::ranges::fill(row.answerable.last(example.answer.size()).first(example.copied), 0);
          }};
}

AlgorithmicOptions or_defaults(const AlgorithmicOptions& options, const AlgorithmicOptions& defaults) {
  return {options.vocabulary != 0 ? options.vocabulary : defaults.vocabulary,
          options.context != 0 ? options.context : defaults.context};
}

}  // namespace

Task sort_task(const AlgorithmicOptions& options) {
  const AlgorithmicOptions size = or_defaults(options, {.vocabulary = 23, .context = 13});
  require_size("sort", "context", size.context, 5);
  const Index length = (size.context - 1) / 2;
  require_size("sort", "vocab", size.vocabulary, marker_count + length + 1);
  const Index numbers = size.vocabulary - marker_count;
  return drawn_task("sort", numerals(numbers), [=](Random& random) {
    const std::vector<Token> input = distinct_tokens(random, length, marker_count, numbers);
    DrawnExample example{input, input};
    std::ranges::sort(example.answer);
    return example;
  });
}

Task reverse_task(const AlgorithmicOptions& options) {
  const AlgorithmicOptions size = or_defaults(options, {.vocabulary = 23, .context = 15});
  require_size("reverse", "context", size.context, 5);
  require_size("reverse", "vocab", size.vocabulary, marker_count + 2);
  const Index length = (size.context - 1) / 2;
  const Index numbers = size.vocabulary - marker_count;
  return drawn_task("reverse", numerals(numbers), [=](Random& random) {
    std::vector<Token> input(length);
    for (Token& token : input) token = static_cast<Token>(marker_count + random.below(numbers));
    return DrawnExample{input, {input.rbegin(), input.rend()}};
  });
}

Task lookup_task(const AlgorithmicOptions& options) {
  const AlgorithmicOptions size = or_defaults(options, {.vocabulary = 23, .context = 12});
  require_size("lookup", "context", size.context, 8);
  const Index pairs = (size.context - 4) / 2;
  require_size("lookup", "vocab", size.vocabulary, marker_count + 2 * pairs);
  const Index keys = (size.vocabulary - marker_count) / 2;
  const Index values = size.vocabulary - marker_count - keys;
  std::vector<std::string> words = numerals(values);
  for (Index key = 0; key < keys; ++key) words.push_back(key_name(key));
  return drawn_task("lookup", std::move(words), [=](Random& random) {
    DrawnExample example{.copied = 1};
    for (const Token key : distinct_tokens(random, pairs, marker_count, keys)) {
      example.input.push_back(key);
      example.input.push_back(static_cast<Token>(marker_count + keys + random.below(values)));
    }
    const Index asked = 2 * random.below(pairs);
    example.answer = {example.input[asked], example.input[asked + 1]};
    example.input.push_back(example.input[asked]);
    return example;
  });
}

Task modular_task(const ModularOptions& options) {
  constexpr Token equals = 0;  // the number n is token n + 1
  const Index modulus = options.modulus;
  require_size("modular", "vocab", modulus + 1, 3, 2048);
  if (!(options.validation_share > 0 && options.validation_share < 1)) {
    throw InputError(
        fmt::format("the validation share must be between 0 and 1, but is {}", options.validation_share),
        "validation_share");
  }
  std::vector<std::string> words = numerals(modulus);
  words.insert(words.begin(), "=");
  const Tokenizer tokenizer = Tokenizer::words(words);

  const auto as_row = [modulus](Index pair) {
    const auto token = [](Index number) { return static_cast<Token>(number + 1); };
    const Index a = pair / modulus;
    const Index b = pair % modulus;
    detail::ExampleRows row;
    row.add(std::vector{token(a), token(b), equals}, std::vector{token((a + b) % modulus)}, 0);
    return row;
  };
  const auto pairs = std::make_shared<const std::vector<Index>>(detail::shuffled_rows(modulus * modulus));
  const Index held = detail::held_out_count(std::ssize(*pairs), options.validation_share);
  const Index trained = std::ssize(*pairs) - held;
  return {
      {.name = "modular",
       .vocabulary = tokenizer.size(),
       .context = 3,
       .tokenizer = tokenizer,
       .validation_rows = held,
       .notes = {row_note(as_row(pairs->back()), tokenizer),
                 fmt::format("sums modulo {}: {} pairs for training and {}, picked at random, for validation",
                             modulus, trained, held)},
       .examples = std::make_shared<const ExampleLayout>(ExampleLayout{
           .separator = equals, .answer_length = 1, .shortest_prompt = 3, .longest_prompt = 3})},
      trained,
      [=](Index index, Sequence row) { as_row((*pairs)[held + index]).fill(0, row); },
      [=](Index index, Sequence row) { as_row((*pairs)[index]).fill(0, row); }};
}

}  // namespace headlight
