// The words of a command line, with zero bytes between them, and the lists in them.
#include "../cli/arguments.h"
#include "support.h"

#include <headlight/data/typed_text.h>
#include <headlight/inspect/head.h>

#include <algorithm>

void headlight::fuzz::read(std::string_view input) {
  static const std::vector<cli::Flag> flags = {
      {"PRESET"}, {"--d-model N"}, {"--tied"}, {.name = "--ablate L.H,L.H", .repeatable = true}};
  static const Transformer model({.vocab = 4, .context = 4, .d_model = 8, .d_ff = 0});
  std::vector<std::string> words;
  while (!input.empty()) words.emplace_back(take_part(input));

  for (const cli::Argument& argument : cli::read_arguments(flags, words)) {
    if (argument.flag == nullptr || argument.flag->is_switch()) continue;
    const auto has_it = [&](const std::string& word) { return word.ends_with(argument.text); };
    expect(std::any_of(words.begin(), words.end(), has_it), "a value arrives as it was typed");
    for (const std::string& item : list_items(argument.text))
      expect(item.find(',') == std::string::npos, "a comma ends an item");
    for (const std::string& item : items_between_commas(argument.text)) {
      expect(item.find(',') == std::string::npos, "a comma ends an item that may hold spaces");
      if (argument.flag->key() != "--d-model") continue;
      const auto number = parse_number<Index>(item);
      expect(parse_number<Index>(std::to_string(number)) == number, "a number reads back");
    }
    if (argument.flag->repeatable) expect(!parse_heads(model, argument.text).empty(), "a list names a head");
  }
}
