// A tokenizer's tables, and the steps that use them.
#pragma once

#include <headlight/data/detail/json.h>
#include <headlight/data/detail/pattern.h>
#include <headlight/data/tokenizer.h>

#include <array>
#include <unordered_map>

namespace headlight::detail {

constexpr Token no_token = -1;
constexpr Index max_vocabulary = 1 << 20;
constexpr std::size_t tokens_between_advances = 1 << 16;  // of the Work that encodes a text
constexpr JsonLimits tokenizer_limits{.bytes = std::size_t{64} << 20, .values = 2'000'000};

// Matched in the text before anything else, wherever it stands.
struct AddedToken {
  std::string text;
  Token token = no_token;
  bool normalized = false;   // matched after the normalizer rather than before
  bool strips_left = false;  // takes the white space beside it
  bool strips_right = false;
  bool single_word = false;  // not matched beside a letter, a digit or an underscore
  bool is_split = false;     // never matched: its text is encoded as any other
};

// Our own key in an entry of "added_tokens", since tokenizer.json has none for transformers'
// split_special_tokens. The `tokenizers` package ignores it.
constexpr const char* split_token_key = "split_special_tokens";

// Cuts text into the pieces that merges stay within.
struct Splitter {
  std::optional<Pattern> pattern;
  bool keeps_gaps = true;   // what lies between the matches is a piece too
  bool adds_space = false;  // before a piece that has none; only the last splitter may
  bool is_gpt2 = false;     // GPT-2's pattern, which only the last splitter has
};

struct Merge {
  std::int32_t rank;
  Token result;
};

enum class NormalForm { nfc, nfd, nfkc, nfkd };

struct TokenizerModel {
  Tokenizer::Kind kind = Tokenizer::Kind::bpe;
  std::string json;
  std::vector<std::string> spellings;  // the bytes of each token
  std::vector<bool> special;
  std::unordered_map<std::string, Token> tokens;   // by spelling, without the added ones
  std::array<Token, 256> byte_tokens{};            // those whose spelling is one byte
  std::array<std::vector<AddedToken>, 256> added;  // by first byte, longest first

  std::vector<NormalForm> normal_forms;
  std::vector<Splitter> splitters;
  std::unordered_map<std::uint64_t, Merge> merges;  // by pair_key()
  bool prefers_whole_pieces = false;                // a piece that is a token skips the merges
  Token unknown = no_token;
  bool fuses_unknown = false;
  bool has_perl_pattern = false;

  Token find(const std::string& spelling) const {
    const auto found = tokens.find(spelling);
    return found == tokens.end() ? no_token : found->second;
  }
};

inline std::uint64_t pair_key(Token left, Token right) {
  return static_cast<std::uint64_t>(left) << 32 | static_cast<std::uint32_t>(right);
}

struct TokenizerAccess {
  static Tokenizer make(TokenizerModel model) { return Tokenizer(std::move(model)); }
  static const TokenizerModel& model(const Tokenizer& tokenizer) { return *tokenizer.model_; }
};

// tokenizer_json.cpp
TokenizerModel parse_tokenizer(std::string text, const std::string& source,
                               Pattern::Syntax syntax = Pattern::Syntax::oniguruma);
TokenizerModel tokenizer_model(
    const nlohmann::json& root, std::string text, const std::string& source,
    Pattern::Syntax syntax = Pattern::Syntax::oniguruma);  // `root` is `text`, parsed
std::string word_list_json(const std::vector<std::string>& words, Tokenizer::Kind kind);
std::string bytes_json();
std::string vocab_and_merges_json(const std::filesystem::path& folder);  // with no added tokens

// bpe.cpp. The text is valid UTF-8.
Encoding encode_bpe(const TokenizerModel& model, std::string_view text, bool with_offsets);

}  // namespace headlight::detail
