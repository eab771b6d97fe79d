#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/data/examples.h>
#include <headlight/data/pairs.h>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <functional>
#include <set>

#include "helpers.h"

namespace headlight::testing {
namespace {

using TokenList = std::vector<Token>;

// Bytes, and each of these as a token: "Al", " Al", "Bo", " Bo", " Cy", "12", " 12" and " .".
Tokenizer names_bpe() {
  nlohmann::json root = nlohmann::json::parse(Tokenizer::bytes().to_json());
  root["pre_tokenizer"]["use_regex"] = true;
  root["model"]["merges"] = {"A l", "Ġ Al", "B o", "Ġ Bo", "Ġ C", "ĠC y", "1 2", "Ġ 12", "Ġ ."};
  Token next = 256;
  for (const char* result : {"Al", "ĠAl", "Bo", "ĠBo", "ĠC", "ĠCy", "12", "Ġ12", "Ġ."})
    root["model"]["vocab"][result] = next++;
  return Tokenizer::from_json(root.dump());
}

struct PairFolder {
  ScratchFolder scratch;
  PairFileOptions options{.tokenizer = names_bpe()};
  std::vector<std::string> said;  // during the latest read

  PromptPairs read(const std::string& name, std::string_view contents) {
    said.clear();
    const HostScope scope({.message = [&](const Message& message) {
      said.push_back((message.kind == Message::Kind::note ? "note: " : "warning: ") + message.text);
    }});
    return read_pairs(put(scratch / name, contents), options);
  }

  PromptPairs table(const std::string& body) {
    return read("p.tsv", "clean\tcorrupted\tanswer\twrong\n" + body);
  }

  PromptPairs record(const std::string& answers, const std::string& clean = R"("Al")",
                     const std::string& corrupted = R"("Bo")") {
    return read("p.jsonl", fmt::format(R"({{"clean": {}, "corrupted": {}, {}}})", clean, corrupted, answers));
  }

  bool said_only(std::string_view start, std::string_view end = "") const {
    return said.size() == 1 && said[0].starts_with(start) && said[0].ends_with(end);
  }

  void use_model_trained_on(std::string_view examples) {
    const Task task = examples_task(put(scratch / "e.csv", examples), {.validation_share = 1});
    options = {.tokenizer = task.info().tokenizer, .layout = task.info().examples};
  }
};

std::string spelt_out(const PromptPairs& pairs) {
  std::vector<std::string> rows;
  rows.reserve(pairs.rows.size());
  for (const PromptPair& pair : pairs.rows) {
    rows.push_back(fmt::format("{}|{}|{}|{}", pairs.shown(pair.clean), pairs.shown(pair.corrupted),
                               pairs.shown(pair.answer), pairs.shown(pair.wrong)));
  }
  return fmt::format("{}", fmt::join(rows, "\n"));
}

TEST_CASE_FIXTURE(PairFolder, "every format and every way to write a list gives the same pairs") {
  const std::vector<std::pair<const char*, const char*>> files = {
      {"p.csv", "clean,corrupted,answer,wrong\nAl Bo,Al Cy,\"[' Al', ' Cy', ' Al']\", Bo\n"},
      {"p.csv",
       "\xEF\xBB\xBFMy pairs\r\n\r\nWrong;id;Answer;Corrupted;CLEAN\r\n\" Bo\";1;[257, 261];Al Cy;Al "
       "Bo\r\n;;;;\r\n"},
      {"p.csv", "clean, corrupted, answer, wrong\nAl Bo, Al Cy, [257 261], \" Bo\"\n"},
      {"p.txt", "clean\tcorrupted\tanswer\twrong\n[256, 259]\t[256 261]\t[\" Al\", \"\\u0020Cy\"]\t[259]\n"},
      {"p.jsonl",
       R"({"clean": "Al Bo", "corrupted": "Al Cy", "answer": [" Al", " Cy"], "wrong": " Bo", "n": {}})"},
      {"p.json", R"([{"clean": [256, 259], "corrupted": [256, 261], "answer": [257, 261], "wrong": 259.0}])"},
      {"p.json",
       R"({"data": [{"clean": "Al Bo", "corrupted": "Al Cy", "answer": [257, 261], "wrong": [259]}]})"}};
  for (const auto& file : files) {
    CAPTURE(file.second);
    CHECK(spelt_out(read(file.first, file.second)) == R"(Al " Bo"|Al " Cy"|" Al" " Cy"|" Bo")");
    CHECK(said.empty());
  }
  CHECK(read(files.back().first, files.back().second).place(0) == "p.json record 1");
  CHECK(read(files[1].first, files[1].second).place(0) == "p.csv line 4");
  CHECK(table("a\tb\t['\\n', '\"', \"'\", ',']\n").rows[0].answer == TokenList{'\n', '"', '\'', ','});

  options.encoding = "latin1";
  CHECK(table("\xE9\t\xE8\t.\n").rows[0].clean == TokenList{0xC3, 0xA9});
}

TEST_CASE_FIXTURE(PairFolder, "the wrong answer is optional, and the other columns are not") {
  CHECK(spelt_out(read("p.csv", "clean,corrupted,answer\nAl,Bo, Al\n")) == R"(Al|Bo|" Al"|)");
  CHECK(spelt_out(table("a\tb\t.\t\na\tb\t.\t[]\n")) == "a|b|.|\na|b|.|");
  for (const char* wrong : {"[]", "null", "\"\""})
    CHECK(spelt_out(record(fmt::format(R"("answer": ".", "wrong": {})", wrong))) == "Al|Bo|.|");

  CHECK_REFUSED(
      read("p.csv", "clean,corrupt,answer\na,b,c\n"),
      R"(line 1: the header has no column "corrupted"; its columns are "clean", "corrupt", "answer". A pair has)");
  CHECK_REFUSED(record(R"("label": "a")"), R"(p.jsonl line 1: the record has no field "answer")");
  CHECK_REFUSED(read("p.csv", "clean,corrupted,answer,wrong,wrong\n"), R"(2 columns are named "wrong")");
  CHECK_REFUSED(read("p.csv", "clean,corrupted,answer\n"), "p.csv is empty: it has no pairs");
  CHECK_REFUSED(read("p.jsonl", ""), "p.jsonl is empty: it has no pairs");
}

TEST_CASE_FIXTURE(PairFolder, "text in a prompt is kept exactly, and only a list of whole numbers is ids") {
  CHECK(record(R"("answer": ".")", R"("[5]")", R"(" a\n")").rows[0].clean == TokenList{'[', '5', ']'});
  CHECK(spelt_out(table("[a]\t5 9\t[\n")) == R"([ a ]|5 " " 9|[|)");
  CHECK(spelt_out(table("[-1]\t[[]]\t.\n")) == "[ - 1 ]|[ [ ] ]|.|");
}

TEST_CASE_FIXTURE(PairFolder, "without a tokenizer, cells hold ids") {
  options = {};
  CHECK(spelt_out(table("5 9 2\t5,8,2\t7\t[1, 3]\n")) == "5 9 2|5 8 2|7|1 3");
  CHECK(spelt_out(record(R"("answer": 7)", R"("5 9")", "[5, 8]")) == "5 9|5 8|7|");
  CHECK_REFUSED(table("5 x\t5 8\t7\n"), R"(line 2: the model has no tokenizer, so it cannot read "5 x")");
  CHECK_REFUSED(table("5\t8\t['7']\n"), R"(cannot read the answer "7"; give a token id, without quotes)");
  CHECK_REFUSED(table("5\t8\t7 9\n"), "Write several that each count as [5, 9]");
}

TEST_CASE_FIXTURE(PairFolder, "BOS comes before both prompts, once") {
  options.bos = 2;
  const PromptPair pair = table("a\t[2, 98]\t.\n").rows[0];
  CHECK(pair.clean == TokenList{2, 'a'});
  CHECK(pair.corrupted == TokenList{2, 'b'});
  CHECK_REFUSED(table("\tb\t.\n"), "line 2: the clean prompt is empty");
}

TEST_CASE_FIXTURE(PairFolder, "a pair that cannot be measured is refused with its line") {
  CHECK_REFUSED(
      table("a\tb\t.\nAl Bo\tAl Di\t.\n"),
      R"(p.tsv line 3: the clean prompt has 2 tokens and the corrupted one has 4: Al " Bo" against Al " " D i.)");
  const std::string run(60, 'x');
  CHECK_REFUSED(table(fmt::format("{0}Al{0}\t{0}Di{0}\t.\n", run)),
                "… x x x x Al x x x x … against … x x x x D i x x x x …");
  CHECK_REFUSED(table("a\tb\tDi\n"), R"(line 2: the answer "Di" is 2 tokens, D i,)");
  CHECK_REFUSED(table("a\tb\t.\t['Di']\n"), R"(or give its first token, "D")");
  CHECK_REFUSED(table("a\tb\tCy\n"), R"(with a space before it, " Cy" is one token)");
  CHECK_REFUSED(read("p.csv", "clean,corrupted,answer\na,b, \" Cy\"\n"),
                "remove the space between the separator");
  CHECK_REFUSED(table("a\tb\t257\n"), "If it is a token id, write [257]");
  CHECK_REFUSED(table("a\tb\tx\x1b\n"), R"(the answer "x\x1b" is 2 tokens, x \x1b,)");
  CHECK_REFUSED(table("a\t[]\t.\n"), "line 2: the corrupted prompt is empty");
  CHECK_REFUSED(table("a\tb\t[]\t.\n"), "line 2: the answer is empty");
  CHECK_REFUSED(table("a\tb\t['.', 'x']\t[120]\n"), R"(line 2: the token "x" is in both answer and wrong)");
  CHECK_REFUSED(record(R"("answer": [".", ""])"), R"(the answer "" is no token)");
  for (const char* number : {"-1", "1.5", "4294967296"})
    CHECK_REFUSED(record(fmt::format(R"("answer": {})", number)), "is no token id");
  for (const char* value : {"true", "{}", "[[1]]", R"([1, "a"])"})
    CHECK_REFUSED(record(fmt::format(R"("answer": {})", value)), R"("answer" must be a token's text or id)");
  for (const char* value : {"5", R"(["a"])"})
    CHECK_REFUSED(record(R"("answer": ".")", value), R"("clean" must be a text in quotes)");
  CHECK_REFUSED(read("p.json", "[5]"), "line 1: a record must be an object");
}

TEST_CASE_FIXTURE(PairFolder, "a space that is probably misplaced gets one warning for the file") {
  table("a\tb\t Al\na\tb\tAl\tBo\na\tb\t12\n");
  CHECK(said_only(R"(warning: p.tsv line 3: the answer "Al" has no space before it)",
                  R"(write " Al", with the quotes (2 of the 3 pairs))"));
  read("p.csv", "clean, corrupted, answer\na, b, Al\n");
  CHECK(said_only(R"(warning: p.csv line 2: the answer "Al" has no space)"));
  table("a \tb \tAl\n");
  CHECK(said_only("warning: p.tsv line 2: a prompt ends with a space"));
  read("p.csv", "clean,corrupted,answer\nAl, Bo, Al\n");
  CHECK(said_only("warning: p.csv line 2: only one of the prompts begins with a space"));

  table("a3\tb3\t12\na\tb\t.\na(\tb(\tAl\na\tb\tx\n");
  CHECK(said.empty());
  options.tokenizer = Tokenizer::bytes();
  table("a \tb \tx\n");
  CHECK(said.empty());
}

TEST_CASE_FIXTURE(PairFolder, "identical prompts get one warning for the file") {
  table("a\tb\t.\na\ta\t.\nb\t[98]\t.\n");
  CHECK(said_only("warning: p.tsv line 3: the two prompts are the same", "(2 of the 3 pairs)"));
}

TEST_CASE_FIXTURE(PairFolder, "a number is an id, with a warning if it could be meant as text") {
  CHECK(record(R"("answer": 12)").rows[0].answer == TokenList{12});
  CHECK(said_only("warning: p.jsonl line 1: 12 is read as a token id"));
  record(R"("answer": 12, "wrong": 257)");
  CHECK(said.empty());
  record(R"("answer": 12)", "[1]", "[2]");
  CHECK(said.empty());
  CHECK(spelt_out(record(R"("answer": ["12"])", R"("3")", R"("4")")) == "3|4|12|");
}

TEST_CASE_FIXTURE(PairFolder,
                  "for a model that was trained on examples, text is an input and numbers are words") {
  use_model_trained_on("input,answer\n3 1 2,1 2 3\n4 2 3,2 3 4\n");
  options.bos = options.layout->bos;
  const std::string expected = "<bos> 3 1 <sep>|<bos> 3 4 <sep>|1|3 4";
  CHECK(spelt_out(table("3 1\t3 4\t1\t['3', '4']\n")) == expected);
  CHECK(said.empty());
  CHECK(spelt_out(record(R"("answer": 1, "wrong": [3, 4])", R"("3 1")", R"("[3, 4]")")) == expected);
  CHECK(said_only(R"(note: p.jsonl line 1: 1 is read as the word "1")"));

  // <bos> <sep> <end> 1 2 3 4
  CHECK(spelt_out(table("[0, 5, 3, 1]\t[0, 5, 6, 1]\t[3]\t[5, 6]\n")) == expected);
  CHECK(said.empty());
  CHECK(table("[3, 4]\t[3, 2]\t3\n").rows[0].clean == TokenList{0, 3, 4});
  CHECK(said_only("warning: p.tsv line 2: a list of numbers is read as token ids, here <bos> 1 2,"));

  CHECK_REFUSED(table("3 1\t3 4\t1 3\n"), R"(give its first token, "1")");
  CHECK_REFUSED(table("3 1\t3 9\t1\n"), R"(line 2: the word "9" is not in the model's vocabulary)");
  CHECK_REFUSED(table(" \t3\t1\n"), "the clean prompt is empty");
}

TEST_CASE_FIXTURE(PairFolder, "reading pairs can be stopped") {
  const HostScope scope({.stop = [] { return true; }});
  options = {};
  CHECK_THROWS_AS(table("1\t2\t3\n"), Stopped);
}

// Rows of four tokens, of which the first is 1 + the index, modulo 1000.
Task numbered_task(Index rows, const std::function<void(Index, Sequence)>& finish,
                   const std::vector<ExtraTensor>& extras = {}) {
  const auto fill = [=](Index index, Sequence row) {
    std::ranges::fill(row.tokens, 1);
    row.tokens[0] = static_cast<Token>(1 + index % 1000);
    finish(index, row);
  };
  return {{.vocabulary = 1001, .context = 4, .validation_rows = rows, .extras = extras}, 1, fill, fill};
}

TEST_CASE("validation pairs are spread over the rows that have an answer") {
  const auto finish = [](Index index, Sequence row) {
    row.targets[2] = 5;
    row.targets[3] = 6;
    row.answerable[2] = 0;
    row.answerable[3] = index % 2;
    row.extra<float>("weight")[1] = static_cast<float>(index);
  };
  const Task task = numbered_task(100, finish, {{"weight", {2}}});
  const PromptPairs pairs = validation_pairs(task, 5);
  CHECK(pairs.name == "validation data");
  CHECK(pairs.held_out == 0.5);
  REQUIRE(pairs.rows.size() == 5);
  for (Token i = 0; i < 5; ++i) {
    const PromptPair& pair = pairs.rows[i];
    CHECK(pair.clean == TokenList{2 + 20 * i, 1, 1, 1});
    CHECK(pair.corrupted != pair.clean);
    CHECK(pair.targets == TokenList{-1, -1, -1, 6});
    CHECK(pair.padding.empty());
    CHECK(pair.extras.at(0).tensor.at({0, 1}) == 1 + 20 * i);
  }
  CHECK_NOTHROW(check_pairs(pairs, 1001, 4));
  CHECK(spelt_out(validation_pairs(task, 5)) == spelt_out(pairs));
  CHECK(validation_pairs(task, 1).rows.size() == 1);
  CHECK(validation_pairs(task, INT64_MAX).rows.size() == 50);
  CHECK_REFUSED(validation_pairs(task, 0), "ask for at least 1");
}

TEST_CASE("validation pairs read few rows of a huge set") {
  std::set<Index> read;
  const Task task = numbered_task(INT64_MAX, [&](Index index, Sequence row) {
    read.insert(index);
    row.targets[3] = 1;
  });
  CHECK(validation_pairs(task).rows.size() == 128);
  CHECK(read.size() < 1000);
  CHECK(*read.rbegin() > INT64_MAX / 10 * 9);
}

TEST_CASE("a validation row's partner has its length, wherever its answers begin") {
  const auto partners = [](const std::function<void(Index, Sequence)>& finish, Index rows) {
    TokenList found(rows, -1);
    for (const PromptPair& pair : validation_pairs(numbered_task(rows, finish)).rows)
      found[pair.clean[0] - 1] = pair.corrupted[0] - 1;
    return found;
  };
  const auto masked = [](Index index, Sequence row) {
    row.targets[1] = 1;
    row.present[3] = index % 2;
    row.present[2] = index != 4;
  };
  CHECK(partners(masked, 5) == TokenList{2, 3, 0, 1, -1});
  const PromptPairs pairs = validation_pairs(numbered_task(5, masked));
  CHECK(pairs.rows[0].padding == TokenList{1, 1, 1, 0});
  CHECK(pairs.rows[1].padding == TokenList{1, 1, 1, 1});

  CHECK(partners([](Index index, Sequence row) { row.targets[index == 4 ? 3 : index % 2] = 1; }, 5) ==
        TokenList{2, 3, 0, 1, -1});

  const TokenList mixed =
      partners([](Index index, Sequence row) { row.targets[3] = row.targets[index % 2] = 1; }, 20);
  Index unlike = 0;
  for (Index row = 0; row < 20; ++row) unlike += mixed[row] % 2 != row % 2 ? 1 : 0;
  CHECK(unlike > 4);
}

TEST_CASE("a validation row is never corrupted by its equal") {
  const auto all_but_one_equal = [](Index index, Sequence row) {
    row.tokens[0] = index == 7 ? 2 : 1;
    row.targets[3] = 1;
  };
  const PromptPairs pairs = validation_pairs(numbered_task(20, all_but_one_equal));
  CHECK(pairs.rows.size() == 20);
  for (const PromptPair& pair : pairs.rows) CHECK(pair.corrupted[0] == 3 - pair.clean[0]);
  CHECK_REFUSED(
      validation_pairs(numbered_task(7, all_but_one_equal)),
      "the same length, so no pairs can be made from them; give a file of clean and corrupted prompts "
      "with --pairs");
  CHECK_REFUSED(validation_pairs(numbered_task(0, all_but_one_equal)), "there are no validation rows");
  CHECK_REFUSED(validation_pairs(numbered_task(7, [](Index, Sequence) {})), "found with an answer");
}

TEST_CASE_FIXTURE(PairFolder,
                  "validation pairs of examples keep the task's tokenizer and its markers in line") {
  const Task task =
      examples_task(put(scratch / "e.csv", "input,answer\na b,x\nb a,y\na b c,z\n"), {.validation_share = 1});
  CHECK(spelt_out(validation_pairs(task)) ==
        "<bos> a b <sep> <bos>|<bos> b a <sep> <bos>||\n<bos> b a <sep> <bos>|<bos> a b <sep> <bos>||");
}

TEST_CASE("pairs that a model cannot run are refused") {
  const auto check = [](const std::function<void(PromptPair&)>& change) {
    const PromptPair good{
        .clean = {1, 2}, .corrupted = {9, 2}, .answer = {4}, .extras = {{"w", zeros({1, 2})}}};
    PromptPairs pairs{.rows = {good, good}};
    change(pairs.rows[1]);
    check_pairs(pairs, 10, 2);
  };
  CHECK_NOTHROW(check([](PromptPair&) {}));
  CHECK_NOTHROW(check([](PromptPair& pair) {
    pair.answer.clear();
    pair.targets = {ignored_target, 0};
  }));
  CHECK_REFUSED(check_pairs({}, 10, 2), "there are no pairs");
  CHECK_REFUSED(check([](PromptPair& pair) { pair.clean.clear(); }), "pair 2: the clean prompt is empty");
  CHECK_REFUSED(check([](PromptPair& pair) { pair.corrupted = {3}; }), "has 1: 1 2 against 3.");
  CHECK_REFUSED(check([](PromptPair& pair) { pair.clean = pair.corrupted = {1, 2, 3}; }), "context of 2");
  CHECK_REFUSED(check([](PromptPair& pair) { pair.clean[0] = -1; }), "clean prompt has the token id -1");
  CHECK_REFUSED(check([](PromptPair& pair) { pair.corrupted[0] = 10; }),
                "corrupted prompt has the token id 10");
  CHECK_REFUSED(check([](PromptPair& pair) { pair.answer = {10}; }), "the answer has the token id 10");
  CHECK_REFUSED(check([](PromptPair& pair) { pair.wrong = {10}; }), "wrong answer has the token id 10");
  CHECK_REFUSED(check([](PromptPair& pair) { pair.targets = {-2, 1}; }), "targets has the token id -2");
  CHECK_REFUSED(check([](PromptPair& pair) {
                  pair.answer.clear();
                  pair.targets = {ignored_target, ignored_target};
                }),
                "the pair has no answer");
  CHECK_REFUSED(check([](PromptPair& pair) { pair.targets = {1, 2, 3}; }), "`targets` has 3 values");
  CHECK_REFUSED(check([](PromptPair& pair) { pair.padding = {1, 1, 1}; }), "`padding` has 3 values");
  CHECK_REFUSED(check([](PromptPair& pair) { pair.padding = {0, 0}; }), "all padding");
  CHECK_REFUSED(check([](PromptPair& pair) { pair.extras.clear(); }), "are none, but those of pair 1");
  CHECK_REFUSED(check([](PromptPair& pair) { pair.extras[0].name = "v"; }), R"(are "v" f32 [1, 2], but)");
  CHECK_REFUSED(check([](PromptPair& pair) { pair.extras[0].tensor = zeros({1, 3}); }), "[1, 3], but");
  CHECK_REFUSED(check([](PromptPair& pair) {
                  pair.extras[0].tensor = zeros({1, 2}, DType::i32);
                }),
                "i32 [1, 2], but");
  CHECK_REFUSED(check([](PromptPair& pair) { pair.extras[0].tensor = zeros({2, 2}); }), "give it one row");
  CHECK_REFUSED(check([](PromptPair& pair) { pair.extras[0].tensor = {}; }), "is undefined");
}

TEST_CASE("a pair's place and tokens are safe to show, and short") {
  const PromptPairs pairs{.name = "a\x1b.csv", .rows = {{.line = 7}, {}}};
  CHECK(pairs.place(0) == "a\\x1b.csv line 7");
  CHECK(pairs.place(1) == "pair 2");
  CHECK(pairs.shown(TokenList(10'000, 5)).size() < 200);
}

}  // namespace
}  // namespace headlight::testing
