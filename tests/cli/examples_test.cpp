#include <doctest/doctest.h>

#include "process.h"

namespace headlight::testing {
namespace {

// Three examples, learnt by heart. Their words mean something to a browser, a spreadsheet and a terminal.
struct LearntExamples {
  ScratchFolder scratch;
  std::string run = scratch / "run";
  std::string file = scratch / "a.csv";
  Arguments flags =
      Arguments{"examples", "--data", file, "--validation", scratch / "b.csv", "--answer-field", "y"} +
      words("--batch 6 --d-model 16 --lr 0.02 --warmup 5 --probe-every 0 --threads 1");
  Outcome trained;

  LearntExamples() {
    write_file(file, "input,y\na b,<script>\nb a,=1+1 \x1b[2J a\nb b,a a\n");
    write_file(scratch / "b.csv", "input,y\na b,<script>\nb c,a\n");
    trained = headlight(Arguments{"train", "--steps", "120", "--out", run} + flags);
    REQUIRE_MESSAGE(trained.status == 0, trained.err);
  }
};

TEST_CASE_FIXTURE(LearntExamples, "every command speaks the examples' words, with their files gone") {
  CHECK(contains(trained.err, "<bos> a b <sep> → <script> <end>"));
  CHECK(contains(trained.err, "1 of the 2 validation examples also occur in training"));
  CHECK(contains(trained.out, "by whole answer"));
  CHECK(contains(trained.out, "more examples would help"));
  const Arguments briefly = {"train", "--steps", "1", "--out", scratch / "brief"};
  CHECK(contains(headlight(briefly + flags).out, "has not learnt the task"));
  fs::rename(file, scratch / "copy.csv");
  fs::remove(scratch / "b.csv");

  CHECK(headlight({"generate", run, "--prompt", "b a"}).out == "=1+1 \\x1b[2J a\n");
  CHECK(contains(headlight({"generate", run, "--prompt", "c a"}).err, "no training example has \"c\""));
  CHECK(contains(headlight({"generate", run, "--prompt", "d a"}).err,
                 "\"d\" is not in the model's vocabulary"));
  CHECK(contains(headlight({"generate", run, "--prompt", "a b a"}).err,
                 "is 3, and that of the training inputs 2;"));
  CHECK(!contains(headlight({"generate", run, "--prompt", "a a"}).err, "length"));
  CHECK(contains(headlight({"eval", run, "--json"}).out, "whole_accuracy"));

  const Outcome own = headlight({"inspect", run, "--text", "b a", "--head", "0.0"});
  CHECK(contains(own.err, "the model's own answer after the arrow: <bos> b a <sep> → =1+1 \\x1b[2J a <end>"));
  CHECK(!contains(own.out + own.err, "\x1b"));
  CHECK(!contains(own.out, "whole answers"));  // against its own answer, it would always be right
  CHECK(contains(headlight({"inspect", run, "--text", "b a", "--answer", "b"}).err, "<sep> → b <end>"));
  CHECK(contains(headlight({"inspect", run, "--text", "b b", "--corrupt", "a b"}).out, "Patching"));

  succeed({"report", run, "--out", scratch / "page.html", "--text", "a b"});
  CHECK(contains(read_file(scratch / "page.html"), "1 of the 2 validation examples also occur in training"));
  const Outcome measured = headlight({"eval", run, "--data", scratch / "copy.csv"});
  CHECK(contains(measured.err, "is the data that the model was trained on"));
  CHECK(contains(measured.out, "1.0000"));
  write_file(scratch / "other.jsonl", R"({"input": ["a", "b"], "y": "<script>"})");
  const Outcome other = headlight({"eval", run, "--data", scratch / "other.jsonl"});
  CHECK(other.status == 0);
  CHECK(!contains(other.err, "trained on"));
}

TEST_CASE("a model that goes on with other examples is told that it may know the held-out ones") {
  const ScratchFolder scratch;
  const std::string table = "input,answer\na b,x\nb a,y\nb b,x\n";
  write_file(scratch / "a.csv", table);
  write_file(scratch / "b.csv", table + "a a,y\n");
  const auto train = [&](const char* data, const char* out, const Arguments& more) {
    return headlight(
        Arguments{"train", "examples", "--steps", "1", "--data", scratch / data, "--out", scratch / out} +
        more);
  };
  const Outcome first = train("a.csv", "first", {});
  CHECK(contains(first.out, "one to search on and one to hold out"));  // and none on random tokens
  CHECK(!contains(train("a.csv", "same", {"--from", scratch / "first"}).err, "picked anew"));
  CHECK(contains(train("b.csv", "other", {"--from", scratch / "first"}).err, "picked anew"));
}

TEST_CASE("a sweep over tasks of examples has their whole answers") {
  const ScratchFolder scratch;
  succeed(Arguments{"sweep", "--out", scratch / "all"} +
          words("--task sort --vary task=sort,reverse,lookup,modular --steps 1 --d-model 16 --jobs 1"));
  CHECK(contains(read_file(scratch / "all/results.csv"), "val_accuracy,val_whole_accuracy,"));
  CHECK(load_model_settings(scratch / "all/task-modular").model.context == 3);
  CHECK(contains(headlight({"generate", scratch / "all/task-sort", "--prompt", "7 2 9"}).err,
                 "is 3, and that of the training inputs 6;"));
}

TEST_CASE("a sweep says which rules its runs share, and goes on without a damaged summary") {
  const ScratchFolder scratch;
  const Arguments sweep =
      Arguments{"sweep", "--out", scratch / "all"} +
      words(
          "reverse --vary seed=1,2 --context 7 --d-model 16 --heads 1 --steps 200 --batch 16 "
          "--lr 0.01 --warmup 10 --probe-every 0 --jobs 1");
  CHECK(contains(headlight(sweep).out, "In 2 of 2 runs, a head attends to the mirror position"));
  const std::string results = read_file(scratch / "all/results.csv");
  CHECK(contains(results, "val_whole_accuracy,accuracy_with_rules,needed_heads,explained_heads,"));
  CHECK(contains(results, ",1.0000,1.0000,1,1,"));

  write_file(scratch / "all/seed-1/rule_summary.json", R"({"format_version": 1, "whole_accuracy": "high"})");
  const Outcome again = headlight(sweep);
  CHECK(again.status == 0);
  CHECK(contains(again.err, "rule_summary.json is damaged"));
  CHECK(contains(again.out, "In 1 of 1 run, a head attends"));

  write_file(scratch / "all/seed-1/rule_summary.json", R"({"format_version": 99})");
  const Outcome later = headlight(sweep);
  CHECK(contains(later.err, "rule_summary.json has format_version 99"));
}

TEST_CASE("a sweep does not count untested heads as not needed") {
  const ScratchFolder scratch;
  succeed(Arguments{"sweep", "--out", scratch / "all"} +
          words("reverse --vary seed=1,2 --context 7 --d-model 16 --steps 1 --jobs 1"));
  CHECK(!contains(read_file(scratch / "all/seed-1/rule_summary.json"), "needed_heads"));
  CHECK(!contains(read_file(scratch / "all/results.csv"), ",0,0,"));
}

TEST_CASE_FIXTURE(LearntExamples, "a row that is too long for the window names that flag") {
  const Arguments narrow = {"train", "--window", "2", "--context", "16", "--out", scratch / "narrow"};
  CHECK(contains(headlight(narrow + flags).err, "no shorter --window"));
}

TEST_CASE("inspect says when --data is the training text, and measures no loss on random tokens for a run") {
  const ScratchFolder scratch;
  const std::string run = scratch / "run";
  train_quietly(run, tiny_text_config(scratch / "text.txt"));
  const Outcome on_text = headlight({"inspect", run, "--data", scratch / "text.txt"});
  CHECK(contains(on_text.err, "is the data that the model was trained on"));
  CHECK(contains(on_text.out, "text.txt (training data included)"));

  CHECK(contains(headlight({"inspect", run, "--json"}).out, "\"evaluation\""));
  fs::remove(scratch / "text.txt");
  const Outcome without = headlight({"inspect", run, "--json"});
  CHECK(without.status == 0);
  CHECK(contains(without.err, "are left out"));
  CHECK(!contains(without.out, "\"evaluation\""));
  CHECK(headlight({"inspect", run, "--effects"}).status == 2);
}

}  // namespace
}  // namespace headlight::testing
