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
constexpr JsonLimits tokenizer_limits{.bytes = std::size_t{64} << 20, .values = 2'000'000};

// Matched in the text before anything else, wherever it stands.
struct AddedToken {
  std::string text;
  Token token = no_token;
  bool normalized = false;   // matched after the normalizer rather than before
  bool strips_left = false;  // takes the white space beside it
  bool strips_right = false;
};

// Cuts text into the pieces that merges stay within.
struct Splitter {
  std::optional<Pattern> pattern;
  bool keeps_gaps = true;   // what lies between the matches is a piece too
  bool adds_space = false;  // before a piece that has none; only the last splitter may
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

  Token find(const std::string& spelling) const {
    const auto found = tokens.find(spelling);
    return found == tokens.end() ? no_token : found->second;
  }
};

inline std::uint64_t pair_key(Token left, Token right) {
  return static_cast<std::uint64_t>(left) << 32 | static_cast<std::uint32_t>(right);
}

// tokenizer_json.cpp
TokenizerModel parse_tokenizer(std::string json, const std::string& source);
std::string word_list_json(const std::vector<std::string>& words, Tokenizer::Kind kind);
std::string bytes_json();
std::string vocab_and_merges_json(const std::filesystem::path& folder);

// bpe.cpp. The text is valid UTF-8.
Encoding encode_bpe(const TokenizerModel& model, std::string_view text, bool with_offsets);

}  // namespace headlight::detail
