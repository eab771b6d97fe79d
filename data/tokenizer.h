#pragma once

#include <headlight/autograd/shape.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace headlight {

using Token = std::int32_t;

// The half-open range [begin, end) of bytes or of positions.
struct Range {
  Index begin = 0;
  Index end = 0;
  bool operator==(const Range&) const = default;
};

struct Encoding {
  std::vector<Token> tokens;
  std::vector<Range> offsets;  // the bytes of the text that each token came from
};

namespace detail {
struct TokenizerAccess;
struct TokenizerModel;
}  // namespace detail

// Turns text into tokens and back. It never changes, is cheap to copy and may be shared by threads.
class Tokenizer {
 public:
  enum class Kind { characters, bytes, words, bpe };

  static Tokenizer characters(std::string_view text);             // those of `text`, numbered in sorted order
  static Tokenizer bytes();                                       // token i is byte i
  static Tokenizer words(const std::vector<std::string>& words);  // numbered as listed; split at white space

  // From a tokenizer.json, or a folder with one or with vocab.json and merges.txt. In a folder, the added
  // tokens and settings of tokenizer_config.json and its like count too.
  static Tokenizer load(const std::filesystem::path& path);

  // Every kind is stored as the text of a Hugging Face tokenizer.json. `source` is named in errors.
  static Tokenizer from_json(std::string_view json, const std::string& source = "the tokenizer");
  std::string to_json() const;

  Kind kind() const;
  Index size() const;
  std::optional<Token> find(std::string_view bytes) const;  // the token that spells exactly these bytes
  std::optional<Token> end_of_text() const;                 // <|endoftext|> or its like
  bool is_special(Token token) const;                       // a marker such as that one, not ordinary text

  // Adds no BOS. Text that the vocabulary cannot spell is an InputError that names the character or word;
  // only BPE leaves out a byte that it lacks, as the `tokenizers` package does.
  std::vector<Token> encode(std::string_view text) const;
  Encoding encode_with_offsets(std::string_view text) const;

  // Always valid UTF-8. A token outside the vocabulary, as in a model's padding rows, reads "<123>".
  std::string decode(std::span<const Token> tokens) const;
  std::string display(Token token) const;  // one token as a label: its bytes through printable()

 private:
  friend class StreamDecoder;
  friend struct detail::TokenizerAccess;
  explicit Tokenizer(detail::TokenizerModel model);

  std::shared_ptr<const detail::TokenizerModel> model_;
};

// Decodes a token at a time, holding back a character until all its bytes have come. Each piece is valid
// UTF-8, and together they equal decode(). Push the prompt first, so that words get their spaces.
class StreamDecoder {
 public:
  explicit StreamDecoder(Tokenizer tokenizer) : tokenizer_(std::move(tokenizer)) {}

  std::string push(Token token);
  std::string finish();

 private:
  Tokenizer tokenizer_;
  std::string pending_;
  bool started_ = false;
};

}  // namespace headlight
