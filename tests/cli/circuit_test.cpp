#include <headlight/autograd/ops.h>
#include <headlight/data/hdf5.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "process.h"

namespace headlight::testing {
namespace {

using nlohmann::json;

struct PairedRun {
  explicit PairedRun(const std::string& flags = "") {
    succeed(Arguments{"train", "--out", run} + tiny +
            words("--steps 30 --checkpoint-every 10 --keep-checkpoints 0" + flags));
    std::ofstream(pairs) << "Clean;Corrupted;Answer;Wrong\n0 5 9 5;0 7 9 5;9;7\n0 3 4 8 3;0 6 4 8 3;4;8\n";
  }

  json result(const std::string& subcommand, const Arguments& flags) const {
    const Outcome outcome = headlight(Arguments{subcommand, run, "--json"} + flags);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    return json::parse(outcome.out);
  }

  std::string refusal(const std::string& subcommand, const Arguments& flags) const {
    const Outcome outcome = headlight(Arguments{subcommand, run} + flags);
    CHECK(outcome.status == 2);
    return outcome.err;
  }

  ScratchFolder scratch;
  std::string run = scratch / "run";
  std::string pairs = scratch / "pairs.csv";
};

TEST_CASE("circuit and inspect agree on a file of pairs") {
  const PairedRun paired;
  const Arguments pairs = {"--pairs", paired.pairs};
  const json analysis = paired.result("inspect", pairs + words("--patching --attribution --lens"));
  CHECK(analysis["pairs"]["metric"] == "logit-diff");
  CHECK(analysis["pairs"]["each"].size() == 2);
  CHECK(analysis["patching"]["clean_loss"].get<double>() ==
        doctest::Approx(analysis["pairs"]["clean"]).epsilon(1e-4));
  CHECK(analysis["patching"]["heads"][0]["pattern"].is_number());
  CHECK(analysis["lens"].back()["metric"].get<double>() ==
        doctest::Approx(analysis["pairs"]["clean"]).epsilon(1e-4));

  const json circuit = paired.result("circuit", pairs + words("--edges 1000 --method EAP_IG"));
  CHECK(circuit["edges"].size() == circuit["graph_edges"]);
  CHECK(circuit["circuit"].get<double>() == doctest::Approx(analysis["pairs"]["clean"]).epsilon(1e-4));
  CHECK(circuit["empty"].get<double>() == doctest::Approx(analysis["pairs"]["corrupted"]).epsilon(1e-4));
  CHECK(circuit["held_out"] == false);
  CHECK_FALSE(circuit.contains("curve"));

  const Outcome text = headlight(Arguments{"inspect", paired.run, "--all", "--ablate", "0.0"} + pairs);
  for (const char* part :
       {"Pairs: logit-diff, on 2 pairs of pairs.csv", "ablated", "by pattern", "share of logit-diff"})
    CHECK_MESSAGE(contains(text.out, part), text.out);
}

TEST_CASE("a dump has every pair in the file's order, and a head is shown on the first, without padding") {
  const PairedRun paired;
  std::ofstream file(paired.pairs);
  file << "clean,corrupted,answer\n0 5 9 5,0 7 9 5,9\n0 3 4 8 3,0 6 4 8 3,4\n";
  for (int row = 0; row < 600; ++row) file << "0 2,0 1,4\n";  // several batches
  file.close();
  const std::string dump = paired.scratch / "dump.h5";
  const Arguments shown = {"inspect", paired.run, "--head", "1.0", "--scores-only"};
  const Outcome outcome = headlight(shown + Arguments{"--pairs", paired.pairs, "--dump", dump});
  const Tensor tokens = Hdf5Reader(dump).read("tokens");
  REQUIRE(tokens.shape() == Shape{602, 5});
  CHECK(slice(tokens, 0, 0, 3).to_vector<int>() == std::vector{0, 5, 9, 5, 0, 0, 3, 4, 8, 3, 0, 2, 0, 0, 0});

  const auto heat_map_in = [](const std::string& text) {
    const std::size_t start = text.find("Attention: queries down");
    return text.substr(start, text.find("\n\n", start + 1) - start);
  };
  CHECK(heat_map_in(outcome.out) == heat_map_in(headlight(shown + words("--tokens 0,5,9,5")).out));
}

TEST_CASE(
    "a run's circuit is tested on held-out validation rows, at each checkpoint, with any thread count") {
  const PairedRun paired;
  const json circuit = paired.result("circuit", words("--over-training --threads 1"));
  CHECK(circuit == paired.result("circuit", words("--over-training --threads 2")));
  CHECK(circuit["metric"] == "loss");
  CHECK(circuit["held_out"] == true);
  CHECK(circuit["curve"].size() == 10);
  REQUIRE(circuit["training"].size() == 4);
  CHECK(circuit["training"][1]["step"] == 10);
  CHECK(circuit["training"][3]["circuit"] == circuit["circuit"]);

  const std::string earlier = paired.run + "/checkpoints/step-000010.h5";
  const json then = json::parse(headlight({"circuit", earlier, "--json", "--over-training"}).out);
  CHECK(then["training"].size() == 2);
  CHECK(then["full"] == circuit["training"][1]["full"]);

  std::ofstream(earlier) << "damaged";
  const Outcome outcome = headlight({"circuit", paired.run, "--json", "--over-training"});
  CHECK(contains(outcome.err, "step 10 is left out"));
  CHECK(json::parse(outcome.out)["training"].size() == 3);
}

TEST_CASE("flags that do not go with pairs or circuits are refused with a remedy") {
  const PairedRun paired;
  CHECK(contains(paired.refusal("circuit", words("--edges 5 --faithfulness 0.8")), "not both"));
  CHECK(contains(paired.refusal("circuit", words("--method acdc")), "eap-ig, eap and exact"));
  CHECK(contains(paired.refusal("circuit", words("--metric logit-diff")), "--metric loss"));
  CHECK(contains(paired.refusal("circuit", words("--bos")), "--pairs"));
  CHECK(contains(paired.refusal("circuit", {"--out", paired.pairs}), "not an .html file"));
  CHECK(contains(paired.refusal("circuit", {"--out", paired.scratch / "graph.dot"}), "buttons save"));
  CHECK(contains(paired.refusal("circuit", words("--method exact --ig-steps 9")), "--method eap-ig"));
  CHECK(contains(paired.refusal("inspect", {"--pairs", paired.pairs, "--tokens", "1,2"}), "leave out"));

  std::ofstream(paired.pairs, std::ios::app) << "0 1 2;0 1;3;4\n";
  for (const char* subcommand : {"inspect", "circuit"})
    CHECK(contains(paired.refusal(subcommand, {"--pairs", paired.pairs}), "line 4"));

  const std::string alone = paired.scratch / "model.h5";
  fs::copy_file(paired.run + "/model.h5", alone);
  CHECK(contains(headlight({"circuit", alone, "--over-training"}).err, "run's folder"));
}

TEST_CASE("a post-norm run has no circuit of edges, but is patched") {
  const PairedRun paired(" --layout post_norm");
  CHECK(contains(paired.refusal("circuit", {}), "post-norm"));
  CHECK(paired.result("inspect", {"--pairs", paired.pairs, "--patching"})["patching"]["heads"].size() == 4);
  CHECK(contains(headlight({"inspect", paired.run, "--pairs", paired.pairs, "--paths"}).out,
                 "post-norm blocks"));
}

}  // namespace
}  // namespace headlight::testing
