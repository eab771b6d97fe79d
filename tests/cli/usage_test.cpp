#include <sys/resource.h>

#include "process.h"

namespace headlight::testing {
namespace {

TEST_CASE("help and version go to stdout") {
  const Outcome help = headlight({"--help"});
  CHECK(help.status == 0);
  for (const std::string& name : words("train inspect eval report generate export sweep describe bench")) {
    CAPTURE(name);
    CHECK(contains(help.out, "  " + name + " "));
    const Outcome own = headlight({name, "--help"});
    CHECK(own.status == 0);
    CHECK(contains(own.out, "headlight " + name + " "));
  }
  const Outcome printed = headlight({"--version"});
  CHECK(contains(printed.out, version()));
  CHECK(contains(printed.out, simd_target()));
  CHECK(contains(printed.out, blas_kernel()));
  CHECK(headlight({}).status == 2);
}

TEST_CASE("bad input exits with 2, names the cause and leaves no folder") {
  const ScratchFolder scratch;
  write_file(scratch / "empty.txt", "");
  write_file(scratch / "short.txt", "abc");
  write_file(scratch / "typo.json", R"({"hedas": 2})");
  const std::vector<std::pair<Arguments, std::string>> cases = {
      {words("train --heads 3"), "3 heads do not divide"},
      {words("train --bogus"), "--bogus"},
      {words("train --steps ten"), "--steps"},
      {words("train --steps -1"), "steps"},
      {words("train --lr nan"), "--lr"},
      {words("train --threads 0"), "--threads"},
      {words("train --precision f16"), "f32|bf16"},
      {words("train --ablate 2.0"), "2.0"},
      {words("train shakespeare"), "char-fast"},
      {words("train char"), "--data"},
      {{"train", "char", "--data", scratch / "missing.txt"}, "missing.txt"},
      {{"train", "char", "--data", scratch / "empty.txt"}, "empty"},
      {{"train", "char", "--data", scratch / "short.txt"}, "short.txt"},
      {{"train", "markov", "--data", scratch / "short.txt"}, "--task text"},
      {{"train", "--config", scratch / "typo.json"}, "hedas"},
      {words("train --layers 80 --d-model 65536"), "memory"},
      {words("train --context 60000000"), "memory"},
      {words("train --attention smeared"), "smeared"},
      {words("train \x1b[2J"), "\\x1b"},
      {words("sweep"), "--vary"},
      {words("sweep --vary colour=1,2"), "colour"},
      {words("sweep char --vary seed=1,2"), "--data"},
      {words("trian"), "trian"}};
  for (const auto& entry : cases) {
    const Outcome outcome = headlight(entry.first + Arguments{"--out", scratch / "run"});
    CAPTURE(outcome.err);
    CHECK(outcome.status == 2);
    CHECK(contains(outcome.err, entry.second));
    CHECK(outcome.out.empty());
    CHECK_FALSE(fs::exists(scratch / "run"));
  }
  CHECK(headlight({"train"}).status == 2);
  CHECK(headlight({"train", "--resume", scratch.path()}).status == 2);
}

#ifndef HEADLIGHT_SANITIZE  // ASan reserves terabytes of addresses
TEST_CASE("a memory limit counts when a model is too large") {
  const ScratchFolder scratch;
  const Outcome outcome =
      headlight(words("train --layers 24 --d-model 1024 --out") + Arguments{scratch / "run"}, [] {
        const rlimit limit{1 << 30, 1 << 30};
        setrlimit(RLIMIT_AS, &limit);
      });
  CHECK(outcome.status == 2);
  CHECK(contains(outcome.err, "needs about"));
}

TEST_CASE("patterns that would not fit in memory are scored in pieces, or refused with the remedy") {
  const ScratchFolder scratch;
  const auto capped = [](const Arguments& arguments) {
    return headlight(arguments, [] {
      const rlimit limit{1 << 30, 1 << 30};
      setrlimit(RLIMIT_AS, &limit);
    });
  };
  // One row's patterns take 400 MB, and making them whole takes three times that.
  write_file(scratch / "ids.bin", std::string(2 * 5200, '\0'));
  const Arguments train = words(
                              "train --task text --layers 1 --d-model 16 --heads 16 --d-head 2 --d-ff 0 "
                              "--vocab 3 --batch 1 --steps 1 --probe-every 0 --validation-share 0.5 --data") +
                          Arguments{scratch / "ids.bin", "--out", scratch / "run"};
  const Outcome too_long = capped(train + words("--context 100000"));
  CHECK(too_long.status == 2);
  CHECK(contains(too_long.err, "--context"));
  CHECK(contains(too_long.err, "needs about"));

  const Outcome trained = capped(train + words("--context 2500"));
  REQUIRE_MESSAGE(trained.status == 0, trained.err);
  const Arguments inspect = {"inspect", scratch / "run", "--scores-only", "--data", scratch / "ids.bin"};
  CHECK(capped(inspect).status == 0);
  const Outcome whole = capped(inspect + words("--head 0.0"));
  CHECK(whole.status == 2);
  CHECK(contains(whole.err, "--context"));
  CHECK(capped(inspect + words("--head 0.0 --context 100")).status == 0);
}
#endif

TEST_CASE("train prints results to stdout and plain progress to stderr, and flags override a config") {
  const ScratchFolder scratch;
  write_file(scratch / "mine.json", R"({"steps": 99, "seed": 3, "tied": true})");
  const Outcome outcome =
      headlight(words("train --steps 50 --steps 6 --tied=false --profile --tensorboard") + tiny +
                Arguments{"--config", scratch / "mine.json", "--out", scratch / "run"});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  CHECK(contains(outcome.out, "induction"));
  CHECK(contains(outcome.out, "validation loss"));
  CHECK(contains(outcome.out, "cross_entropy"));
  CHECK(contains(outcome.err, "step 6/6"));
  CHECK(contains(outcome.err, "tokens/s"));
  CHECK((outcome.out + outcome.err).find_first_of("\x1b\r") == std::string::npos);
  CHECK(file_names(scratch / "run/tensorboard").size() == 1);

  const RunConfig config = read_config(scratch / "run/config.json");
  CHECK(config.steps == 6);
  CHECK(config.seed == 3);
  CHECK_FALSE(config.model.tied);

  const Outcome wider =
      headlight({"train", "--from", scratch / "run", "--d-model", "32", "--out", scratch / "wider"});
  CHECK(wider.status == 2);
  CHECK(contains(wider.err, "keeps its shape"));
  const std::string parameters = std::to_string(load_model(scratch / "run").transformer->parameter_count());
  CHECK(
      contains(headlight({"describe", scratch / "run", "--json"}).out, "\"parameters\":" + parameters + ","));
}

TEST_CASE("bf16 changes the result, or says that it is not available") {
  const ScratchFolder scratch;
  const Arguments run = words("train --steps 2 --batch 4 --out");
  succeed(run + Arguments{scratch / "f32"});
  const Outcome outcome = headlight(run + Arguments{scratch / "bf16", "--precision", "bf16"});
  REQUIRE(outcome.status == 0);
  CHECK(contains(outcome.err, "uses f32") == !bf16_available());
  CHECK(same_weights(scratch / "f32", scratch / "bf16") == !bf16_available());
}

TEST_CASE("describe counts by formula") {
  for (const char* heads : {"1", "64"}) {
    const Outcome outcome = headlight(
        words("describe --json --layers 80 --d-model 8192 --d-ff 32768 --heads") + Arguments{heads});
    CHECK(contains(outcome.out,
                   "\"attention_parameters_per_layer\":268435456,\"ffn_parameters_per_layer\":536870912,"));
  }
  CHECK(contains(headlight({"describe", "char"}).out, "804,096"));  // as nanoGPT's, with its positions
  CHECK(headlight({"describe", "grammar"}).status == 0);
  CHECK(headlight(words("describe --heads 5")).status == 2);
}

TEST_SUITE("slow") {
  TEST_CASE("the default toy grows a shift head and then an induction head, and says so") {
    const ScratchFolder scratch;
    const Outcome outcome = headlight({"train", "--out", scratch / "toy"});
    REQUIRE(outcome.status == 0);
    CHECK(contains(outcome.err, "is now a shift head"));
    CHECK(contains(outcome.err, "is now an induction head"));
    const LogLine last = parse_log(read_file(scratch / "toy/log.jsonl")).back();
    double shift = 0;
    double induction = 0;
    for (const HeadScores& head : last.heads) {
      if (head.head.layer == 0) shift = std::max(shift, head.score("shift"));
      if (head.head.layer == 1) induction = std::max(induction, head.score("induction"));
    }
    CHECK(shift >= 0.8);
    CHECK(induction >= 0.9);
    CHECK(last.val_accuracy.value_or(0) >= 0.97);
  }

  TEST_CASE("one layer never grows an induction head") {
    const ScratchFolder scratch;
    succeed({"train", "--layers", "1", "--out", scratch / "control"});
    for (const ProbeRecord& record : read_history(scratch / "control").probes) {
      CHECK(heads_with_role(record.heads, "induction").empty());
    }
  }
}

}  // namespace
}  // namespace headlight::testing
