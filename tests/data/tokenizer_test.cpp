#include "helpers.h"

#include <headlight/autograd/random.h>
#include <headlight/data/syntax.h>
#include <headlight/data/text.h>

#include <nlohmann/json.hpp>

#include <future>

using namespace headlight;
using namespace headlight::testing;
using nlohmann::json;
using Tokens = std::vector<Token>;

namespace {

// Token i is byte i, and the merges give the tokens from 256 on. Ġ is a space, and Ã © the bytes of é.
enum : Token { bc = 256, ab, aa, space_a, space_ab, e_acute, one_two, marker };

json small_bpe() {
  json root = json::parse(Tokenizer::bytes().to_json());
  root["pre_tokenizer"]["use_regex"] = true;
  root["model"]["merges"] = {"b c", "a b", "a a", "Ġ a", "Ġ ab", "Ã ©", "1 2"};
  Token next = 256;
  for (const char* result : {"bc", "ab", "aa", "Ġa", "Ġab", "Ã©", "12", "<|endoftext|>"})
    root["model"]["vocab"][result] = next++;
  root["added_tokens"] = json::parse(R"([{"id": 263, "content": "<|endoftext|>", "special": true}])");
  return root;
}

// small_bpe() with a JSON merge patch applied.
Tokenizer bpe(const char* patch = "{}") {
  json root = small_bpe();
  root.merge_patch(json::parse(patch));
  return Tokenizer::from_json(root.dump(), "t.json");
}

// Every run of two to four digits is a token, so the tokens spell out the pieces that the pattern cuts.
Tokenizer split_by(const std::string& pattern, const char* kind = "Regex") {
  json root = small_bpe();
  root["model"]["ignore_merges"] = true;
  Token next = marker + 1;
  for (const char* piece : {"123", "1234", "23", "234", "34"}) root["model"]["vocab"][piece] = next++;
  root["pre_tokenizer"] = json::parse(R"({"type": "Sequence", "pretokenizers": [
      {"type": "Split", "behavior": "Isolated"},
      {"type": "ByteLevel", "add_prefix_space": false, "use_regex": false}]})");
  root["pre_tokenizer"]["pretokenizers"][0]["pattern"][kind] = pattern;
  return Tokenizer::from_json(root.dump(), "t.json");
}

std::string pieces_of(const Tokenizer& tokenizer, const std::string& text) {
  std::string pieces;
  for (const Token token : tokenizer.encode(text)) pieces += tokenizer.decode({&token, 1}) + "|";
  return pieces;
}

// small_bpe() in a folder with other files, given as names and texts.
Tokenizer bpe_beside(const std::vector<std::pair<const char*, const char*>>& files) {
  const ScratchFolder folder;
  put(folder / "tokenizer.json", small_bpe().dump());
  for (const auto& [name, text] : files) put(folder / name, text);
  return Tokenizer::from_json(Tokenizer::load(folder.path()).to_json());  // as a model file keeps it
}

Tokenizer bpe_with_config(const char* config) { return bpe_beside({{"tokenizer_config.json", config}}); }

}  // namespace

TEST_CASE("characters are numbered in sorted order") {
  const Tokenizer tokenizer = Tokenizer::characters("b猫a\né😀a");
  CHECK(tokenizer.size() == 6);
  CHECK(tokenizer.encode("\nabé猫😀") == Tokens{0, 1, 2, 3, 4, 5});
  CHECK(tokenizer.encode_with_offsets("é猫a").offsets == std::vector<Range>{{0, 2}, {2, 5}, {5, 6}});
  CHECK(tokenizer.display(0) == "\\n");
  CHECK(tokenizer.decode(Tokens{4, 6}) == "猫<6>");
  CHECK_REFUSED(tokenizer.encode("a\nñ"), "\"ñ\" (U+00F1) on line 2 is not in the vocabulary");
  CHECK_REFUSED(tokenizer.encode("a\xFF"), "not valid UTF-8");
}

TEST_CASE("words are split at any white space") {
  const Tokenizer tokenizer = Tokenizer::words({"the", "cat", "."});
  CHECK(tokenizer.encode(" the\tcat\u00A0.\n") == Tokens{0, 1, 2});
  CHECK(tokenizer.decode(Tokens{0, 1, 2}) == "the cat .");
  CHECK_REFUSED(tokenizer.encode("the dog"), "\"dog\" is not in the vocabulary, which is \"the cat .");
  CHECK_REFUSED(Tokenizer::words({"a", "a"}), "twice");
  CHECK_REFUSED(Tokenizer::words({"a b"}), "white space");
}

TEST_CASE("every kind survives its JSON") {
  const std::string text = "ab \"é\" 12";
  using Kind = Tokenizer::Kind;
  const std::pair<Tokenizer, Kind> cases[] = {{Tokenizer::characters(text), Kind::characters},
                                              {Tokenizer::bytes(), Kind::bytes},
                                              {Tokenizer::words({"12", "ab", "\"é\""}), Kind::words},
                                              {bpe(), Kind::bpe}};
  for (const auto& item : cases) {
    const Tokenizer copy = Tokenizer::from_json(item.first.to_json());
    CHECK(copy.kind() == item.second);
    CHECK(copy.encode(text) == item.first.encode(text));
    CHECK(copy.decode(copy.encode(text)) == text);
  }
}

TEST_CASE("BPE merges by rank, leftmost first, within a piece") {
  const Tokenizer tokenizer = bpe();
  CHECK(tokenizer.encode("abc") == Tokens{'a', bc});
  CHECK(tokenizer.encode("aaa") == Tokens{aa, 'a'});
  CHECK(tokenizer.encode("ab  ab") == Tokens{ab, ' ', space_ab});
  CHECK(tokenizer.encode("12<|endoftext|>é") == Tokens{one_two, marker, e_acute});
  CHECK(tokenizer.encode(std::string(20'000, 'a')) == Tokens(10'000, aa));
  CHECK(tokenizer.end_of_text() == marker);
  CHECK(tokenizer.is_special(marker));
  CHECK(!tokenizer.is_special(ab));
  CHECK(tokenizer.find(" ab") == space_ab);
}

TEST_CASE("BPE honours the settings of tokenizer.json") {
  CHECK(bpe(R"({"model": {"merges": [["a", "b"], ["b", "c"]]}})").encode("abc") == Tokens{ab, 'c'});
  CHECK(bpe(R"({"model": {"merges": [], "ignore_merges": true}})").encode("ab abc") ==
        Tokens{ab, ' ', 'a', 'b', 'c'});
  CHECK(bpe(R"({"model": {"vocab": {"x": null}}})").encode("axb") == Tokens{ab});
  CHECK(bpe(R"({"model": {"vocab": {"x": null}, "unk_token": "?", "fuse_unk": true}})").encode("axxb") ==
        Tokens{'a', '?', 'b'});
  CHECK(
      bpe(R"({"pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "Digits", "individual_digits": true},
               {"type": "ByteLevel", "add_prefix_space": false}]}})")
          .encode("ab12") == Tokens{ab, '1', '2'});
  CHECK(bpe(R"({"pre_tokenizer": {"type": "Sequence", "pretokenizers": [
               {"type": "Split", "pattern": {"Regex": "c"}, "behavior": "Isolated"},
               {"type": "ByteLevel", "add_prefix_space": false}]}})")
            .encode("abc") == Tokens{ab, 'c'});
  CHECK(
      bpe(R"({"added_tokens": [{"id": 264, "content": "<m"}, {"id": 265, "content": "<m>", "lstrip": true, "rstrip": true}]})")
          .encode("a <m> b<m") == Tokens{'a', 265, 'b', 264});

  const Encoding spaced = bpe(R"({"pre_tokenizer": {"add_prefix_space": true}})").encode_with_offsets("ab a");
  CHECK(spaced.tokens == Tokens{space_ab, space_a});
  CHECK(spaced.offsets == std::vector<Range>{{0, 2}, {2, 4}});
  const Encoding composed = bpe(R"({"normalizer": {"type": "NFC"}})").encode_with_offsets("e\u0301 ab");
  CHECK(composed.tokens == Tokens{e_acute, space_ab});
  CHECK(composed.offsets == std::vector<Range>{{0, 3}, {3, 6}});
}

TEST_CASE("a split pattern means what it does to the tokenizers package") {
  CHECK(pieces_of(split_by(R"(\p{N}{1,3})"), "1234") == "123|4|");
  CHECK(pieces_of(split_by(R"(\p{N}{1,3}+)"), "1234") ==
        "1234|");                                              // a repeated interval, not a possessive one
  CHECK(pieces_of(split_by(R"(\h{2})"), "1234") == "12|34|");  // a hexadecimal digit
  CHECK(pieces_of(split_by(R"([\d&&[^1]]+)"), "1234") == "1|234|");
  CHECK(pieces_of(split_by(R"(^\d)"), "123\n123") == "1|2|3|\n|1|23|");
  CHECK(pieces_of(split_by("(?=3)"), "1234") == "12|34|");  // an empty match cuts too
  CHECK(pieces_of(split_by("[[:punct:]].."), "<123") == "<|12|3|");
  CHECK(pieces_of(split_by("x*"), "12é") == "1|2|é|");
  CHECK(pieces_of(split_by("2", "String"), "1234") == "1|2|34|");
  CHECK(pieces_of(split_by(".", "String"), "1234") == "1234|");
  CHECK_REFUSED(split_by("(a"), "t.json: the pattern \"(a\" is not supported");
  CHECK_REFUSED(split_by(R"(\p{Nonsense})"), "Nonsense");
  CHECK_REFUSED(split_by(std::string(70'000, 'a')), "limit");
}

TEST_CASE("a runaway pattern is refused, and a long run of text is not") {
  CHECK_REFUSED(split_by("(a|aa)+$").encode(std::string(80, 'a') + "!"), "backtracks too much");
  std::string many_short_runs;
  for (int i = 0; i < 20; ++i) many_short_runs += std::string(22, 'a') + "!";
  CHECK_REFUSED(split_by("(a|aa)+$|!").encode(many_short_runs), "backtracks too much");
  CHECK(split_by(R"(\s+$)").encode(std::string(1000, '\t') + "x").size() == 1001);
  CHECK(split_by(R"(\s*[\r\n]+|\s+(?!\S))").encode(std::string(100'000, '\t')).size() == 100'000);
}

TEST_CASE("threads make and share tokenizers") {
  const Tokenizer shared = bpe();
  std::vector<std::future<bool>> agree(4);
  for (auto& result : agree) {
    result = std::async(std::launch::async, [&] {
      const Tokens expected{ab, ' ', space_ab, e_acute};
      return shared.encode("ab  abé") == expected && bpe().encode("ab  abé") == expected;
    });
  }
  for (auto& result : agree) CHECK(result.get());
}

TEST_CASE("add_prefix_space counts where the tokenizer's class reads it") {
  CHECK(
      bpe_with_config(R"({"tokenizer_class": "GPT2TokenizerFast", "add_prefix_space": true})").encode("ab") ==
      Tokens{space_ab});
  CHECK(bpe_with_config(R"({"tokenizer_class": "PreTrainedTokenizerFast", "add_prefix_space": true})")
            .encode("ab") == Tokens{ab});
  CHECK(bpe_beside({{"config.json", R"({"model_type": "gpt2"})"},
                    {"tokenizer_config.json", R"({"add_prefix_space": true})"}})
            .encode("ab") == Tokens{space_ab});
  CHECK(bpe_with_config(R"({"tokenizer_class": "GPT2Tokenizer"})").to_json() == small_bpe().dump());
}

TEST_CASE("the files beside tokenizer.json add tokens") {
  const Tokenizer listed = bpe_with_config(R"({"pad_token": "<p>", "additional_special_tokens": ["<x>", "bc"],
      "added_tokens_decoder": {"1000": {"content": "<n>", "lstrip": true}, "264": {"content": "<m>"}}})");
  CHECK(listed.encode("<m> <n><p><x>") == Tokens{264, 265, 266, 267});
  CHECK_FALSE(listed.is_special(264));
  CHECK(listed.is_special(266));
  CHECK(listed.is_special(bc));

  const Tokenizer older =
      bpe_beside({{"added_tokens.json", R"({"<a>": 265, "<b>": 264})"},
                  {"special_tokens_map.json",
                   R"({"eos_token": "<a>", "pad_token": {"content": "<p>", "rstrip": true}})"}});
  CHECK(older.encode("<a><b><p> a") == Tokens{265, 264, 266, 'a'});
  CHECK(older.is_special(265));
  CHECK(bpe_beside({{"tokenizer_config.json", R"({"added_tokens_decoder": {}})"},
                    {"added_tokens.json", R"({"<a>": 264})"}})
            .size() == 264);

  const Tokenizer word =
      bpe_with_config(R"({"added_tokens_decoder": {"264": {"content": "xy", "single_word": true}}})");
  CHECK(word.encode("xy,éxy xy_ xy") == Tokens{264, ',', e_acute, 'x', 'y', ' ', 'x', 'y', '_', ' ', 264});
  CHECK(bpe_with_config(R"({"split_special_tokens": true})").encode("<|endoftext|>").size() == 13);
  json broken = small_bpe();
  broken["added_tokens"] = json::array({"<m>"});
  CHECK_REFUSED(
      bpe_beside({{"tokenizer.json", broken.dump().c_str()},
                  {"tokenizer_config.json", R"({"added_tokens_decoder": {"9": {"content": "<m>"}}})"}}),
      "an added token has no");
  CHECK_REFUSED(bpe_with_config("[]"), "tokenizer_config.json: expected a JSON object");
  CHECK_REFUSED(bpe_beside({{"added_tokens.json", R"({"<a>": "1"})"}}),
                "added_tokens.json: the id of \"<a>\"");
}

TEST_CASE("offsets stay in order where a space is added inside a normalized character") {
  const Encoding encoding =
      bpe(R"({"normalizer": {"type": "NFKC"}, "pre_tokenizer": {"add_prefix_space": true},
      "added_tokens": [{"id": 102, "content": "f"}]})")
          .encode_with_offsets("\uFB01");
  CHECK(encoding.tokens == Tokens{'f', ' ', 'i'});
  CHECK(encoding.offsets == std::vector<Range>(3, {0, 3}));
}

TEST_CASE("an unsupported or broken tokenizer is named") {
  CHECK_REFUSED(bpe(R"({"model": {"type": "Unigram"}})"),
                "t.json: the model type \"Unigram\" is not supported");
  CHECK_REFUSED(bpe(R"({"model": {"byte_fallback": true}})"), "byte_fallback");
  CHECK_REFUSED(bpe(R"({"model": {"dropout": 0.1}})"), "dropout");
  CHECK_REFUSED(bpe(R"({"normalizer": {"type": "Lowercase"}})"), "Lowercase");
  CHECK_REFUSED(bpe(R"({"pre_tokenizer": {"type": "Metaspace"}})"), "Metaspace");
  CHECK_REFUSED(bpe(R"({"model": {"merges": ["a b", "x y"]}})"), "merge 2, \"x y\"");
  CHECK_REFUSED(bpe(R"({"model": {"vocab": {"zz": 4000000000}}})"), "limit");
  CHECK_REFUSED(bpe(R"({"model": {"vocab": {"zz": 5}}})"), "two tokens have the id 5");
  CHECK_REFUSED(Tokenizer::from_json("[]"), "not a tokenizer.json");
}

TEST_CASE("vocab.json with merges.txt equals tokenizer.json") {
  const ScratchFolder folder;
  CHECK_REFUSED(Tokenizer::load(folder.path()), "has no tokenizer");
  put(folder / "vocab.json", small_bpe()["model"]["vocab"].dump());
  CHECK_REFUSED(Tokenizer::load(folder.path()), "merges.txt: no such file");
  put(folder / "merges.txt", "#version: 0.2\r\nb c\r\na b\r\na a\r\nĠ a\r\nĠ ab\r\nÃ ©\r\n1 2\r\n\r\n");
  const std::string text = "abc ab aaa 12é<|endoftext|>";
  CHECK(Tokenizer::load(folder.path()).encode(text) == bpe().encode(text));
  put(folder / "tokenizer.json", Tokenizer::bytes().to_json());
  CHECK(Tokenizer::load(folder.path()).size() == 256);
  CHECK(Tokenizer::load(folder / "vocab.json").end_of_text() == marker);
}

TEST_CASE("BPE offsets tile any text, and decoding restores it") {
  const Tokenizer tokenizer = bpe();
  const char* parts[] = {"a", "b", "c", " ", "\n", "é", "猫", "😀", "12", "'s", "\u3000", "<|endoftext|>"};
  Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    std::string text;
    for (Index left = random.below(20); left > 0; --left) text += parts[random.below(std::ssize(parts))];
    const Encoding encoding = tokenizer.encode_with_offsets(text);
    CHECK(tokenizer.decode(encoding.tokens) == text);
    Index covered = 0;
    for (std::size_t i = 0; i < encoding.tokens.size(); ++i) {
      const Range range = encoding.offsets[i];
      CHECK(range.begin == covered);
      CHECK(tokenizer.find(text.substr(range.begin, range.end - range.begin)) == encoding.tokens[i]);
      covered = range.end;
    }
  }
}

TEST_CASE("words that share a token both get it") {
  const Sentence sentence{"x abc", {{0, 1}, {2, 4}, {4, 5}}, {}};
  const ParsedSequence parse = tokenize(sentence, bpe(), marker);
  CHECK(parse.tokens == Tokens{marker, 'x', space_a, bc});
  CHECK(parse.words == std::vector<Range>{{1, 2}, {2, 4}, {3, 4}});
}

TEST_CASE("a stream holds a character back until it is whole") {
  StreamDecoder decoder(Tokenizer::bytes());
  CHECK(decoder.push(0xE7).empty());
  CHECK(decoder.push(0x8C).empty());
  CHECK(decoder.push(0xAB) == "猫");
  CHECK(decoder.push(0xE7).empty());
  CHECK(decoder.push('a') == "\uFFFDa");

  Random random(2);
  std::string bytes;
  std::string streamed;
  for (int i = 0; i < 2000; ++i) {
    const auto token = static_cast<Token>(0x70 + random.below(0x90));
    const std::string piece = decoder.push(token);
    CHECK(is_utf8(piece));
    bytes += static_cast<char>(token);
    streamed += piece;
  }
  CHECK(streamed + decoder.finish() == to_valid_utf8(bytes));
}
