#include "helpers.h"

#include <headlight/autograd/ops.h>
#include <headlight/data/hdf5.h>
#include <headlight/data/tasks.h>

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
  const Tokenizer tokenizer = Tokenizer::from_json(R"({"model": {"vocab": {"a": 0}, "merges": []},
      "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false},
      "added_tokens": [{"id": 1, "content": "<|endoftext|>", "special": true}]})");
  CHECK(all_tokens(put(folder / "t.jsonl", "\"aa\"\n\"a\"\n"), {.tokenizer = tokenizer}) ==
        Tokens{0, 0, 1, 0});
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
