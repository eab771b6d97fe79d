#include <headlight/data/tokenizer.h>

#include <headlight/autograd/error.h>
#include <headlight/autograd/host.h>
#include <headlight/data/detail/io.h>
#include <headlight/data/detail/tokenizer_folder.h>
#include <headlight/data/detail/utf8.h>
#include <headlight/data/files.h>
#include <headlight/data/text.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight {
namespace fs = std::filesystem;
using detail::Character;
using detail::first_character;
using detail::no_token;
using detail::TokenizerModel;
using Kind = Tokenizer::Kind;

namespace {

void require_utf8(std::string_view text) {
  if (const std::size_t at = detail::valid_utf8_prefix(text); at < text.size()) {
    throw InputError(
        fmt::format("the text is not valid UTF-8 at byte {}: {}", at, excerpt(text.substr(at), 20)));
  }
}

// The bytes at the start of `text` that are all white space, or all not.
std::size_t run_length(std::string_view text, bool of_space) {
  std::size_t length = 0;
  while (length < text.size()) {
    const Character character = first_character(text.substr(length));
    if (detail::is_white_space(character.code) != of_space) break;
    length += character.size;
  }
  return length;
}

[[noreturn]] void throw_unknown(const TokenizerModel& model, std::string_view text, std::size_t at,
                                std::string_view unit) {
  const auto line = 1 + std::count(text.begin(), text.begin() + at, '\n');
  const std::string place = line > 1 ? fmt::format(" on line {}", line) : "";
  std::string known;
  for (const std::string& spelling : model.spellings)
    known += model.kind == Kind::words ? spelling + " " : spelling;
  if (model.kind == Kind::words) {
    throw InputError(fmt::format("the word {}{} is not in the vocabulary, which is {}", excerpt(unit), place,
                                 excerpt(known, 500)));
  }
  throw InputError(fmt::format("the character {} (U+{:04X}){} is not in the vocabulary, which is {}",
                               excerpt(unit), static_cast<std::uint32_t>(first_character(unit).code), place,
                               excerpt(known, 120)));
}

Encoding encode_text(const TokenizerModel& model, std::string_view text, bool with_offsets) {
  if (model.kind != Kind::bytes) require_utf8(text);
  if (model.kind == Kind::bpe) return detail::encode_bpe(model, text, with_offsets);

  Encoding encoding;
  if (model.kind != Kind::words) encoding.tokens.reserve(text.size());
  Work work("tokenizing", std::ssize(text));
  for (std::size_t at = 0; at < text.size();) {
    if (model.kind == Kind::words) at += run_length(text.substr(at), true);
    const std::string_view rest = text.substr(at);
    if (rest.empty()) break;
    const std::string_view unit = rest.substr(0, model.kind == Kind::bytes   ? 1
                                                 : model.kind == Kind::words ? run_length(rest, false)
                                                                             : first_character(rest).size);
    Token token = unit.size() == 1 ? model.byte_tokens[static_cast<unsigned char>(unit[0])]
                                   : model.find(std::string(unit));
    if (token == no_token) token = model.unknown;
    if (token == no_token) throw_unknown(model, text, at, unit);
    encoding.tokens.push_back(token);
    if (with_offsets)
      encoding.offsets.push_back({static_cast<Index>(at), static_cast<Index>(at + unit.size())});
    at += unit.size();
    if (encoding.tokens.size() % detail::tokens_between_advances == 0)
      work.advance(static_cast<Index>(at) - work.done());
  }
  return encoding;
}

std::string spelling_of(const TokenizerModel& model, Token token) {
  const bool known = token >= 0 && token < std::ssize(model.spellings) && !model.spellings[token].empty();
  return known ? model.spellings[token] : fmt::format("<{}>", token);
}

}  // namespace

Tokenizer::Tokenizer(TokenizerModel model) : model_(std::make_shared<TokenizerModel>(std::move(model))) {}

Tokenizer Tokenizer::characters(std::string_view text) {
  require_utf8(text);
  if (text.empty()) throw InputError("a character tokenizer needs some text");
  std::vector<bool> seen(0x110000);
  while (!text.empty()) {
    const Character character = first_character(text);
    seen[character.code] = true;
    text.remove_prefix(character.size);
  }
  std::vector<std::string> characters;
  for (char32_t code = 0; code < seen.size(); ++code) {
    if (seen[code]) characters.push_back(detail::to_utf8(code));
  }
  return from_json(detail::word_list_json(characters, Kind::characters));
}

Tokenizer Tokenizer::bytes() { return from_json(detail::bytes_json()); }

Tokenizer Tokenizer::words(const std::vector<std::string>& words) {
  for (const std::string& word : words) {
    if (word.empty() || !is_utf8(word) || run_length(word, false) < word.size()) {
      throw InputError(
          fmt::format("{} cannot be a word: that must be UTF-8 text without white space", excerpt(word)));
    }
  }
  return from_json(detail::word_list_json(words, Kind::words));
}

Tokenizer Tokenizer::load(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) return detail::read_tokenizer_folder(path);
  if (path.filename() == "vocab.json" || path.filename() == "merges.txt")
    return detail::read_tokenizer_folder(path.parent_path(), {.from_pair = true});
  return Tokenizer(
      detail::parse_tokenizer(read_text_file(path, detail::tokenizer_limits.bytes), detail::shown(path)));
}

Tokenizer Tokenizer::from_json(std::string_view json, const std::string& source) {
  return Tokenizer(detail::parse_tokenizer(std::string(json), source));
}

std::string Tokenizer::to_json() const { return model_->json; }
Kind Tokenizer::kind() const { return model_->kind; }
Index Tokenizer::size() const { return std::ssize(model_->spellings); }
bool Tokenizer::is_special(Token token) const {
  return token >= 0 && token < size() && model_->special[token];
}

std::optional<Token> Tokenizer::find(std::string_view bytes) const {
  if (bytes.empty()) return std::nullopt;
  for (const detail::AddedToken& added : model_->added[static_cast<unsigned char>(bytes[0])]) {
    if (added.text == bytes) return added.token;
  }
  const Token token = model_->find(std::string(bytes));
  return token == no_token ? std::nullopt : std::optional(token);
}

std::optional<Token> Tokenizer::end_of_text() const {
  for (const char* marker : {"<|endoftext|>", "<|end_of_text|>", "</s>", "<eos>"}) {
    if (const auto token = find(marker); token && is_special(*token)) return token;
  }
  return std::nullopt;
}

std::vector<Token> Tokenizer::encode(std::string_view text) const {
  return encode_text(*model_, text, false).tokens;
}
Encoding Tokenizer::encode_with_offsets(std::string_view text) const {
  return encode_text(*model_, text, true);
}

std::string Tokenizer::decode(std::span<const Token> tokens) const {
  StreamDecoder decoder(*this);
  std::string text;
  for (const Token token : tokens) text += decoder.push(token);
  return text + decoder.finish();
}

std::string Tokenizer::display(Token token) const { return printable(spelling_of(*model_, token)); }

std::string StreamDecoder::push(Token token) {
  if (started_ && tokenizer_.kind() == Kind::words) pending_ += ' ';
  started_ = true;
  pending_ += spelling_of(*tokenizer_.model_, token);
  std::size_t ready = 0;
  while (ready < pending_.size()) {
    const Character character = first_character(std::string_view(pending_).substr(ready));
    if (character.status == Character::Status::unfinished) break;
    ready += character.size;
  }
  std::string text = to_valid_utf8(std::string_view(pending_).substr(0, ready));
  pending_.erase(0, ready);
  return text;
}

std::string StreamDecoder::finish() {
  std::string text = to_valid_utf8(pending_);
  pending_.clear();
  return text;
}

}  // namespace headlight
