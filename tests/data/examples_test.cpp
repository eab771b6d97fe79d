#include <headlight/autograd/ops.h>
#include <headlight/data/examples.h>
#include <headlight/data/hdf5.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "helpers.h"

namespace headlight::testing {
namespace {

using Ids = std::vector<Token>;
using Lines = std::vector<std::string>;

// Each validation row, as its prompt and its answer.
Lines shown_rows(const Task& task) {
  Lines lines;
  for (Index i = 0; i < task.info().validation_rows; ++i) {
    const Batch row = task.validation(1, i);
    const Ids tokens = row.tokens.to_vector<Token>();
    Ids answer = row.targets.to_vector<Token>();
    const auto first =
        std::ranges::find_if(answer, [](Token target) { return target >= 0; }) - answer.begin();
    std::erase(answer, ignored_target);
    lines.push_back(display_example(std::span(tokens).first(first + 1), answer, task.info().tokenizer));
  }
  return lines;
}

std::string all_said(const Task& task) {
  return fmt::format("{}\n{}", fmt::join(task.info().notes, "\n"),
                     fmt::join(task.info().warnings, "\nwarning: "));
}

bool says(const Task& task, std::string_view part) { return all_said(task).find(part) != std::string::npos; }

struct ExampleFolder {
  ScratchFolder scratch;

  Task whole(const std::string& name, std::string_view contents, ExampleOptions options = {}) const {
    options.validation_share = 1;
    return examples_task(put(scratch / name, contents), options);
  }

  Lines rows_of(const std::string& body, const ExampleOptions& options = {}) const {
    return shown_rows(whole("a.tsv", "input\tanswer\n" + body, options));
  }

  std::filesystem::path npy(const std::string& shape, const Ids& ids) const {
    const std::string header = "{'descr': '<i4', 'fortran_order': False, 'shape': " + shape + ", }\n";
    return put(scratch / "a.npy", std::string("\x93NUMPY\1") + '\0' + static_cast<char>(header.size()) +
                                      '\0' + header + raw(ids));
  }

  std::filesystem::path hdf5(const Ids& tokens, const Ids& targets) const {
    Hdf5Writer out(scratch / "a.h5");
    out.write("tokens", tensor({2, std::ssize(tokens) / 2}, tokens));
    out.write("targets", tensor({2, std::ssize(targets) / 2}, targets));
    out.commit();
    return scratch / "a.h5";
  }
};

TEST_CASE_FIXTURE(ExampleFolder, "a row is BOS, the input, a separator and the answer, padded on the right") {
  const Task task = whole("a.csv", "input,answer\n10 9 2,2 9 10\n2 9,2 9\n");
  const Batch batch = task.validation(2);
  // <bos> <sep> <end> 2 9 10
  CHECK(batch.tokens.to_vector<Token>() == Ids{0, 5, 4, 3, 1, 3, 4, 5, 0, 3, 4, 1, 3, 4, 0, 0});
  CHECK(batch.targets.to_vector<Token>() == Ids{-1, -1, -1, -1, 3, 4, 5, 2, -1, -1, -1, 3, 4, 2, -1, -1});
  CHECK(batch.padding.to_vector<Token>() == Ids{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0});
  CHECK(task.info().vocabulary == 6);
  CHECK(says(
      task, "line 2 as the model sees it, with the loss after the arrow: <bos> 10 9 2 <sep> → 2 9 10 <end>"));

  CHECK(rows_of("1 2\t2 1\n3 4\t4 3\n") == Lines{"<bos> 1 2 <sep> → 2 1", "<bos> 3 4 <sep> → 4 3"});
  CHECK(rows_of("1 + 2 =\t3\n4 + 8 =\t12\n") == Lines{"<bos> 1 + 2 = → 3", "<bos> 4 + 8 = → 12"});
}

TEST_CASE_FIXTURE(ExampleFolder, "every format and every way to write a list gives the same task") {
  const std::string expected = whole("a.csv", "input,answer\n3 1 12,1 3 12\n7,7\n").info().fingerprint;
  const std::vector<std::pair<const char*, const char*>> files = {
      {"a.csv", "Answer;id;Input\r\n[1, 3, 12];1;[3, 1, 12]\r\n[7];2;[7]\r\n"},
      {"a.csv", "input,answer\n\"3,1,12\",\"1, 3, 12\"\n7,7\n"},
      {"a.csv", "input,answer\n3;1;12,1|3|12\n7,7\n"},
      {"a.tsv", "input\tanswer\n[ 3  1 12]\t(1, 3, 12)\n[7]\t(7,)\n"},
      {"a.txt", "input\tanswer\n['3', '1', '12']\t 1  3 12 \n['7']\t7\n"},
      {"a.jsonl", "{\"input\": \"3 1 12\", \"answer\": \"1 3 12\"}\n{\"input\": 7, \"answer\": 7}\n"},
      {"a.json",
       R"({"data": [{"input": ["3", "1", "12"], "answer": "1 3 12"}, {"input": ["7"], "answer": 7}]})"}};
  for (const auto& file : files) {
    CAPTURE(file.second);
    CHECK(whole(file.first, file.second).info().fingerprint == expected);
  }
  CHECK(whole("a.jsonl", "{\"q\": {\"x\": \"3 1 12\"}, \"y\": \"1 3 12\"}\n{\"q\": {\"x\": 7}, \"y\": 7}\n",
              {.field = "q.x", .answer_field = "y"})
            .info()
            .fingerprint == expected);
}

TEST_CASE_FIXTURE(ExampleFolder, "a column is split in one way, and the notes say which") {
  CHECK(rows_of("12+3\t15\n4+4\t8\n")[0] == "<bos> 1 2 + 3 <sep> → 1 5 <end>");
  CHECK(rows_of("a good film\tyes\nbad\tno\n")[1] == "<bos> bad <sep> → no");
  CHECK(rows_of("12\t12\n10\t10\n11\t11\n5 13\t5 13\n")[0] == "<bos> 12 <sep> → 12 <end>");
  CHECK(rows_of("(())\ty\n()(\tn\n")[0] == "<bos> ( ( ) ) <sep> → y");
  CHECK(rows_of("( 1 + 2 )\t3\n( 2 * 2 ) + 1\t5\n")[0] == "<bos> ( 1 + 2 ) <sep> → 3");
  CHECK(rows_of("1,5 2,5\t4\n0,5 0,75\t1\n")[0] == "<bos> 1,5 2,5 <sep> → 4");
  CHECK(rows_of("well, yes\ta\nno, not so\tb\n")[0] == "<bos> well, yes <sep> → a");
  CHECK(rows_of("['new york', 'rome']\trome\n['oslo']\toslo\n")[0] == "<bos> \"new york\" rome <sep> → rome");

  const Task names = whole("a.csv", "input,answer\nab,x\nbé,y\na c,z\n");
  CHECK(shown_rows(names)[2] == "<bos> a \" \" c <sep> → z");
  CHECK(says(names, "each input is split into characters (1 of 3 have a space)"));

  using Split = ExampleLayout::Split;
  CHECK(rows_of("12\tab\n3\tc\n", {.split = Split::words})[0] == "<bos> 12 <sep> → ab");
  CHECK(rows_of("1 2\tc\n3 4\td\n", {.split = Split::characters})[0] == "<bos> 1 \" \" 2 <sep> → c");
}

TEST_CASE_FIXTURE(ExampleFolder, "markers and other words come first, then numbers by value") {
  const Task task = whole("a.csv", "input,answer\n10 -2 x 1e2 <sep>,0.5\n9 -10 nan +3,<unk>\n");
  const Tokenizer tokenizer = task.info().tokenizer.value_or(Tokenizer::bytes());
  Lines words;
  for (Token token = 0; token < tokenizer.size(); ++token) words.push_back(tokenizer.display(token));
  CHECK(fmt::format("{}", fmt::join(words, " ")) ==
        "<bos> <<sep>> <end> <sep> <unk> nan x -10 -2 0.5 +3 9 10 1e2");
  CHECK_REFUSED(task.info().examples->prompt("9 11", tokenizer),
                "the word \"11\" is not in the model's vocabulary");
  CHECK(task.info().examples->prompt("[9, 10]", tokenizer) == Ids{0, 11, 12, 1});
}

TEST_CASE_FIXTURE(ExampleFolder, "ids in JSON lists keep their values") {
  const Task task =
      whole("a.jsonl", "{\"input\": [5, 0], \"answer\": 5}\n{\"input\": [2, 3], \"answer\": \"no\"}\n");
  CHECK(task.validation(2).tokens.to_vector<Token>() == Ids{6, 5, 0, 7, 6, 2, 3, 7});
  CHECK(task.validation(2).targets.to_vector<Token>() == Ids{-1, -1, -1, 5, -1, -1, -1, 9});
  CHECK_REFUSED(whole("a.jsonl", R"({"input": [2000000000], "answer": 1})"), "write the lists as text");
}

TEST_CASE_FIXTURE(ExampleFolder, "a model's own tokenizer lends the markers") {
  const Task task = whole("a.csv", "input,answer\nab,c\nd,ef\n", {.tokenizer = Tokenizer::bytes()});
  CHECK(task.validation(1).tokens.to_vector<Token>() == Ids{2, 'a', 'b', '\n', 'c'});
  CHECK(task.validation(1).targets.to_vector<Token>() == Ids{-1, -1, -1, 'c', 3});
  CHECK_REFUSED(rows_of("ab\tc\nba\tc\n", {.tokenizer = Tokenizer::characters("abc")}), "no token to spare");
}

TEST_CASE_FIXTURE(ExampleFolder, "a bad example is named with its line") {
  CHECK_REFUSED(rows_of("1 2\t3\n\n4 5\t \n"), "a.tsv line 4: the answer is empty");
  CHECK_REFUSED(rows_of("1 2\t3\n4 5\n"), "a.tsv line 3: the answer is empty");
  CHECK_REFUSED(rows_of("1 2\t[3, 4]\n4 5\t[]\n"), "a.tsv line 3: the answer is empty");
  CHECK_REFUSED(rows_of("1 2\t3\n4 5 6 7\t8\n", {.context = 5}), "line 3: the row has 6 tokens, too long");
  CHECK_REFUSED(rows_of("1 2\t3\n", {.vocabulary = 4}), "6 kinds of token");
  CHECK_REFUSED(rows_of(""), "has no examples");
  CHECK_REFUSED(whole("a.csv", "input,label\na,b\n"),
                "line 1: the header has no column \"answer\"; its columns");
  const std::string first = "{\"input\": [1], \"answer\": 2}\n";
  CHECK_REFUSED(whole("a.jsonl", first + R"({"input": [1]})"), "line 2: the record has no field \"answer\"");
  CHECK_REFUSED(whole("a.jsonl", first + R"({"input": [1], "answer": null})"), "line 2: the answer is empty");
  CHECK_REFUSED(whole("a.jsonl", first + R"({"input": [[1]], "answer": 2})"), "line 2: \"input\" must be");
  CHECK(says(whole("a.csv", "input,answer\n1 2,3\n,4\n"), "line 3: the input is empty"));
}

TEST_CASE_FIXTURE(ExampleFolder, "no way of splitting loses a part of an example in silence") {
  CHECK(rows_of("(())\ty\n())\tn\n")[1] == "<bos> ( ) ) <sep> → n");  // the last token is no separator
  CHECK_REFUSED(rows_of("1,2\ta\n1|2,3\tb\n"), "line 3: the list \"1|2,3\" has two kinds of separator");
  for (const char* other : {"(3,5)", "[3|5]", "[3 5]", "3,5"}) {
    CAPTURE(other);
    CHECK(says(whole("a.tsv", fmt::format("input\tanswer\n[3,5]\ta\n{}\tb\n", other)),
               fmt::format(R"(line 3: the list "{}" has other brackets or separators than "[3,5]" in line 2)",
                           other)));
  }
  CHECK(whole("a.tsv", "input\tanswer\n[3,5]\t1|2\n[7]\t7\n[3, 4]\t2|1\n").info().warnings.empty());
  for (const char* separator : {",", ";", "\t"}) {
    CAPTURE(separator);
    CHECK(says(whole("a.csv", fmt::format("input{0}answer\n\"a b{0}x\nc d\"{0}y\ne f{0}z\n", separator)),
               "line 2: a quoted cell holds line ends and separators"));
  }
  std::string lists;
  for (int i = 0; i < 30; ++i) lists += fmt::format("{},{}\ta\n", i, i + 1);
  CHECK_REFUSED(rows_of(lists + "3,,4\ta\n"), "line 32: expected a flat list");
  CHECK(says(whole("a.tsv", "input\tanswer\n1 2\t2\n\" hi\tq\nbye \"\tq\n"), "line 3: a quoted cell holds"));
  CHECK_REFUSED(whole("a.jsonl", R"({"input": "a", "answer": 123456789012345678901234})"),
                "put it in quotes");
}

TEST_CASE_FIXTURE(ExampleFolder, "held-out rows come from all over the file, and training never has them") {
  std::string table = "input,answer\n";
  for (int i = 0; i < 200; ++i) table += fmt::format("{} {},{}\n", i / 10, i % 10, i < 100 ? "low" : "high");
  const Task task = examples_task(put(scratch / "a.csv", table), {.validation_share = 0.2});
  const Lines held = shown_rows(task);
  REQUIRE(held.size() == 40);
  const auto low = std::ranges::count_if(held, [](const std::string& row) { return row.ends_with("low"); });
  CHECK((low >= 10 && low <= 30));
  CHECK(task.info().warnings.empty());

  std::set<Ids> rows;
  for (const Tensor& tokens : {task.batch(1, 0, 1000).tokens, task.batch(2, 7, 1000).tokens}) {
    for (Index i = 0; i < 1000; ++i) rows.insert(select(tokens, 0, i).to_vector<Token>());
  }
  CHECK(rows.size() == 160);
  for (Index i = 0; i < 40; ++i) CHECK(!rows.contains(task.validation(1, i).tokens.to_vector<Token>()));
}

TEST_CASE_FIXTURE(ExampleFolder, "validation rows that training has, or whose words it lacks, are counted") {
  const Task task = examples_task(put(scratch / "a.csv", "input,answer\n1 2,3\n2 1,3\n1 2,3\n"),
                                  {.validation = put(scratch / "b.jsonl", R"([{"input": "1 1", "answer": 2},
                                                                {"input": "1 2", "answer": 3},
                                                                {"input": "2 7", "answer": 3},
                                                                {"input": "1 2", "answer": 3}])")});
  CHECK(says(task, "2 of the 4 validation examples also occur in training"));
  CHECK(says(task, "b.jsonl line 2;"));
  CHECK(task.info().validation_rows_in_training == 2);
  CHECK(
      says(task, "1 of the 4 validation examples have a token that no training example has, such as \"7\""));
}

TEST_CASE_FIXTURE(ExampleFolder, "arrays are taken as they are") {
  const auto all = [](const std::filesystem::path& file, Index answer_from = 0) {
    return examples_task(file, {.validation_share = 1, .answer_from = answer_from});
  };
  const Ids ids = {4, 1, 2, 3, 6, 5, 0, -1};
  const Batch batch = all(npy("(2, 4)", ids), 2).validation(2);
  CHECK(batch.tokens.to_vector<Token>() == Ids{4, 1, 2, 6, 5, 0});
  CHECK(batch.targets.to_vector<Token>() == Ids{-1, 2, 3, -1, 0, -1});
  CHECK(batch.padding.to_vector<Token>() == Ids{1, 1, 1, 1, 1, 0});
  CHECK_REFUSED(all(npy("(2, 4)", ids), -1), "row 1: the answer is empty");
  CHECK_REFUSED(all(npy("(2, 4)", ids)), "--answer-from");
  CHECK_REFUSED(all(npy("(8,)", ids), 2), "shape is [8]");

  const Ids targets = {-1, 7, -1, 2, -1, -1, 1, -1};
  const Task task = all(hdf5(ids, targets));
  CHECK(task.validation(2).targets.to_vector<Token>() == targets);
  CHECK(task.info().vocabulary == 8);
  CHECK(says(task, "4 1 2 3 → -1 7 -1 2"));
  const Task by_column = all(npy("(2, 4)", ids), 2);
  CHECK(says(by_column, "no end token"));
  const ExampleOptions of_model{.validation_share = 1, .answer_from = 2, .layout = by_column.info().examples};
  CHECK(examples_task(hdf5(ids, targets), of_model).validation(2).targets.to_vector<Token>() == targets);
  CHECK(says(all(hdf5(ids, {-1, -1, 2, 3, -1, -1, 0, -1})), "move the targets one place"));
  CHECK_REFUSED(all(hdf5(ids, {1, 1, 1, 1, -100, 1, 1, -1})), "row 1: a target is -100");
  CHECK_REFUSED(all(hdf5(ids, {1, 1, 1, 1, -1, -1, -1, -1})), "row 1: the answer is empty");
  CHECK_REFUSED(all(hdf5(ids, {1, 1})), "the targets [2, 1]");
}

}  // namespace
}  // namespace headlight::testing
