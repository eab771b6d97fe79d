// From the cells of a pairs file to tokens, with a warning where the file may mean something else.
#include <headlight/autograd/host.h>
#include <headlight/data/detail/example_words.h>
#include <headlight/data/detail/io.h>
#include <headlight/data/detail/pair_cells.h>
#include <headlight/data/pairs.h>
#include <headlight/data/text.h>

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <unordered_map>
#include <unordered_set>

namespace headlight {
namespace {

using detail::PairCell;
using detail::PairCells;

// Something that is said once, of the first row that it is true of.
class RowRemark {
 public:
  template <class Describe>
  void add(const PromptPairs& pairs, Describe describe) {  // of the last row
    if (count_ == 0) text_ = fmt::format("{}: {}", pairs.place(pairs.rows.size() - 1), describe());
    if (latest_ != pairs.rows.size()) ++count_;
    latest_ = pairs.rows.size();
  }

  void send(const PromptPairs& pairs, void (*sink)(const std::string&) = send_warning) const {
    if (count_ > 0) sink(fmt::format("{} ({} of the {} pairs)", text_, count_, pairs.rows.size()));
  }

 private:
  std::string text_;
  std::size_t count_ = 0;
  std::size_t latest_ = 0;
};

// Whether running text would have a space between the two. It has none in a number, or before a full stop.
bool space_belongs_between(std::string_view prompt, std::string_view answer) {
  constexpr std::string_view joins_on = " \t\n([{\"'-/$=";
  const auto is_digit = [](char byte) { return byte >= '0' && byte <= '9'; };
  const auto is_letter = [](unsigned char byte) {
    const bool starts_accented_or_cyrillic = byte >= 0xC3 && byte < 0xE0;
    return starts_accented_or_cyrillic || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
  };
  if (prompt.empty() || joins_on.find(prompt.back()) != std::string_view::npos) return false;
  return is_digit(answer[0]) ? !is_digit(prompt.back()) : is_letter(answer[0]);
}

Token given_id(const std::string& number) {
  if (const std::optional<Token> id = detail::id_value(number)) return *id;
  throw InputError(
      fmt::format("{} is no token id, which is a whole number from 0 up; put a text in quotes", number));
}

std::vector<Token> ids_in_text(const std::string& text) {
  try {
    return detail::encode_cell(text, ExampleLayout::Split::ids, std::nullopt);
  } catch (const InputError&) {
    throw InputError(
        fmt::format("the model has no tokenizer, so it cannot read {}; give token ids, such as [5, 9, 2]",
                    excerpt(text)));
  }
}

class PairReader {
 public:
  explicit PairReader(const PairFileOptions& options)
      : options_(options),
        tokenizer_(options.tokenizer ? &*options.tokenizer : nullptr),
        layout_(options.layout.get()) {}

  PromptPairs read(const std::filesystem::path& file) && {
    pairs_ = {.name = to_valid_utf8(file.filename().native()), .tokenizer = options_.tokenizer};
    detail::visit_pair_cells(file, options_.encoding, [&](const PairCells& cells) { add(cells); });
    if (pairs_.rows.empty()) throw InputError(detail::shown(file) + " is empty: it has no pairs", "pairs");
    constexpr Index unknown = std::numeric_limits<Index>::max();
    check_pairs(pairs_, unknown, unknown);

    read_as_words_.send(pairs_, send_note);
    if (every_id_spells_a_token_) read_as_ids_.send(pairs_);
    for (const RowRemark* remark :
         {&unframed_, &space_at_start_, &space_at_end_, &space_missing_, &identical_})
      remark->send(pairs_);
    return std::move(pairs_);
  }

 private:
  void add(const PairCells& cells) {
    pairs_.unit = cells.unit;
    PromptPair& pair = pairs_.rows.emplace_back(PromptPair{.line = static_cast<Index>(cells.line)});
    pair.clean = prompt(cells.clean, "clean");
    pair.corrupted = prompt(cells.corrupted, "corrupted");
    if (pair.clean == pair.corrupted) {
      identical_.add(pairs_, [] {
        return "the two prompts are the same, so nothing is corrupted; change what the answer depends on in "
               "one";
      });
    }
    if (spaces_begin_words()) watch_prompt_spaces(cells);

    const bool follows_text = cells.clean.kind != PairCell::Kind::numbers;
    pair.answer = answers(cells.answer, "answer", follows_text);
    pair.wrong = answers(cells.wrong, "wrong answer", follows_text);
    if (pair.answer.empty()) throw InputError("the answer is empty; fill it in, or remove the pair");
    const std::unordered_set<Token> right(pair.answer.begin(), pair.answer.end());
    for (const Token token : pair.wrong) {
      if (!right.contains(token)) continue;
      throw InputError(
          fmt::format("the token {} is in both answer and wrong; remove it from one", quoted(token)));
    }
  }

  // An example's answer follows a separator, and no word.
  bool spaces_begin_words() const {
    return layout_ == nullptr && tokenizer_ != nullptr && tokenizer_->kind() == Tokenizer::Kind::bpe;
  }

  // Whether the vocabulary was made from examples. In their files too, a number is a word.
  bool has_own_words() const {
    using Split = ExampleLayout::Split;
    return layout_ != nullptr && tokenizer_ != nullptr && layout_->answer != Split::ids &&
           layout_->answer != Split::tokenizer;
  }

  std::string quoted(Token token) const {
    return tokenizer_ != nullptr ? fmt::format("\"{}\"", tokenizer_->display(token)) : std::to_string(token);
  }

  std::vector<Token> prompt(const PairCell& cell, std::string_view name) {
    std::vector<Token> tokens;
    if (cell.kind == PairCell::Kind::numbers) {
      for (const std::string& item : cell.items) tokens.push_back(given_id(item));
    } else if (!cell.items.empty()) {
      tokens = encode_prompt(cell.items[0]);
    }
    if (tokens.empty())
      throw InputError(fmt::format("the {} prompt is empty; fill it in, or remove the pair", name));
    if (options_.bos && tokens[0] != *options_.bos) tokens.insert(tokens.begin(), *options_.bos);
    if (layout_ != nullptr) watch_markers(tokens);
    return tokens;
  }

  std::vector<Token> encode_prompt(const std::string& text) const {
    if (layout_ == nullptr) return tokenizer_ != nullptr ? tokenizer_->encode(text) : ids_in_text(text);
    if (detail::without_white_space(text).empty()) return {};  // and not just the markers
    return layout_->prompt(text, options_.tokenizer);
  }

  std::vector<Token> answers(const PairCell& cell, std::string_view name, bool follows_text) {
    const bool are_numbers = cell.kind == PairCell::Kind::numbers;
    const bool are_ids = are_numbers && !(follows_text && has_own_words());
    std::vector<Token> tokens;
    std::unordered_set<Token> seen;
    for (const std::string& item : cell.items) {
      const std::optional<Token> token = are_ids ? given_id(item) : one_token(item, cell.kind, name);
      if (!token && cell.is_list)
        throw InputError(fmt::format("the {} {} is no token; remove it from the list", name, excerpt(item)));
      if (!token) continue;
      if (are_numbers && follows_text && tokenizer_ != nullptr) watch_number(item, *token);
      if (!are_numbers && spaces_begin_words()) watch_answer_space(item, name);
      if (seen.insert(*token).second) tokens.push_back(*token);
    }
    tokens.shrink_to_fit();
    return tokens;
  }

  // Nothing if the text is empty, or only white space that the tokenizer drops.
  std::optional<Token> one_token(const std::string& text, PairCell::Kind kind, std::string_view name) {
    if (tokenizer_ == nullptr && kind == PairCell::Kind::texts && !text.empty()) {
      throw InputError(
          fmt::format("the model has no tokenizer, so it cannot read the {} {}; give a token id, "
                      "without quotes",
                      name, excerpt(text)));
    }
    if (const auto known = known_answers_.find(text); known != known_answers_.end()) return known->second;
    const std::vector<Token> tokens = encode_answer(text);
    if (tokens.empty()) return std::nullopt;
    if (tokens.size() > 1) {
      throw InputError(fmt::format("the {} {} is {} tokens, {}, and only the next token is measured; {}",
                                   name, excerpt(text), tokens.size(), pairs_.shown(tokens),
                                   one_token_remedy(text, kind, tokens[0])));
    }
    return known_answers_[text] = tokens[0];
  }

  std::vector<Token> encode_answer(const std::string& text) const {
    if (tokenizer_ == nullptr) return ids_in_text(text);
    // A token's exact spelling comes first: encoding may put a space before it, or split it at one.
    if (layout_ == nullptr || has_own_words()) {
      if (const std::optional<Token> token = tokenizer_->find(text)) return {*token};
    }
    return layout_ != nullptr ? layout_->encode_answer(text, options_.tokenizer) : tokenizer_->encode(text);
  }

  std::string one_token_remedy(const std::string& text, PairCell::Kind kind, Token first) const {
    if (spaces_begin_words() && tokenizer_->find(' ' + text))
      return fmt::format("with a space before it, {} is one token; write it so, with the quotes",
                         excerpt(' ' + text));
    if (kind == PairCell::Kind::bare && text.starts_with(" \""))
      return "remove the space between the separator and the opening quote";
    std::string remedy = "choose an answer of one token, or give its first token, " + quoted(first);
    if (kind != PairCell::Kind::bare) return remedy;
    if (detail::id_value(text) && !has_own_words())
      return fmt::format("{}. If it is a token id, write [{}]", remedy, text);
    return fmt::format("{}. Write several that each count as {}", remedy,
                       tokenizer_ != nullptr ? "['a', 'b']" : "[5, 9]");
  }

  // Beside a prompt of text, 53 could be meant as an id or as the text "53".
  void watch_number(const std::string& number, Token token) {
    if (has_own_words()) {
      if (detail::id_value(number) == token) return;
      return read_as_words_.add(pairs_, [&] {
        return fmt::format("{} is read as the word \"{}\", not as a token id, because the prompt is text",
                           number, number);
      });
    }
    const std::optional<Token> spelt = tokenizer_->find(number);
    if (!spelt) every_id_spells_a_token_ = false;
    if (!spelt || spelt == token) return;
    read_as_ids_.add(pairs_, [&] {
      return fmt::format("{} is read as a token id, that of {}; to mean the text, write \"{}\" in quotes",
                         number, quoted(token), number);
    });
  }

  // The list [3, 1, 2] may well be meant as an input, as it would be in a file of examples.
  void watch_markers(std::span<const Token> tokens) {
    const auto lacks = [&](std::optional<Token> marker) {
      return marker && std::ranges::count(tokens, *marker) == 0;
    };
    if (!lacks(layout_->bos) && !lacks(layout_->separator)) return;
    unframed_.add(pairs_, [&] {
      return fmt::format(
          "a list of numbers is read as token ids, here {}, without the markers that the model "
          "was trained with; to mean an example's input, write it as text, such as \"3 1 2\"",
          pairs_.shown(tokens));
    });
  }

  void watch_prompt_spaces(const PairCells& cells) {
    const std::string& clean = cells.clean.items[0];
    const std::string& corrupted = cells.corrupted.items[0];
    if (cells.clean.kind == PairCell::Kind::bare && clean.starts_with(' ') != corrupted.starts_with(' ')) {
      space_at_start_.add(pairs_, [] {
        return "only one of the prompts begins with a space, which changes its first token; remove the "
               "spaces after the table's separators, or put them in the header too";
      });
    }
    if (clean.ends_with(' ') || corrupted.ends_with(' ')) {
      space_at_end_.add(pairs_, [] {
        return "a prompt ends with a space, which this tokenizer takes as the start of the next word; move "
               "it to the start of the answer";
      });
    }
  }

  void watch_answer_space(const std::string& text, std::string_view name) {
    const std::string last_token = tokenizer_->decode(std::span(pairs_.rows.back().clean).last(1));
    if (!space_belongs_between(last_token, text) || !tokenizer_->find(' ' + text)) return;
    space_missing_.add(pairs_, [&] {
      return fmt::format(
          "the {} {} has no space before it, so it continues the prompt's last word; for a new "
          "word write {}, with the quotes",
          name, excerpt(text), excerpt(' ' + text));
    });
  }

  const PairFileOptions& options_;
  const Tokenizer* tokenizer_;
  const ExampleLayout* layout_;
  PromptPairs pairs_;
  std::unordered_map<std::string, Token> known_answers_;

  // Real ids seldom all look like tokens, so one that does not settles what the file means.
  bool every_id_spells_a_token_ = true;
  RowRemark read_as_ids_;
  RowRemark read_as_words_;
  RowRemark unframed_;
  RowRemark space_at_start_;
  RowRemark space_at_end_;
  RowRemark space_missing_;
  RowRemark identical_;
};

}  // namespace

PromptPairs read_pairs(const std::filesystem::path& file, const PairFileOptions& options) {
  return PairReader(options).read(file);
}

}  // namespace headlight
