// Hugging Face's tokenizer.json, read and written.
#include <headlight/autograd/error.h>
#include <headlight/data/detail/io.h>
#include <headlight/data/detail/tokenizer_model.h>
#include <headlight/data/detail/utf8.h>
#include <headlight/data/files.h>
#include <headlight/data/text.h>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace headlight::detail {
namespace {

using nlohmann::json;
using Kind = Tokenizer::Kind;

constexpr std::size_t max_steps = 16;  // of normalizers, and of pre-tokenizers
constexpr std::size_t max_added_tokens = 1 << 16;
constexpr const char* gpt2_pattern =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

// Byte-level vocabularies spell each byte as a visible character: itself, or else the next from U+0100 on.
struct ByteAlphabet {
  std::array<char32_t, 256> characters{};
  std::array<int, 0x144> bytes{};  // -1 for a character that stands for none

  constexpr ByteAlphabet() {
    bytes.fill(-1);
    char32_t spare = 0x100;
    for (int byte = 0; byte < 256; ++byte) {
      const bool visible = (byte > ' ' && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
      characters[byte] = visible ? byte : spare++;
      bytes[characters[byte]] = byte;
    }
  }

  std::optional<std::string> decode(std::string_view text) const {
    std::string result;
    while (!text.empty()) {
      const Character character = first_character(text);
      if (character.code >= bytes.size() || bytes[character.code] < 0) return std::nullopt;
      result += static_cast<char>(bytes[character.code]);
      text.remove_prefix(character.size);
    }
    return result;
  }
};
constexpr ByteAlphabet alphabet;

json word_splitter(Kind kind) {
  if (kind == Kind::words) return {{"type", "WhitespaceSplit"}};
  return {
      {"type", "Split"}, {"pattern", {{"Regex", R"([\s\S])"}}}, {"behavior", "Isolated"}, {"invert", false}};
}

json byte_level(bool splits, bool adds_space) {
  return {
      {"type", "ByteLevel"}, {"add_prefix_space", adds_space}, {"trim_offsets", true}, {"use_regex", splits}};
}

std::string document(json model, json pre_tokenizer, json decoder) {
  json root = {{"version", "1.0"}, {"normalizer", nullptr}, {"post_processor", nullptr}};
  root["model"] = std::move(model);
  root["pre_tokenizer"] = std::move(pre_tokenizer);
  root["decoder"] = std::move(decoder);
  root["added_tokens"] = json::array();
  return root.dump();
}

class Parser {
 public:
  Parser(TokenizerModel& model, const std::string& source, Pattern::Syntax syntax)
      : model_(model), source_(source), syntax_(syntax) {}

  void parse(const json& root) {
    const json& settings = json_member(root, "model");
    if (!settings.is_object()) fail("it has no \"model\", so it is not a tokenizer.json");
    const json& splitting = json_member(root, "pre_tokenizer");
    const json& type = json_member(settings, "type");
    if (type == "WordLevel") {
      model_.kind = splitting == word_splitter(Kind::words) ? Kind::words : Kind::characters;
      if (splitting != word_splitter(model_.kind))
        unsupported("WordLevel with the pre_tokenizer", json_member(splitting, "type"));
      for (const char* key : {"normalizer", "added_tokens"}) {
        if (!json_member(root, key).empty()) unsupported("WordLevel with the setting", key);
      }
    } else if (type == "BPE" || (type.is_null() && settings.contains("merges"))) {
      read_bpe_settings(settings);
      read_normalizer(json_member(root, "normalizer"));
      read_splitter(splitting);
      if (!byte_level_) unsupported("BPE without the pre_tokenizer", "ByteLevel");
    } else {
      unsupported("the model type", type);
    }
    const json& vocabulary = json_member(settings, "vocab");
    read_vocabulary(vocabulary);
    if (const json& unknown = json_member(settings, "unk_token"); unknown.is_string()) {
      model_.unknown = vocabulary.value(unknown.get<std::string>(), no_token);
    }
    if (model_.kind != Kind::bpe) return;
    read_merges(json_member(settings, "merges"));
    read_added_tokens(json_member(root, "added_tokens"));
    if (is_plain_bytes() && json_member(root, "added_tokens").empty()) model_.kind = Kind::bytes;
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", source_, cause));
  }

  [[noreturn]] void unsupported(std::string_view what, const json& value) const {
    fail(fmt::format("{} {} is not supported; Headlight reads byte-level BPE tokenizers, such as GPT-2's",
                     what, excerpt(value.is_string() ? value.get<std::string>() : value.dump())));
  }

  bool flag(const json& object, const char* key, bool fallback = false) const {
    const json& value = json_member(object, key);
    if (!value.is_null() && !value.is_boolean()) fail(fmt::format("\"{}\" must be true or false", key));
    return value.is_null() ? fallback : value.get<bool>();
  }

  const json& list(const json& value, std::string_view name, std::size_t limit) const {
    if (!value.is_null() && !value.is_array()) fail(fmt::format("\"{}\" must be a list", name));
    if (value.size() > limit) fail(fmt::format("\"{}\" has more entries than the limit of {}", name, limit));
    return value;
  }

  // Makes room for the token that `id` names.
  Token claim(const json& id, std::string_view text) {
    if (!id.is_number_unsigned() || id.get<std::uint64_t>() >= max_vocabulary) {
      fail(fmt::format("the id of {} must be a whole number below the limit of {}", excerpt(text),
                       max_vocabulary));
    }
    if (text.empty()) fail("a token is empty");
    const auto token = id.get<Token>();
    if (token >= std::ssize(model_.spellings)) {
      model_.spellings.resize(token + 1);
      model_.special.resize(token + 1);
    }
    return token;
  }

  void read_bpe_settings(const json& settings) {
    for (const char* key : {"dropout", "continuing_subword_prefix", "end_of_word_suffix", "byte_fallback"}) {
      const json& value = json_member(settings, key);
      if (!value.is_null() && value != json("") && value != false && value != 0)
        unsupported("the setting", key);
    }
    model_.prefers_whole_pieces = flag(settings, "ignore_merges");
    model_.fuses_unknown = flag(settings, "fuse_unk");
  }

  void read_normalizer(const json& step) {
    if (step.is_null()) return;
    const json& type = json_member(step, "type");
    if (type == "Sequence") {
      for (const json& inner : list(json_member(step, "normalizers"), "normalizers", max_steps))
        read_normalizer(inner);
      return;
    }
    if (type != "NFC" && type != "NFD" && type != "NFKC" && type != "NFKD")
      unsupported("the normalizer", type);
    if (model_.normal_forms.size() == max_steps) fail(fmt::format("the limit is {} normalizers", max_steps));
    model_.normal_forms.push_back(type == "NFC"    ? NormalForm::nfc
                                  : type == "NFD"  ? NormalForm::nfd
                                  : type == "NFKC" ? NormalForm::nfkc
                                                   : NormalForm::nfkd);
  }

  void read_splitter(const json& step) {
    if (step.is_null()) return;
    const json& type = json_member(step, "type");
    if (type == "Sequence") {
      for (const json& inner : list(json_member(step, "pretokenizers"), "pretokenizers", max_steps))
        read_splitter(inner);
      return;
    }
    if (byte_level_) unsupported("after ByteLevel, the pre_tokenizer", type);
    if (model_.splitters.size() == max_steps) fail(fmt::format("the limit is {} pre-tokenizers", max_steps));
    Splitter& splitter = model_.splitters.emplace_back();
    if (type == "ByteLevel") {
      byte_level_ = true;
      splitter.adds_space = flag(step, "add_prefix_space", true);
      splitter.is_gpt2 = flag(step, "use_regex", true);
      if (splitter.is_gpt2) splitter.pattern.emplace(gpt2_pattern, Pattern::Syntax::oniguruma, source_);
    } else if (type == "Digits") {
      splitter.pattern.emplace(flag(step, "individual_digits") ? R"(\p{N})" : R"(\p{N}+)",
                               Pattern::Syntax::oniguruma, source_);
    } else if (type == "Split") {
      const json& behavior = json_member(step, "behavior");
      splitter.keeps_gaps = behavior == "Isolated";
      if (!splitter.keeps_gaps && !(behavior == "Removed" && flag(step, "invert")))
        unsupported("the Split behavior", behavior);
      const bool literal = json_member(step, "pattern").contains("String");
      const json& expression = json_member(json_member(step, "pattern"), literal ? "String" : "Regex");
      if (!expression.is_string()) fail("a Split has no pattern");
      splitter.pattern.emplace(expression.get<std::string>(), literal ? Pattern::Syntax::literal : syntax_,
                               source_);
      model_.has_perl_pattern |= !literal && syntax_ == Pattern::Syntax::perl;
    } else {
      unsupported("the pre_tokenizer", type);
    }
  }

  void read_vocabulary(const json& vocabulary) {
    if (!vocabulary.is_object() || vocabulary.empty())
      fail("\"vocab\" must map at least one token to its id");
    model_.byte_tokens.fill(no_token);
    model_.tokens.reserve(vocabulary.size());
    for (const auto& [text, id] : vocabulary.get_ref<const json::object_t&>()) {
      const Token token = claim(id, text);
      if (!model_.spellings[token].empty()) fail(fmt::format("two tokens have the id {}", token));
      // An entry outside the byte alphabet can never be merged into; it only decodes, as itself.
      const std::optional<std::string> bytes = model_.kind == Kind::bpe ? alphabet.decode(text) : text;
      model_.spellings[token] = bytes.value_or(text);
      if (!bytes) continue;
      model_.tokens.emplace(*bytes, token);
      if (bytes->size() == 1) model_.byte_tokens[static_cast<unsigned char>(bytes->front())] = token;
    }
  }

  void read_merges(const json& merges) {
    model_.merges.reserve(merges.size());
    std::int32_t rank = 0;
    for (const json& merge : list(merges, "merges", tokenizer_limits.values)) {
      std::optional<std::string> left;
      std::optional<std::string> right;
      if (merge.is_string()) {
        const std::string_view text = merge.get_ref<const std::string&>();
        const std::size_t space = text.find(' ');
        left = alphabet.decode(text.substr(0, space));
        if (space != std::string_view::npos) right = alphabet.decode(text.substr(space + 1));
      } else if (merge.is_array() && merge.size() == 2 && merge[0].is_string() && merge[1].is_string()) {
        left = alphabet.decode(merge[0].get_ref<const std::string&>());
        right = alphabet.decode(merge[1].get_ref<const std::string&>());
      }
      const Token first = left ? model_.find(*left) : no_token;
      const Token second = right ? model_.find(*right) : no_token;
      const Token result = left && right ? model_.find(*left + *right) : no_token;
      if (first == no_token || second == no_token || result == no_token) {
        fail(fmt::format("merge {}, {}, is not two tokens of the vocabulary that make a third", rank + 1,
                         excerpt(merge.is_string() ? merge.get<std::string>() : merge.dump())));
      }
      model_.merges[pair_key(first, second)] = {rank++, result};
    }
  }

  void read_added_tokens(const json& entries) {
    for (const json& entry : list(entries, "added_tokens", max_added_tokens)) {
      if (!json_member(entry, "content").is_string()) fail("an added token has no \"content\"");
      const auto text = json_member(entry, "content").get<std::string>();
      const Token token = claim(json_member(entry, "id"), text);
      model_.spellings[token] = text;
      model_.special[token] = flag(entry, "special");
      model_.added[static_cast<unsigned char>(text[0])].push_back(
          {text, token, flag(entry, "normalized", !flag(entry, "special")), flag(entry, "lstrip"),
           flag(entry, "rstrip"), flag(entry, "single_word"), flag(entry, split_token_key)});
    }
    for (std::vector<AddedToken>& group : model_.added) {
      std::stable_sort(group.begin(), group.end(), [](const AddedToken& a, const AddedToken& b) {
        return a.text.size() > b.text.size();
      });
    }
  }

  bool is_plain_bytes() const {
    for (Token byte = 0; byte < 256; ++byte) {
      if (model_.byte_tokens[byte] != byte) return false;
    }
    return model_.spellings.size() == 256 && model_.normal_forms.empty() && model_.splitters.size() == 1 &&
           !model_.splitters[0].adds_space;
  }

  TokenizerModel& model_;
  const std::string& source_;
  Pattern::Syntax syntax_;
  bool byte_level_ = false;
};

}  // namespace

TokenizerModel parse_tokenizer(std::string text, const std::string& source, Pattern::Syntax syntax) {
  const json root = parse_json(text, source, tokenizer_limits);
  return tokenizer_model(root, std::move(text), source, syntax);
}

TokenizerModel tokenizer_model(const json& root, std::string text, const std::string& source,
                               Pattern::Syntax syntax) {
  TokenizerModel model;
  Parser(model, source, syntax).parse(root);
  model.json = std::move(text);
  return model;
}

std::string word_list_json(const std::vector<std::string>& words, Kind kind) {
  json vocabulary = json::object();
  for (const std::string& word : words) {
    if (!vocabulary.emplace(word, vocabulary.size()).second) {
      throw InputError(fmt::format("the word {} is listed twice", excerpt(word)));
    }
  }
  return document({{"type", "WordLevel"}, {"vocab", std::move(vocabulary)}, {"unk_token", "<unk>"}},
                  word_splitter(kind), kind == Kind::words ? json() : json{{"type", "Fuse"}});
}

std::string bytes_json() {
  json vocabulary;
  for (int byte = 0; byte < 256; ++byte) vocabulary[to_utf8(alphabet.characters[byte])] = byte;
  return document({{"type", "BPE"}, {"vocab", std::move(vocabulary)}, {"merges", json::array()}},
                  byte_level(false, false), byte_level(false, false));
}

std::string vocab_and_merges_json(const std::filesystem::path& folder) {
  json vocabulary = read_json_file(folder / "vocab.json", tokenizer_limits);
  const std::string lines = read_text_file(folder / "merges.txt", tokenizer_limits.bytes);
  json merges = json::array();
  for (std::string_view rest = lines; !rest.empty();) {
    const std::string_view line = take_line(rest);
    if (line.empty() || (merges.empty() && line.starts_with("#version"))) continue;
    if (merges.size() == max_vocabulary) {
      throw InputError(fmt::format("{} has more merges than the limit of {}", shown(folder / "merges.txt"),
                                   max_vocabulary));
    }
    merges.push_back(line);
  }

  json model = {{"type", "BPE"}};
  model["vocab"] = std::move(vocabulary);
  model["merges"] = std::move(merges);
  return document(std::move(model), byte_level(true, false), byte_level(true, false));
}

}  // namespace headlight::detail
