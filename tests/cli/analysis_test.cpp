#include "process.h"

namespace headlight::testing {
namespace {

std::string output_of(const Arguments& arguments) {
  const Outcome outcome = headlight(arguments);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return outcome.out;
}

TEST_CASE("repeated lists of heads add up") {
  const ScratchFolder scratch;
  const std::string run = scratch / "run";
  succeed(Arguments{"train", "--out", run} + tiny + words("--steps 3 --freeze 0.0 --freeze 1.1"));
  CHECK(read_config(scratch / "run/config.json").freeze == "0.0,1.1");

  const std::string both = output_of(Arguments{"eval", run} + words("--ablate 0.0,1.0"));
  CHECK(contains(both, "Ablated: 0.0"));
  CHECK(output_of(Arguments{"eval", run} + words("--ablate 0.0 --ablate 1.0")) == both);
  CHECK(output_of(Arguments{"eval", run} + words("--ablate 1.0")) != both);
}

TEST_CASE("inspect adds each analysis that is asked for, and no other") {
  const ScratchFolder scratch;
  const std::string run = scratch / "run";
  succeed(Arguments{"train", "--out", run, "--steps", "3"} + tiny);
  const Arguments scores = {"inspect", run, "--scores-only"};
  const std::string plain = output_of(scores);
  const std::string all = output_of({"inspect", run, "--all"});
  for (const std::string& flag :
       words("--effects --importance --composition --attribution --lens --patching")) {
    CAPTURE(flag);
    const std::string more = output_of(scores + Arguments{flag});
    CHECK(more.size() > plain.size());
    CHECK(more.size() < all.size());
  }
}

TEST_CASE("train, inspect and report leave out the ablation of very many heads, and say how to get it") {
  const ScratchFolder scratch;
  const std::string run = scratch / "run";
  const std::string note = "`headlight inspect --effects` does it";
  for (const char* shape : {"--layers 1 --d-head 2 --heads 640", "--layers 200"}) {
    CAPTURE(shape);
    CHECK(contains(output_of(Arguments{"train", "--overwrite", "--out", run} + tiny +
                             words("--steps 1 --probe-every 0") + words(shape)),
                   note));
    CHECK(contains(read_file(scratch / "run/report.html"), "inspect --effects"));
  }
  CHECK(contains(output_of({"inspect", run}), note));
}

void write_treebank(const fs::path& file) {
  std::string sentences;
  for (int i = 0; i < 100; ++i)
    sentences += "1\tthe\t_\t_\t_\t_\t2\tarticle\t_\t_\n2\tcafé\t_\t_\t_\t_\t0\troot\t_\t_\n\n";
  write_file(file, sentences);
}

TEST_CASE("a treebank is scored by inspect and by report, and shown by one of its sentences") {
  const ScratchFolder scratch;
  const std::string run = scratch / "run";
  const std::string treebank = scratch / "lines.conllu";
  train_quietly(run, tiny_text_config(scratch / "text.txt"));
  write_treebank(treebank);

  CHECK(
      contains(output_of({"inspect", run, "--data", treebank, "--dump", scratch / "parsed.h5"}), "article"));
  succeed({"inspect", run, "--text", "the café", "--dump", scratch / "typed.h5"});
  CHECK(read_file(scratch / "parsed.h5") == read_file(scratch / "typed.h5"));

  succeed({"report", run, "--data", treebank, "--out", scratch / "page.html"});
  CHECK(contains(read_file(scratch / "page.html"), R"("relation":"article")"));
  CHECK(headlight({"report", run, "--data", scratch / "text.txt", "--out", scratch / "page.html"}).status ==
        2);
  CHECK(
      contains(headlight({"inspect", run, "--data", treebank, "--context", "4"}).err, "leave out --context"));

  train_quietly(scratch / "toy", tiny_config());
  CHECK(contains(headlight({"inspect", scratch / "toy", "--data", treebank}).err, "cannot read a treebank"));
}

TEST_CASE("a context too short for the standard probe is scored on validation data") {
  const ScratchFolder scratch;
  RunConfig config = tiny_text_config(scratch / "text.txt");
  config.model.context = 3;
  CHECK(train_quietly(scratch / "run", config).last_probe.heads.at(0).score("shift") > 0);
  CHECK(contains(output_of({"inspect", scratch / "run"}), "Heads: on validation data"));
  write_treebank(scratch / "lines.conllu");
  CHECK(contains(output_of({"inspect", scratch / "run", "--data", scratch / "lines.conllu"}),
                 "Heads: on validation data"));
  fs::remove(scratch / "text.txt");
  CHECK(contains(output_of({"inspect", scratch / "run"}), "No scores: the context"));
}

TEST_CASE("a run whose data has moved says how to point it at the data, and that works") {
  const ScratchFolder scratch;
  const std::string run = scratch / "run";
  train_quietly(run, tiny_text_config(scratch / "text.txt"));
  const std::string before = output_of({"eval", run});
  fs::rename(scratch / "text.txt", scratch / "moved.txt");
  CHECK(contains(headlight({"eval", run}).err, "is missing; restore it, or point the run at a copy"));
  fs::copy_file(scratch / "run/model.h5", scratch / "lone.h5");
  CHECK(contains(headlight({"eval", scratch / "lone.h5"}).err, "is missing; restore it, or measure a copy"));
  succeed({"eval", scratch / "lone.h5", "--data", scratch / "moved.txt"});
  succeed({"train", "--resume", run, "--data", scratch / "moved.txt"});
  CHECK(output_of({"eval", run}) == before);
}

}  // namespace
}  // namespace headlight::testing
