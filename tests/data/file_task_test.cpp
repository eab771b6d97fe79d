#include "archives.h"
#include "helpers.h"

#include <headlight/autograd/ops.h>
#include <headlight/data/files.h>
#include <headlight/data/hdf5.h>
#include <headlight/data/tasks.h>

#include <sys/resource.h>

#include <algorithm>
#include <numeric>
#include <set>

using namespace headlight;
using namespace headlight::testing;
using namespace std::string_literals;
namespace fs = std::filesystem;
using Tokens = std::vector<Token>;

namespace {

template <class T>
std::vector<T> counting(std::size_t count, int first = 0) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

std::string npy(const std::string& type, const std::string& shape, const std::string& data,
                const std::string& fortran = "False") {
  const std::string header =
      "{'descr': '" + type + "', 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n";
  return "\x93NUMPY\x01\0"s + static_cast<char>(header.size()) + '\0' + header + data;
}

std::string llmc_header(std::int32_t magic, std::int32_t count) {
  return raw<std::int32_t>({magic, 1, count}) + std::string(1012, '\0');
}

// The first validation token, and every one that is predicted.
Tokens validation_tokens(const Task& task) {
  const Batch batch = task.validation(task.info().validation_rows);
  Tokens tokens = batch.targets.to_vector<Token>();
  std::erase(tokens, ignored_target);
  tokens.insert(tokens.begin(), batch.tokens.values<Token>()[0]);
  return tokens;
}

Tokens all_tokens(const fs::path& path, FileOptions options = {}) {
  options.context = 7;
  options.validation_share = 1;
  return validation_tokens(file_task(path, options));
}

std::string all_text(const fs::path& path, const std::string& field = "") {
  const Tokenizer bytes = Tokenizer::bytes();
  return bytes.decode(all_tokens(path, {.tokenizer = bytes, .field = field}));
}

// The notes, then the warnings.
std::string account_of(const fs::path& path, FileOptions options = {}) {
  options.context = 2;
  const TaskInfo info = file_task(path, options).info();
  std::string account;
  for (const std::string& note : info.notes) account += note + "\n";
  for (const std::string& warning : info.warnings) account += "warning: " + warning + "\n";
  return account;
}

// "a" is 0, <|endoftext|> is 1 and <|im_end|> is 2.
Tokenizer tokenizer_with_ends() {
  return Tokenizer::from_json(R"({"model": {"vocab": {"a": 0}, "merges": []},
      "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false},
      "added_tokens": [{"id": 1, "content": "<|endoftext|>", "special": true},
                       {"id": 2, "content": "<|im_end|>", "special": true}]})");
}

constexpr std::string_view two_words =
    "1\tTwo\t_\t_\t_\t_\t2\tnummod\t_\t_\n2\twords\t_\t_\t_\t_\t0\troot\t_\t_\n";

}  // namespace

TEST_CASE("the first 90% trains, and the rest is validated once") {
  const ScratchFolder folder;
  const Task task = file_task(put(folder / "t.bin", raw(counting<std::uint16_t>(105))), {.context = 4});
  CHECK(task.info().vocabulary == 105);
  CHECK(validation_tokens(task) == counting<Token>(11, 94));
  CHECK(task.info().validation_rows == 3);
  CHECK(task.validation(1, 2).tokens.to_vector<Token>() == Tokens{102, 103, 0, 0});
  CHECK(task.validation(1, 2).answers.to_vector<Token>() == Tokens{103, 104, ignored_target, ignored_target});

  const Batch batch = task.batch(0, 0, 2000);
  CHECK(same_bits(batch.targets, batch.tokens + full({}, 1, DType::i32)));
  const auto targets = batch.targets.values<Token>();
  CHECK(std::set<Token>(targets.begin(), targets.end()).size() == 93);
  CHECK(*std::max_element(targets.begin(), targets.end()) == 93);
  CHECK(file_task(folder / "t.bin", {.context = 5}).info().validation_rows == 2);
}

TEST_CASE("text goes by its characters, and its fingerprint by what it means") {
  const ScratchFolder folder;
  const auto info = [&](const std::string& text) {
    return file_task(put(folder / "t.txt", text), {.context = 2, .validation_share = 0.3}).info();
  };
  CHECK(info("béa\nabba\nbab").vocabulary == 4);
  CHECK(all_tokens(folder / "t.txt") == Tokens{2, 3, 1, 0, 1, 2, 2, 1, 0, 2, 1, 2});
  const std::string fingerprint = info("béa\nabba\nbab").fingerprint;
  CHECK(info("\xEF\xBB\xBF"
             "béa\r\nabba\r\nbab")
            .fingerprint == fingerprint);
  CHECK(info("béa\nabab\nbab").fingerprint != fingerprint);
  CHECK(info("bèa\nabba\nbab").fingerprint != fingerprint);

  CHECK_REFUSED(info(""), "t.txt is empty");
  CHECK_REFUSED(info("abc"), "t.txt is too short");
  CHECK_REFUSED(file_task(folder / "none.txt"), "none.txt: no such file");
  CHECK_REFUSED(all_tokens(folder / "t.txt", {.tokenizer = Tokenizer::characters("ab")}),
                "t.txt: the character \"c\"");
}

TEST_CASE("a folder and JSON Lines are documents, with a line end between them") {
  const ScratchFolder folder;
  put(folder / "texts/b.txt", "two\n");
  put(folder / "texts/a.txt", "one");
  put(folder / "elsewhere/d.md", "three");
  fs::create_directory_symlink(folder / "elsewhere", folder / "texts/c");
  put(folder / "texts/.git/config", "\xFF");
  CHECK(all_text(folder / "texts") == "one\ntwo\nthree");
  CHECK(
      all_text(put(
          folder / "t.JSONL",
          "{\"text\": \"one\"}\r\n\r\n {\"id\": 2, \"text\": \"two\\r\\n\"}\n{\"text\": null}\n\"three\"")) ==
      "one\ntwo\nthree");
  CHECK(all_text(put(folder / "t.json", R"([{"body": "one"}, {"body": "two"}])"), "body") == "one\ntwo");
  CHECK(file_task(folder / "t.json", {.validation_share = 1, .field = "body"}).info().vocabulary == 6);

  CHECK_REFUSED(all_text(put(folder / "t.jsonl", "{\"text\": \"a\"}\n\n{\"body\": 1}")),
                "t.jsonl line 3: the record has no field \"text\"; its fields are \"body\"");
  CHECK_REFUSED(all_text(put(folder / "t.jsonl", "{\"text\": 5}")), "line 1: a record must");
  CHECK_REFUSED(all_text(put(folder / "t.jsonl", "{\"text\": \"a\"}\n{\"text\": \"cut")), "t.jsonl line 2");
}

TEST_CASE("JSON Lines under another name are told from text by their first line") {
  const ScratchFolder folder;
  const std::string records = "\n{\"text\": \"one\", \"body\": \"1\"}\n{\"text\": \"two\", \"body\": \"2\"}";
  CHECK(all_text(put(folder / "stdin", records)) == "one\ntwo");
  CHECK(all_text(put(folder / "t.txt", records)) == records);
  CHECK(all_text(folder / "t.txt", "body") == "1\n2");
  CHECK_REFUSED(all_text(folder / "t.txt", "title"), "line 2: the record has no field");
  CHECK(all_text(put(folder / "stdin", R"([ {"body": "1"}, {"body": "2"}])"), "body") == "1\n2");
  for (const char* text : {"{ text in braces }\n", "{\"id\": 1}\n"})
    CHECK(all_text(put(folder / "stdin", text)) == text);
}

TEST_CASE("a tokenizer's end-of-text token goes between documents") {
  const ScratchFolder folder;
  const fs::path file = put(folder / "t.jsonl", "\"aa\"\n\"a\"\n");
  const Tokenizer tokenizer = tokenizer_with_ends();
  CHECK(all_tokens(file, {.tokenizer = tokenizer}) == Tokens{0, 0, 1, 0});
  CHECK(all_tokens(file, {.tokenizer = tokenizer, .eos = {2, 1}}) == Tokens{0, 0, 1, 0});
  CHECK(all_tokens(file, {.tokenizer = tokenizer, .eos = {2}}) == Tokens{0, 0, 2, 0});
  CHECK(all_tokens(file, {.tokenizer = tokenizer, .eos = {2}, .rules = 1}) == Tokens{0, 0, 1, 0});
}

TEST_CASE("JSON is read in the shapes that programs save") {
  const ScratchFolder folder;
  const auto text_of = [&](const std::string& json, const std::string& field = "") {
    return all_text(put(folder / "t.json", json), field);
  };
  CHECK(text_of("{\"a\": {\"b\": \"one\"}}\n{\"a\": null}\n{\"a.b\": \"two\"}", "a.b") == "one\ntwo");
  CHECK(text_of(R"({"turns": [{"said": "one"}, {"said": "two"}]})", "turns.said") == "one\ntwo");
  CHECK(text_of("{\"x\": [NaN, -Infinity], \"text\": \"NaN \\\" Infinity\"}\n{\"text\": NaN}") ==
        "NaN \" Infinity");
  CHECK(text_of("{\n \"tags\": [],\n \"data\": [\n  {\"text\": \"one\"},\n  {\"text\": \"two\"}\n ]\n}\n") ==
        "one\ntwo");
  CHECK(text_of("{\n \"text\": \"one }\"\n}\n{\n \"text\": \"two\"\n}") == "one }\ntwo");
  CHECK(text_of("[\n \"one ],\" ,\n {\"text\": \"two\"}\n]\n") == "one ],\ntwo");

  CHECK_REFUSED(text_of(R"({"train": [{"text": "a"}], "test": [{"text": "b"}]})"),
                "its fields are \"test.text, train.text\"");
  CHECK_REFUSED(text_of("[\"a\",\n \"b\", {\"text\": oops}]"), "line 2, column 16");
  CHECK_REFUSED(text_of("{\"text\": \"a\"}\n{\"text\": \"b\"\n{\"text\": \"c\"}"), "line 2");
  for (const char* bad : {R"(["a",])", R"([,"a"])", R"(["a" "b"])", R"([{"text": "a"} "b"])", R"(["a")",
                          R"(["a"] "b")", R"(["a",)"})
    CHECK_REFUSED(text_of(bad), "not valid JSON");
}

TEST_CASE("a JSON list may be larger than one record may") {
  const ScratchFolder folder;
  const std::string record = R"({"text": "ab", "unused": ")" + std::string(9 << 20, 'x') + "\"}";
  const std::string list = "[" + record + "," + record + "]";
  CHECK(all_text(put(folder / "t.json", list)) == "ab\nab");
  CHECK_REFUSED(all_text(put(folder / "t.json", "{\"data\": " + list + "}")), "save them as JSON Lines");
}

TEST_CASE("records may hold token ids") {
  const ScratchFolder folder;
  const fs::path file =
      put(folder / "t.jsonl",
          "{\"input_ids\": [0, 2], \"labels\": [0, 2]}\n{\"input_ids\": [0, 1]}\n{\"input_ids\": [2]}");
  CHECK(all_tokens(file) == Tokens{0, 2, 0, 1, 2});
  CHECK(all_tokens(file, {.tokenizer = tokenizer_with_ends(), .field = "input_ids"}) ==
        Tokens{0, 2, 1, 0, 1, 2});
  CHECK(account_of(file, {.validation_share = 1}) ==
        "read " + file.string() +
            " as JSON records (field \"input_ids\"): 5 tokens\nwarning: " + file.string() +
            ": the field \"labels\" is not used: every id is read, and its target is the next one\n");
  CHECK_REFUSED(all_tokens(put(file, "{\"input_ids\": [1, -100]}")), "line 1: a record must");
  CHECK_REFUSED(all_tokens(put(file, "{\"text\": [1, 2]}\n{\"text\": \"a\"}")), "line 2: this is text");
}

TEST_CASE("a table or a treebank is known by its name, and a table under another name by its column") {
  const ScratchFolder folder;
  const std::string table = "id\tbody\r\n1\tone\r\n2\ttwo\r\n";
  std::string unicode_text = "\xFF\xFE";
  for (const char character : table) unicode_text += {character, '\0'};
  CHECK(all_text(put(folder / "t.CSV", table), "body") == "one\ntwo");
  CHECK(all_text(put(folder / "t.txt", unicode_text), "Body") == "one\ntwo");
  CHECK(all_text(folder / "t.txt") == "id\tbody\n1\tone\n2\ttwo\n");
  CHECK(account_of(folder / "t.txt", {.field = "title"}).ends_with("it has no column or field \"title\"\n"));
  for (const char* name : {"t.conllu", "t.conll", "t.conllu.txt"})
    CHECK(all_text(put(folder / name, two_words)) == "Two words");
  CHECK(all_text(put(folder / "t.conll.gz", packed(std::string(two_words), "gzip"))) == "Two words");
}

TEST_CASE("a folder's task says what it read and passed over") {
  const ScratchFolder folder;
  put(folder / "a.txt", "a text of thirty characters..\n");
  put(folder / "b.log.gz", packed("and ten...", "gzip"));
  put(folder / "art/cover.png", "\x89PNG\r\n");
  put(folder / "meta.pkl", "\x80\x04\x95\x10\0\0\0\0"s);
  put(folder / "old.tar.xz", packed("a.txt\0\0\0\0\0"s, "xz"));
  CHECK(account_of(folder.path()) ==
        "read a.txt, b.log.gz as plain text: 40 tokens\n"
        "passed over art/cover.png: not text, but a PNG image\n"
        "passed over meta.pkl, old.tar.xz: not text\n"
        "36 tokens for training and 4 for validation\n");
  CHECK_REFUSED(account_of(folder / "art"), "has no data files; passed over cover.png");
  CHECK_REFUSED(account_of(folder / "art/cover.png"), "is a PNG image");

  // Text is never passed over for its encoding.
  CHECK_REFUSED(account_of(put(folder / "latin/notes", "caf\xE9").parent_path()), "--encoding");
  CHECK_REFUSED(account_of(put(folder / "zero/c.txt", "a\0\0\0b"s).parent_path()), "a zero byte");

  put(folder / "mixed/a.txt", "text");
  put(folder / "mixed/labels.npy", npy("|u1", "(20,)", raw(counting<std::uint8_t>(20))));
  CHECK(account_of(folder / "mixed")
            .starts_with(
                "read labels.npy as uint8 tokens: 20 tokens\n18 tokens for training and 2 for validation\n"
                "warning: a.txt: not read, because the folder also has token files"));
}

TEST_CASE("a folder's test set is held out") {
  const ScratchFolder folder;
  put(folder / "bin/train.bin", raw(counting<std::uint16_t>(20)));
  put(folder / "bin/val.bin", raw(counting<std::uint16_t>(5, 20)));
  put(folder / "bin/Test.bin", raw(counting<std::uint16_t>(5, 90)));
  CHECK(account_of(folder / "bin").find("passed over Test.bin: held out") != std::string::npos);
  CHECK(account_of(folder / "bin").ends_with("20 tokens for training and 5 for validation\n"));
  CHECK(all_tokens(folder / "bin").size() == 30);  // measuring takes all that it is given
  CHECK(file_task(folder / "bin", {.context = 2, .validation_share = 0.5}).info().warnings.size() == 1);
  CHECK(account_of(put(folder / "only/test.bin", raw(counting<std::uint16_t>(20))).parent_path())
            .ends_with("18 tokens for training and 2 for validation\n"));

  for (const std::string name : {"wiki.train", "wiki.valid", "wiki.test", "the_test_of_time"})
    put(folder / ("text/" + name + ".txt"), name);
  CHECK(account_of(folder / "text").ends_with("28 tokens for training and 10 for validation\n"));

  int layouts = 0;
  for (const auto& [train, validation, test] : {std::tuple("train/a", "val/b", "test/c"),
                                                {"en-ud-train", "en-ud-dev", "en-ud-test"},
                                                {"x/train0", "x/val0", "x/test1"}}) {
    const fs::path data = folder / std::to_string(++layouts);
    put(data / (train + ".txt"s), "the text to train on\n");
    put(data / (validation + ".txt"s), "check\n");
    put(data / (test + ".txt"s), "the final test");
    CHECK(account_of(data).ends_with("21 tokens for training and 6 for validation\n"));
  }
}

TEST_CASE("whatever lies in a run's folder within the data is no data") {
  const ScratchFolder folder;
  put(folder / "a.txt", "a text of thirty characters..\n");
  const std::string before = file_task(folder.path(), {.context = 2}).info().fingerprint;
  put(folder / "run/config.json", R"({"format_version": 1, "checkpoint_every": 200})");
  put(folder / "run/other.html", "a page");
  put(folder / "run/ids.npy", npy("|u1", "(20,)", raw(counting<std::uint8_t>(20))));
  CHECK(file_task(folder.path(), {.context = 2}).info().fingerprint == before);
}

// The fingerprints are those that release 0.1.0 stored for these files.
TEST_CASE("the first rules give the tokens of runs that were stored without any") {
  const ScratchFolder folder;
  const auto fingerprint = [&](const fs::path& path, const std::string& field = "") {
    return file_task(path, {.context = 2, .field = field, .rules = 1}).info().fingerprint;
  };
  CHECK(fingerprint(put(folder / "t.csv", "id,text\n1,one\n2,two\n3,three\n"), "text") ==
        "28-d00368f1dd1415b3");
  CHECK(fingerprint(put(folder / "t.conll", two_words)) == "54-365a640845aa8249");
  CHECK(fingerprint(put(folder / "t.bin", "a text that was taken for uint16 ids, and still is")) ==
        "25-d252e010f1f19487");
  for (const std::string name : {"train", "val", "test"}) {
    put(folder / ("bins/" + name + ".bin"), raw(counting<std::uint16_t>(10, name[1])));
    put(folder / ("texts/" + name + ".txt"), "the text for " + name);
  }
  CHECK(fingerprint(folder / "bins") == "30-75cf5724e87c9c01");
  CHECK(fingerprint(folder / "texts") == "53-6325f6e6523297a0");
}

TEST_CASE("targets and rows that are not used as such are warned of") {
  const ScratchFolder folder;
  Hdf5Writer writer(folder / "t.h5");
  for (const char* name : {"tokens", "targets"}) writer.write(name, tensor({60}, counting<Token>(60)));
  writer.commit();
  CHECK(account_of(folder / "t.h5").ends_with("not used: \"targets\"\n"));
  const std::string ids = raw(counting<std::uint8_t>(60));
  CHECK(account_of(put(folder / "t.npy", npy("|u1", "(5, 12)", ids))).find("its rows of 12 are joined") !=
        std::string::npos);
  CHECK(account_of(put(folder / "t.npy", npy("|u1", "(1, 60)", ids))).find("warning") == std::string::npos);
}

TEST_CASE("a folder may have more shards than can be open at once") {
  const ScratchFolder folder;
  Hdf5Writer writer(folder / "one.h5");
  writer.write("tokens", tensor({2}, Tokens{7, 8}));
  writer.commit();
  const std::string hdf5 = read_file(folder / "one.h5");
  Tokens expected;
  for (int shard = 0; shard < 300; ++shard) {
    put(folder / ("bin/" + std::to_string(1000 + shard) + ".bin"),
        raw(counting<std::uint16_t>(2, 2 * shard)));
    put(folder / ("h5/" + std::to_string(shard) + ".h5"), hdf5);
    expected.insert(expected.end(), {7, 8});
  }
  rlimit before{};
  REQUIRE(getrlimit(RLIMIT_NOFILE, &before) == 0);
  const rlimit lowered{256, before.rlim_max};
  REQUIRE(setrlimit(RLIMIT_NOFILE, &lowered) == 0);
  CHECK(all_tokens(folder / "bin") == counting<Token>(600));
  CHECK(all_tokens(folder / "h5") == expected);
  REQUIRE(setrlimit(RLIMIT_NOFILE, &before) == 0);

  CHECK(account_of(folder / "bin").find("1004.bin and 295 more as uint16 tokens: 600 tokens") !=
        std::string::npos);
  const Task task = file_task(folder / "bin");
  put(folder / "bin/1299.bin", "longer");
  CHECK_REFUSED(task.validation(1), "1299.bin has changed");
}

TEST_CASE("an HDF5 file with structures of a later version is not just called damaged") {
  const ScratchFolder folder;
  Hdf5Writer(folder / "t.h5").commit();
  std::string bytes = read_file(folder / "t.h5");
  CHECK_REFUSED(all_tokens(put(folder / "cut.h5", bytes.substr(0, bytes.size() - 1))),
                "damaged or truncated");
  bytes[8] = 9;  // the superblock's version
  CHECK_REFUSED(all_tokens(put(folder / "t.h5", bytes)), "may need a newer HDF5");
}

TEST_CASE("every kind of token file gives the same tokens") {
  const ScratchFolder folder;
  const Tokens expected = counting<Token>(60);
  const std::string narrow = raw(counting<std::uint16_t>(60));
  std::string swapped = raw(expected);
  for (auto at = swapped.begin(); at != swapped.end(); at += 4) std::reverse(at, at + 4);

  CHECK(all_tokens(put(folder / "t.bin", narrow)) == expected);
  CHECK(all_tokens(put(folder / "t.bin", llmc_header(20240520, 60) + narrow)) == expected);
  CHECK(all_tokens(put(folder / "t.bin", llmc_header(20240801, 60) + raw(expected))) == expected);
  CHECK(all_tokens(put(folder / "t.npy", npy("|u1", "(60,)", raw(counting<std::uint8_t>(60))))) == expected);
  CHECK(all_tokens(put(folder / "t.npy", npy("<i8", "(5, 12)", raw(counting<std::int64_t>(60))))) ==
        expected);
  CHECK(all_tokens(put(folder / "t.npy", npy(">i4", "(60,)", swapped))) == expected);
  for (const Shape& shape : {Shape{60}, Shape{20, 3}, Shape{3, 4, 5}}) {
    Hdf5Writer writer(folder / "t.h5");
    writer.write("ids", tensor(shape, expected));
    writer.commit();
    CHECK(all_tokens(folder / "t.h5") == expected);
  }
  CHECK_REFUSED(all_tokens(folder / "t.h5", {.field = "tokens"}), "no dataset \"tokens\"; it holds \"ids\"");
}

TEST_CASE("a folder of token files keeps its own validation split") {
  const ScratchFolder folder;
  put(folder / "input.txt", "what they were made from");
  put(folder / "a_val.bin", raw(counting<std::uint16_t>(20, 40)));
  put(folder / "train_0.bin", raw(counting<std::uint16_t>(17)));
  put(folder / "train_1.bin", raw(counting<std::uint16_t>(23, 17)));
  CHECK(validation_tokens(file_task(folder.path(), {.context = 8})) == counting<Token>(20, 40));
  CHECK(all_tokens(folder.path()) == counting<Token>(60));
}

TEST_CASE("a bad token file is named with its cause") {
  const ScratchFolder folder;
  const std::string narrow = raw(counting<std::uint16_t>(60));
  const auto bin = [&](const std::string& bytes) {
    return all_tokens(put(folder / "t.bin", bytes), {.vocabulary = 50});
  };
  const auto array = [&](const std::string& bytes) { return all_tokens(put(folder / "t.npy", bytes)); };
  CHECK_REFUSED(bin(narrow), "t.bin: the token id 50 at position 50 is outside the vocabulary of 50");
  CHECK_REFUSED(bin(narrow + "x"), "odd number of bytes");
  CHECK_REFUSED(bin(raw(counting<std::uint32_t>(40))), "32- or 64-bit");
  CHECK_REFUSED(bin(raw(counting<std::int64_t>(40))), "32- or 64-bit");
  for (const int first : {65'536, 100'000, 300'000})
    CHECK_REFUSED(bin(raw(counting<std::uint32_t>(40, first + 100))), "32- or 64-bit");
  CHECK_REFUSED(bin(llmc_header(20240522, 60) + narrow), "evaluation file of llm.c");
  CHECK_REFUSED(bin(llmc_header(20240326, 60) + narrow), "other file of llm.c");
  CHECK_REFUSED(bin("Ein schöner Text, der zufällig .bin heißt.\n"), "it holds text");
  CHECK_REFUSED(bin(packed(narrow, "gzip")), "compressed with gzip");
  CHECK_REFUSED(all_tokens(put(folder / "t.bin.gz", packed(narrow, "gzip"))), "compressed tokens; unpack it");
  CHECK_REFUSED(bin(llmc_header(20240520, 61) + narrow), "truncated");
  CHECK_REFUSED(bin("version https://git-lfs.github.com/spec/v1\n"), "Git LFS");
  CHECK_REFUSED(array(narrow), "not a .npy file");
  CHECK_REFUSED(array(npy("<f4", "(30,)", narrow)), "dtype is \"<f4\"");
  CHECK_REFUSED(array(npy("<u2", "(99999999999,)", narrow)), "truncated");
  CHECK_REFUSED(array(npy("<u2", "(4294967296, 4294967296)", "")), "too large");
  CHECK_REFUSED(array(npy("<u2", "(6, 10)", narrow, "True")), "Fortran");
  CHECK_REFUSED(array(npy("<i2", "(2,)", raw<std::int16_t>({1, -100}))), "id -100");
  CHECK_REFUSED(array(npy("<i8", "(2,)", raw<std::int64_t>({1, 4294967297}))), "id 4294967297");

  const Task task = file_task(put(folder / "t.bin", narrow), {.context = 4});
  fs::resize_file(folder / "t.bin", 10);
  CHECK_REFUSED(task.validation(1), "has become shorter");
}
