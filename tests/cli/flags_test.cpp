#include "process.h"

namespace headlight::testing {
namespace {

struct TinyRun {
  TinyRun() {
    RunConfig config = tiny_text_config(scratch / "text.txt");
    config.tokenizer = "bytes";
    train_quietly(folder, config);
  }
  ScratchFolder scratch;
  std::string folder = scratch / "run";
};

void check_same_output(const Arguments& typed, const Arguments& plain) {
  const Outcome outcome = headlight(typed);
  CAPTURE(outcome.err);
  CHECK(outcome.status == 0);
  CHECK(outcome.out == headlight(plain).out);
}

TEST_CASE("the subcommand may follow --help, --version or --") {
  check_same_output(words("--help train"), words("train --help"));
  check_same_output(words("--version train"), words("--version"));
  check_same_output(words("-- describe --json"), words("describe --json"));
}

TEST_CASE("text arrives as it was typed") {
  const TinyRun run;
  const Arguments generate = {"generate", run.folder, "--max-tokens", "1"};
  for (const std::string text :
       {"{}", "[[aabb]]", "[a,b]", "%%", "++", "--", "--help", "a=b", "'a' \\n", " train "}) {
    CAPTURE(text);
    CHECK(headlight(generate + Arguments{"--prompt", text}).out.starts_with(text));
    CHECK(headlight(generate + Arguments{"--prompt=" + text}).out.starts_with(text));
  }
  check_same_output(generate + words("--prompt= --seed 1"), generate + words("--seed 1"));
  for (const std::string name : {"{}", "[[aabb]]", "1"}) {
    fs::copy(run.folder, run.scratch / name, fs::copy_options::recursive);
    CHECK(headlight({"eval", "--json", name}, [&] {
            fs::current_path(run.scratch.path());
          }).out.starts_with("{"));
  }
}

TEST_CASE("train and sweep take flags as other tools spell them") {
  const ScratchFolder scratch;
  const Arguments typed =
      tiny + words(
                 "--d_model 8 --Steps 1e1 --optimizer Muon --tied --tied false --norm_bias No "
                 "--ffn-bias=false --ffn-bias --freeze L0H1 --ablate [L1H0]");
  succeed(Arguments{"train", "Induction", "--out", scratch / "typed"} + typed);
  succeed(Arguments{"sweep", "--vary", "seed=[0, 1]", "--out", scratch / "sweep"} + typed);
  succeed(
      Arguments{"train", "--out", scratch / "plain"} + tiny +
      words(
          "--d-model 8 --steps 10 --optimizer muon --norm-bias=false --ffn-bias --freeze 0.1 --ablate 1.0"));
  CHECK(same_weights(scratch / "typed", scratch / "plain"));
  CHECK(same_weights(scratch / "sweep/seed-0", scratch / "plain"));
}

TEST_CASE("the other subcommands take them so too") {
  const TinyRun run;
  const auto on_run = [&](const char* subcommand, const char* flags) {
    return Arguments{subcommand, run.folder} + words(flags);
  };
  check_same_output(words("describe Char_Fast --d_model 2e2 --tied True --json on"),
                    words("describe char-fast --d-model 200 --tied --json"));
  check_same_output(on_run("eval", "--ablate L0H1 --ablate [1.0] --ablation Zero --json false"),
                    on_run("eval", "--ablate 0.1,1.0 --ablation zero"));
  check_same_output(
      on_run("inspect", "--head L0H1 --scores_only --sample 1e2 --tokens") + Arguments{"[1, 2, 3]"},
      on_run("inspect", "--head 0.1 --scores-only --sample 100 --tokens 1,2,3"));
  for (const char* list : {"[1, 2]", "1 2", "[[1, 2]]", "(1, 2,)"}) {
    check_same_output(on_run("generate", "--max_tokens 1e1 --tokens") + Arguments{list},
                      on_run("generate", "--max-tokens 10 --tokens 1,2"));
  }
  succeed(on_run("report", "--tokens") + Arguments{"[1, 2]", "--out", run.scratch / "page.html"});
  succeed(words("bench Toy --precision F32 --batch 1e0 --seconds 0 --json true"));
}

TEST_CASE("a fine-tune takes its source's dropout, unless a flag or a config gives one") {
  const ScratchFolder scratch;
  const std::string source = scratch / "source";
  RunConfig config = tiny_text_config(scratch / "text.txt");
  config.model.dropout = 0.25;
  train_quietly(source, config);
  write_file(scratch / "from.json", R"({"from": ")" + source + R"("})");
  write_file(scratch / "none.json", R"({"dropout": 0})");
  const Arguments shared = {"--data", scratch / "text.txt", "--steps", "1", "--out", scratch / "out"};
  const auto dropout = [&](const Arguments& arguments) {
    fs::remove_all(scratch / "out");
    succeed(arguments + shared);
    for (const auto& entry : fs::recursive_directory_iterator(scratch / "out")) {
      if (entry.path().filename() == "config.json") return read_config(entry).model.dropout;
    }
    return -1.0;
  };
  CHECK(dropout({"train", "--from", source}) == 0.25);
  CHECK(dropout({"train", "char", "--config", scratch / "from.json"}) == 0.25);
  CHECK(dropout({"train", "--from", source, "--dropout", "0"}) == 0);
  CHECK(dropout({"train", "--from", source, "--config", scratch / "none.json"}) == 0);
  CHECK(dropout({"sweep", "--vary", "from=" + source, "--dropout", "0"}) == 0);
  CHECK(dropout({"sweep", "--vary", "from=" + source}) == 0.25);
  succeed({"sweep", "--resume", scratch / "out", "--steps", "2"});
}

TEST_CASE("each subcommand says once what it read, and takes its encoding") {
  const TinyRun run;
  std::string text;
  for (int line = 0; line < 80; ++line) text += "the caf\xe9\n";
  write_file(run.scratch / "western.txt", text);
  const Arguments data = {"--data", run.scratch / "western.txt", "--encoding", "windows-1252"};
  const Arguments brief = tiny + words("--layers 1 --steps 1 --out");
  for (const Arguments& arguments :
       {Arguments{"train"} + brief + Arguments{run.scratch / "new"},
        words("sweep --vary seed=1,2") + brief + Arguments{run.scratch / "sweep"},
        Arguments{"eval", run.folder}, Arguments{"inspect", run.folder}}) {
    const Outcome outcome = headlight(arguments + data);
    CAPTURE(outcome.err);
    CHECK(outcome.status == 0);
    CHECK(contains(outcome.err, "western.txt"));
    CHECK(outcome.err.find("western.txt") == outcome.err.rfind("western.txt"));
  }
  CHECK(contains(headlight({"eval", run.folder, "--encoding", "latin1"}).err, "need --data"));
}

TEST_CASE("a word that fits nowhere names the flag before it") {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {"train --data a.txt b.txt", "--data, that takes one path"},
      {"train char --data a.txt b.txt c.txt", "--data, that takes one path"},
      {"sweep --data a.txt b.txt", "--data, that takes one path"},
      {"describe --data a.txt b.txt", "--data, that takes one path"},
      {"eval run --data a.txt b.txt", "--data, that takes one path"},
      {"inspect --data a.txt b.txt run", "--data, that takes one path"},
      {"inspect run --tokens [1, 2]", "--tokens, that takes one list"},
      {"generate run --prompt two words", "--prompt, that takes one value"},
      {"train --tied maybe", "--tied, that takes true, false or nothing"},
      {"train --tied=maybe", "--tied: expected true or false"},
      {"generate run --tokens [[1],[2]]", "--tokens: expected a whole number"},
      {"generate run --tokens 1,,2", "--tokens: expected a whole number"},
      {"generate run --prompt", "--prompt"},
      {"eval run --bogus 3", "--bogus"},
      {"eval", "MODEL"}};
  for (const auto& entry : cases) {
    const Outcome outcome = headlight(words(entry.first));
    CAPTURE(outcome.err);
    CHECK(outcome.status == 2);
    CHECK(contains(outcome.err, entry.second));
  }
}

}  // namespace
}  // namespace headlight::testing
