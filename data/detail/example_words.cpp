#include <headlight/data/detail/example_words.h>

#include <headlight/autograd/host.h>
#include <headlight/data/detail/utf8.h>
#include <headlight/data/text.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace headlight::detail {
namespace {

using Split = ExampleLayout::Split;

constexpr std::string_view list_separators = ",;|";

// The bytes at the start of `text` whose characters all pass.
template <class Passes>
std::size_t prefix_size(std::string_view text, Passes passes) {
  std::size_t size = 0;
  while (size < text.size()) {
    const auto byte = static_cast<unsigned char>(text[size]);
    const Character character = byte < 0x80 ? Character{byte} : first_character(text.substr(size));
    if (!passes(character.code)) break;
    size += character.size;
  }
  return size;
}

std::string_view after_white_space(std::string_view text) {
  return text.substr(prefix_size(text, is_white_space));
}

std::size_t word_size(std::string_view text) {
  return prefix_size(text, [](char32_t code) { return !is_white_space(code); });
}

bool is_list_separator(char32_t code) {
  return code < 0x80 && list_separators.find(static_cast<char>(code)) != std::string_view::npos;
}

// Removes the first item from `rest`. Empty if there is none.
std::string_view take_list_item(std::string_view& rest, ListCell& list) {
  const bool is_quoted = list.bracket != 0 && (rest.starts_with('"') || rest.starts_with('\''));
  if (is_quoted) {
    const std::size_t close = rest.find(rest[0], 1);
    if (close == std::string_view::npos) return {};
    const std::string_view item = rest.substr(1, close - 1);
    rest.remove_prefix(close + 1);
    list.has_quotes = true;
    return item;
  }
  const std::string_view item = rest.substr(
      0, prefix_size(rest, [](char32_t code) { return !is_white_space(code) && !is_list_separator(code); }));
  rest.remove_prefix(item.size());
  return item.find_first_of("[]()") == std::string_view::npos ? item : std::string_view();
}

bool is_plain_word(std::string_view word) {
  return std::ranges::all_of(word, [](unsigned char byte) {
    return byte >= 0x80 || byte == '_' || (byte >= '0' && byte <= '9') ||
           ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
  });
}

[[noreturn]] void refuse_word(std::string_view word, Split split, const Tokenizer& tokenizer) {
  std::vector<std::string> known;
  for (Token token = 0; token < std::min<Index>(tokenizer.size(), 300); ++token)
    known.push_back(tokenizer.decode({&token, 1}));
  throw InputError(fmt::format("the {} {} is not in the model's vocabulary, which is {}",
                               split == Split::characters ? "character" : "word", excerpt(word),
                               excerpt(fmt::format("{}", fmt::join(known, " ")), 300)));
}

std::vector<Token> known_tokens(const Words& words, const Tokenizer& tokenizer) {  // up to the first unknown
  std::vector<Token> tokens;
  tokens.reserve(words.size());
  for (const std::string_view word : words) {
    const std::optional<Token> token = tokenizer.find(word);
    if (!token) break;
    tokens.push_back(*token);
  }
  return tokens;
}

std::vector<Token> listed_ids(std::string_view cell) {
  std::vector<Token> ids;
  for (const std::string_view item : split_cell(cell, Split::list)) {
    const std::optional<Token> id = id_value(item);
    if (!id) throw InputError(fmt::format("expected token ids, such as 3 1 2, but got {}", excerpt(item)));
    ids.push_back(*id);
  }
  return ids;
}

}  // namespace

std::optional<double> number_value(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc() || end != word.data() + word.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::optional<Token> id_value(std::string_view word) {
  Token id = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), id);
  if (error != std::errc() || end != word.data() + word.size() || (word[0] <= '0' && word.size() > 1))
    return std::nullopt;
  return id;
}

std::string_view without_white_space(std::string_view text) {
  text = after_white_space(text);
  std::size_t end = 0;
  for (std::string_view rest = text; !rest.empty(); rest = after_white_space(rest)) {
    rest.remove_prefix(word_size(rest));
    end = text.size() - rest.size();
  }
  return text.substr(0, end);
}

std::optional<ListCell> parse_list_cell(std::string_view cell) {
  std::string_view rest = without_white_space(cell);
  ListCell list;
  if ((rest.starts_with('[') && rest.ends_with(']')) || (rest.starts_with('(') && rest.ends_with(')'))) {
    list.bracket = rest[0];
    rest = after_white_space(rest.substr(1, rest.size() - 2));
  }
  while (!rest.empty()) {
    list.items.push_back(take_list_item(rest, list));
    if (list.items.back().empty()) return std::nullopt;
    rest = after_white_space(rest);
    if (rest.empty()) break;
    if (!is_list_separator(static_cast<unsigned char>(rest[0]))) {
      list.has_bare_spaces = true;
      continue;
    }
    list.mixes_separators |= list.separator != 0 && list.separator != rest[0];
    list.separator = rest[0];
    rest = after_white_space(rest.substr(1));
  }
  return list;
}

Words split_cell(std::string_view cell, Split split) {
  if (split == Split::list) {
    std::optional<ListCell> list = parse_list_cell(cell);
    if (!list) {
      throw InputError(
          fmt::format("expected a flat list, such as [3, 1, 2], but got {}; mend it, or split the "
                      "whole column otherwise with {} or {}",
                      excerpt(cell), spelled("tokenizer", "words"), spelled("tokenizer", "characters")));
    }
    if (list->mixes_separators) {
      throw InputError(
          fmt::format("the list {} has two kinds of separator, and both would be dropped; to keep "
                      "them as tokens, put spaces between all the tokens and give {}",
                      excerpt(cell), spelled("tokenizer", "words")));
    }
    return std::move(list->items);
  }
  Words words;
  for (std::string_view rest = without_white_space(cell); !rest.empty();) {
    words.push_back(rest.substr(0, split == Split::words ? word_size(rest) : first_character(rest).size));
    rest.remove_prefix(words.back().size());
    if (split == Split::words) rest = after_white_space(rest);
  }
  return words;
}

std::vector<Token> encode_cell(std::string_view cell, Split split,
                               const std::optional<Tokenizer>& tokenizer) {
  if (split == Split::ids || !tokenizer) return listed_ids(cell);
  if (split == Split::tokenizer) return tokenizer->encode(cell);
  const Words words = split_cell(cell, split);
  std::vector<Token> tokens = known_tokens(words, *tokenizer);
  if (tokens.size() == words.size()) return tokens;

  // A model that learnt from 3 1 2 may be asked about [3, 1, 2].
  if (const std::optional<ListCell> list = split == Split::words ? parse_list_cell(cell) : std::nullopt) {
    std::vector<Token> items = known_tokens(list->items, *tokenizer);
    if (items.size() == list->items.size()) return items;
    refuse_word(list->items[items.size()], split, *tokenizer);
  }
  refuse_word(words[tokens.size()], split, *tokenizer);
}

void ColumnSurvey::add(std::string_view cell) {
  const std::string_view text = without_white_space(cell);
  if (text.empty()) return;
  ++cells_;
  spaced_ += word_size(text) < text.size() ? 1 : 0;
  padded_ += text.size() < cell.size() ? 1 : 0;
  const std::optional<ListCell> list = parse_list_cell(text);
  // 1,5 2,5 is two numbers with decimal commas, and no list of four.
  if (!list || (list->bracket == 0 && list->separator != 0 && list->has_bare_spaces)) {
    ++others_;
    return;
  }
  separated_ += list->separator != 0 ? 1 : 0;
  all_brackets_ = all_brackets_ && list->bracket != 0;
  any_brackets_ = any_brackets_ || (list->bracket != 0 && !list->items.empty());
  any_quotes_ = any_quotes_ || list->has_quotes;
  all_plain_ = all_plain_ && !list->has_bare_spaces;
  for (const std::string_view item : list->items) {
    const bool is_number = number_value(item).has_value();
    all_numbers_ = all_numbers_ && is_number;
    all_ids_ = all_ids_ && !list->has_quotes && id_value(item);
    all_plain_ = all_plain_ && (is_number || is_plain_word(item));
  }
}

// A few broken lists among many are errors to name, and no reason to split all of them otherwise.
bool ColumnSurvey::is_list() const {
  if (others_ > 0 && (20 * others_ > cells_ || 2 * separated_ < cells_)) return false;
  if (all_numbers_) return separated_ > 0 || any_brackets_;
  return all_brackets_ ? separated_ > 0 || any_quotes_ : all_plain_ && 2 * separated_ >= cells_;
}

// A few names with a space among many without do not make a column of sentences.
bool ColumnSurvey::is_words() const {
  return spaced_ > 0 && (2 * spaced_ >= cells_ || (others_ == 0 && all_numbers_));
}

void sort_words(std::vector<std::string>& words) {
  std::vector<std::pair<std::optional<double>, std::string>> keyed;
  keyed.reserve(words.size());
  for (std::string& word : words) {
    const std::optional<double> value = number_value(word);
    keyed.emplace_back(value, std::move(word));
  }
  std::sort(keyed.begin(), keyed.end());
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = std::move(keyed[i].second);
}

}  // namespace headlight::detail
