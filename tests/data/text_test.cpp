// Text encodings, whole files, JSON and CoNLL-U.
#include "helpers.h"

#include <headlight/data/detail/json.h>
#include <headlight/data/files.h>
#include <headlight/data/syntax.h>
#include <headlight/data/text.h>

#include <unistd.h>
#include <nlohmann/json.hpp>

#include <thread>

using namespace headlight;
using namespace headlight::testing;
using namespace std::string_literals;
namespace fs = std::filesystem;

namespace {

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes = raw(std::vector<char16_t>(text.begin(), text.end()));
  for (std::size_t i = 0; big_endian && i < bytes.size(); i += 2) std::swap(bytes[i], bytes[i + 1]);
  return bytes;
}

std::string row(const std::string& id, const std::string& form, const std::string& head = "_",
                const std::string& relation = "_", const std::string& misc = "_") {
  return id + "\t" + form + "\t_\t_\t_\t_\t" + head + "\t" + relation + "\t_\t" + misc + "\n";
}

std::string treebank() {
  return "# text = I don't know.\n" + row("1", "I", "4", "nsubj") + row("2-3", "don't") +
         row("2", "do", "4", "aux") + row("3", "n't", "4", "advmod") +
         row("4", "know", "0", "root", "Gloss=x|SpaceAfter=No") + row("4.1", "it") +
         row("5", ".", "4", "punct") + "\n\n" + row("1-2", "del") + row("1", "de", "3", "case") +
         row("2", "el", "3", "det") + row("3", "año", "0", "root") + row("4-5", "zum") + row("4", "an") +
         row("5", "dem");
}

}  // namespace

TEST_CASE("a byte-order mark, any line end and UTF-16 read as the clean text") {
  const std::string clean = "café 猫\n😀 two\n";
  CHECK(decode_text(clean, "f") == clean);
  CHECK(decode_text("\xEF\xBB\xBF" + clean, "f") == clean);
  CHECK(decode_text("café 猫\r\n😀 two\r", "f") == clean);
  CHECK(decode_text("café 猫\r\r\n😀 two\n\x1A", "f") == clean);
  for (const bool big_endian : {false, true}) {
    CHECK(decode_text(utf16(u"\uFEFFcafé 猫\r\n😀 two\r\n", big_endian), "f") == clean);
    CHECK(decode_text(utf16(u"plain café\n", big_endian), "f") == "plain café\n");
  }
}

TEST_CASE("another encoding or format is named, with the line") {
  CHECK_REFUSED(decode_text("one\ncaf\xE9 au lait", "menu.txt"), "menu.txt line 2: byte 0xE9");
  CHECK_REFUSED(decode_text("caf\xE9 ", "f"), "Windows-1252");
  CHECK_REFUSED(decode_text("\xFF\xFE\0\0a\0\0\0"s, "f"), "UTF-32");
  CHECK_REFUSED(decode_text("a\0\0\0b\0\0\0"s, "f"), "UTF-32");
  CHECK_REFUSED(decode_text(utf16(std::u16string(40, u'猫') + u"\n", false), "f"),
                "UTF-16 with no byte-order");
  CHECK_REFUSED(decode_text("\x1F\x8B\x08", "f"), "gzip");
  CHECK_REFUSED(decode_text("\xFF\xFEx\0\x3D\xD8"s, "f"), "UTF-16 text is broken");
  for (const char* bad : {"\xC0\xAF", "\xE0\x80\xAF", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE7\x8C"})
    CHECK(!is_utf8(bad));
}

TEST_CASE("a named encoding is converted, unless a byte-order mark says otherwise") {
  CHECK(decode_text("caf\xE9 \x80\r\n", "f", "Windows-1252") == "café €\n");
  CHECK(decode_text("\x94\x4C", "f", "shift_jis") == "猫");
  CHECK(decode_text("\xF9\xEC", "f", "cp1255") == "\u05E9\u05DC");  // its last letter comes only at the end
  CHECK(decode_text("\xFF\xFE\0\0a\0\0\0"s, "f", "utf-32") == "a");
  CHECK(decode_text("\uFEFFcafé", "f", "latin1") == "café");
  CHECK(decode_text(utf16(u"\uFEFFcafé", true), "f", "latin1") == "café");
  CHECK(decode_text(std::string(50'000, '\xE9'), "f", "latin1").size() == 100'000);
  CHECK_REFUSED(decode_text("a\rb\r\xFF", "f", "ascii"), "f line 3: the ascii text is broken");
  for (const char* name : {"klingon", "ascii//IGNORE"})
    CHECK_REFUSED(decode_text("a", "f", name), "is unknown");
}

TEST_CASE("printable() leaves no control of the terminal") {
  CHECK(printable("é猫😀 <b>") == "é猫😀 <b>");
  CHECK(printable("\x1B[2J\n\t\r\x7F") == R"(\x1b[2J\n\t\r\x7f)");
  CHECK(printable("\xC2\x9B \xFF \xE7\x8C") == R"(\u009b \xff \xe7\x8c)");
  CHECK(printable(std::string{'\xE2', '\x80', '\xAE'}) == R"(\u202e)");
  CHECK(excerpt("猫猫猫", 2) == "\"猫猫...\"");
  CHECK(to_valid_utf8("a\xE7\x8Cz\xFF") == "a\uFFFDz\uFFFD");
  CHECK(to_valid_utf8("\xF0\x9F\x98|\xED\xA0|\xE0\xA0|\xF4\x8F") == "\uFFFD|\uFFFD\uFFFD|\uFFFD|\uFFFD");
}

TEST_CASE("a file that cannot be read says why") {
  const ScratchFolder folder;
  CHECK_REFUSED(read_file(folder / "no\x1Bne"), "no\\x1bne: no such file");
  CHECK_REFUSED(read_file(folder.path()), "is a folder");
  CHECK(read_file(put(folder / "f", "12345"), 5) == "12345");
  CHECK_REFUSED(read_file(folder / "f", 4), "limit");
  CHECK_REFUSED(read_file("/dev/zero", 1 << 20), "limit");
  CHECK_REFUSED(read_text_file(put(folder / "f", "version https://git-lfs.github.com/spec/v1\n")), "Git LFS");
}

TEST_CASE("an atomic file appears whole or not at all") {
  const ScratchFolder folder;
  put(folder / ".f.tmp", "what a killed writer left");
  write_file(folder / "f", "old");
  {
    AtomicFile abandoned(folder / "f");
    abandoned.write("new");
  }
  CHECK(read_file(folder / "f") == "old");
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 1);
  CHECK_REFUSED(write_file(folder / "missing/f", ""), "folder does not exist");
  CHECK_REFUSED(write_file(folder.path(), ""), "is a folder");
}

TEST_CASE("two writers of one file take turns") {
  const ScratchFolder folder;
  AtomicFile first(folder / "f");
  first.write("the first, ");
  std::thread second([&] { write_file(folder / "f", "second"); });
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  first.write("which is longer");
  first.commit();
  second.join();
  CHECK(read_file(folder / "f") == "second");
}

TEST_CASE("a read-only folder is named") {
  const ScratchFolder folder;
  fs::permissions(folder.path(), fs::perms(0555));
  const uid_t user = geteuid();
  if (user != 0 || seteuid(65534) == 0) CHECK_REFUSED(write_file(folder / "f", ""), "read-only");
  REQUIRE(seteuid(user) == 0);
}

TEST_CASE("JSON errors name the place, and limits hold") {
  using detail::parse_json;
  CHECK(parse_json(R"({"a": {"a": "[[[\"{:,"}, "b": [{"a": 1}, {"a": 2}]})", "f",
                   {.depth = 3})["b"][1]["a"] == 2);
  CHECK_REFUSED(parse_json("{\n  \"a\": 1,\n  oops}", "c.json"),
                "c.json line 3, column 3: not valid JSON at \"oops}\"");
  CHECK_REFUSED(parse_json("{]", "c.jsonl", {}, 7), "c.jsonl line 7");
  CHECK_REFUSED(parse_json(R"({"lr": 1, "lr": 2})", "f"), "\"lr\" appears twice");
  CHECK_REFUSED(parse_json("{}\0more"s, "f"), "zero byte");
  CHECK_REFUSED(parse_json(" \n", "f"), "empty");
  CHECK_REFUSED(parse_json("1e999", "f"), "too large");
  CHECK_REFUSED(parse_json(std::string(100'000, '['), "f"), "64 levels");
  CHECK_REFUSED(parse_json("[1,2,3]", "f", {.values = 2}), "more values");
  CHECK_REFUSED(parse_json("[1,2,3]", "f", {.bytes = 6}), "6 bytes");
}

TEST_CASE("CoNLL-U gives the text, its words and their dependencies") {
  const std::vector<Sentence> sentences = parse_conllu(treebank(), "f");
  REQUIRE(sentences.size() == 2);
  CHECK(sentences[0].text == "I don't know.");
  CHECK(sentences[0].words == std::vector<Range>{{0, 1}, {2, 4}, {4, 7}, {8, 12}, {12, 13}});
  REQUIRE(sentences[0].dependencies.size() == 4);
  CHECK(sentences[0].dependencies[2].head == 3);
  CHECK(sentences[0].dependencies[2].dependent == 2);
  CHECK(sentences[0].dependencies[2].relation == "advmod");
  CHECK(sentences[1].text == "del año zum");
  CHECK(sentences[1].words == std::vector<Range>{{0, 2}, {2, 3}, {4, 8}, {9, 12}, {9, 12}});

  const ScratchFolder folder;
  std::string windows = "\xEF\xBB\xBF";
  for (const char character : treebank()) windows += character == '\n' ? " \r\n"s : std::string{character};
  CHECK(read_conllu(put(folder / "f", windows))[0].words == sentences[0].words);
}

TEST_CASE("a malformed CoNLL-U line is named by its number") {
  const std::string first = "# comment\n" + row("1", "a", "0", "root");
  CHECK_REFUSED(parse_conllu(first + "2 b _ _ _ _ 1 x _ _\n", "t"), "t line 3: CoNLL-U has 10 columns");
  CHECK_REFUSED(parse_conllu(first + row("3", "b"), "t"), "line 3: the ID is \"3\"");
  CHECK_REFUSED(parse_conllu(first + row("1", "b"), "t"), "blank line");
  CHECK_REFUSED(parse_conllu(first + row("2", "b", "-1"), "t"), "line 3: the HEAD");
  CHECK_REFUSED(parse_conllu(first + row("2", "b", "2"), "t"), "line 3: the word is its own HEAD");
  CHECK_REFUSED(parse_conllu(first + row("2", "b", "9") + row("3", "c"), "t"), "line 3: the HEAD is 9");
  CHECK_REFUSED(parse_conllu(first + row("2-4", "bc") + row("2", "b"), "t"), "line 3: the range");
  CHECK_REFUSED(parse_conllu(first + row("2", ""), "t"), "line 3: column 2 is empty");
  CHECK_REFUSED(parse_conllu("# nothing\n", "t"), "no sentences");
}

TEST_CASE("words map onto characters and onto a word list") {
  const std::vector<Sentence> sentences = parse_conllu(treebank(), "f");
  const ParsedSequence characters = tokenize(sentences[1], Tokenizer::characters(sentences[1].text), 0);
  CHECK(characters.tokens.size() == 12);
  CHECK(characters.words[2] == Range{5, 8});
  const ParsedSequence words = tokenize(sentences[0], Tokenizer::words({".", "I", "do", "know", "n't"}));
  CHECK(words.tokens == std::vector<Token>{1, 2, 4, 3, 0});
  CHECK(words.words[4] == Range{4, 5});
  CHECK(words.dependencies.size() == 4);
}
