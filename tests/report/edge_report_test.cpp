#include <doctest/doctest.h>
#include <headlight/data/files.h>
#include <headlight/report/edge_report.h>

#include <nlohmann/json.hpp>

#include <string>
#include <vector>

#include "report/written_page.h"
#include "support/checks.h"

using namespace headlight;
using nlohmann::json;

namespace {

const TransformerConfig two_heads{
    .vocab = 12, .context = 16, .layers = 2, .d_model = 8, .heads = 1, .d_ff = 0};

// The third largest edge leads nowhere, so an edge's place in the circuit is not its rank.
EdgeCircuit made_up_circuit() {
  EdgeCircuit circuit{
      .pairs = "pairs.csv", .metric = "logit-diff", .chosen_on = 1200, .tested_on = 300, .held_out = true};
  circuit.nodes = {{"input", {}, 0},
                   {"0.0", {"0.0.q", "0.0.k", "0.0.v"}, 1, Head{0, 0}},
                   {"mlp0", {"mlp0"}, 2},
                   {"1.0", {"1.0.q", "1.0.k", "1.0.v"}, 3, Head{1, 0}},
                   {"logits", {"logits"}, 4}};
  circuit.graph_edges = 2000;
  circuit.full = 3.5;
  circuit.empty = -0.5;
  circuit.accuracy = 0.75;
  circuit.circuit = {5, 4, 3.25, 0.9375, RowInterval{0.91, 0.96}, {0.01, 0.04}};
  circuit.ranked = {{"1.0", "logits", 2, RowInterval{1.5, 2.5}},
                    {"input", "0.0.v", 1},
                    {"input", "mlp0", 0.75},
                    {"0.0", "1.0.k", 0.5},
                    {"input", "1.0.q", -1.2345678e-9},
                    {"mlp0", "logits", 1e-10}};
  circuit.edges = {circuit.ranked[0], circuit.ranked[1], circuit.ranked[3], circuit.ranked[4]};
  return circuit;
}

EdgeCircuit circuit_with_history() {
  EdgeCircuit circuit = made_up_circuit();
  circuit.curve = {{2, 0, -0.5, 0, {}, {0}}, {20, 18, 3.4, 0.975, RowInterval{0.95, 1}, {0.25}}};
  circuit.training = {{.step = 0, .accuracy = 0.125, .scores = {0, 0, 0, 0, 0, 0}},
                      {.step = 50, .accuracy = 0.5, .scores = {1, 0, 0, 0.125, 0, 0}},
                      {100, 3.5, -0.5, 3.25, 0.9375, 0.75, {2, 1, 0.75, 0.5, 0, 0}}};
  return circuit;
}

// With one space between the words, however they were wrapped and aligned.
std::string words_of(const EdgeCircuit& circuit, const DisplayOptions& options = {}) {
  const std::vector<HeadScores> heads{{{0, 0}, "shift"}, {{1, 0}, "induction"}};
  std::string words;
  for (const char c : to_text(circuit, heads, options)) {
    if (c != ' ' && c != '\n') {
      words += c;
    } else if (!words.ends_with(' ')) {
      words += ' ';
    }
  }
  return words;
}

bool says(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

testing::Page circuit_page_of(const EdgeCircuit& circuit) {
  const testing::ScratchFolder folder;
  Transformer model(two_heads);
  write_circuit_page(folder / "circuit.html", model, circuit, {}, {.tokens = {3, 1, 4}});
  return {read_file(folder / "circuit.html")};
}

}  // namespace

TEST_CASE("a circuit's JSON has the kept edges, with every digit of a small score") {
  const json found = json::parse(to_json(made_up_circuit()));
  CHECK(found["circuit"] == 3.25);
  CHECK(found["faithfulness_interval"] == json{0.91, 0.96});
  CHECK(found["method"] == "eap-ig");
  REQUIRE(found["edges"].size() == 4);
  CHECK(found["edges"][0] == json{{"from", "1.0"}, {"to", "logits"}, {"score", 2}, {"interval", {1.5, 2.5}}});
  CHECK(found["edges"][3]["score"] == -1.2345678e-9);
  CHECK(found["edges"][3].at("interval").is_null());
  CHECK_FALSE(found.contains("curve"));
  CHECK_FALSE(found.contains("training"));
}

TEST_CASE("in JSON, each kept edge has its own scores through training") {
  const json found = json::parse(to_json(circuit_with_history()));
  CHECK(found["edges"][2]["scores"] == json{0, 0.125, 0.5});
  CHECK(found["training"][0].at("faithfulness").is_null());
  CHECK(found["training"][2]["faithfulness"] == 0.9375);
  CHECK(found["curve"][1]["share"] == 0.01);
  CHECK(found["curve"][1]["edges"] == 18);
}

TEST_CASE("a circuit's text gives the finding, its test and the heads' labels") {
  const std::string text = words_of(circuit_with_history());
  for (const char* part :
       {"4 of the 2,000 edges", "the 5 edges with the largest EAP-IG scores on pairs.csv, less 1 on no path",
        "0.94 (95% interval 0.91 to 0.96), where 2 random circuits of that size have 0.01 to 0.04",
        "3.500 with every edge, 3.250 with the circuit and -0.5000 with none", "from the corrupted prompt",
        "chosen on 1,200 rows and tested on 300 held-out rows",
        "1.0 induction logits +2.000 +1.500 to +2.500", "0.0 shift 1.0.k induction +0.500",
        "by layer 0.0 (shift) 1.0 (induction) ", "1.0% 20 18 3.400 0.98 0.95 to 1.00 0.25",
        "faithfulness 0.0 → 1.0.k 1.0 → logits", "50 0.50 - +0.125 +1.000"}) {
    CHECK_MESSAGE(says(text, part), part, " in ", text);
  }
  CHECK_FALSE(says(text, "mlp0"));
}

TEST_CASE("a circuit's text keeps to the number of rows, and to the last step") {
  const std::string text = words_of(circuit_with_history(), {.rows = 2});
  CHECK(says(text, "and 2 smaller"));
  CHECK(says(text, "at 2 of the 3 steps"));
  CHECK(says(text, "100 0.75 0.94"));
  CHECK_FALSE(says(text, "50 0.50"));
}

TEST_CASE("a curve's empty sizes are left out of the text and the page") {
  EdgeCircuit circuit = circuit_with_history();
  circuit.curve.insert(circuit.curve.begin(), 2, CircuitTest{});
  CHECK(words_of(circuit) == words_of(circuit_with_history()));
  CHECK(circuit_page_of(circuit).data()["graph"]["tests"].size() == 3);
}

TEST_CASE("a faithfulness that was asked for and missed is named") {
  EdgeCircuit circuit = made_up_circuit();
  CHECK_FALSE(says(words_of(circuit), "falls short"));
  circuit.circuit.faithfulness = 0.8999;
  CHECK(says(words_of(circuit), "0.899 falls short of the aim of 0.9"));
  circuit.options.edges = 5;
  CHECK_FALSE(says(words_of(circuit), "falls short"));
  circuit.options = {.faithfulness = 1};
  circuit.circuit.faithfulness = 1 - 1e-6;
  CHECK_FALSE(says(words_of(circuit), "falls short"));
}

TEST_CASE("a doubt comes before the figures") {
  EdgeCircuit circuit = made_up_circuit();
  CHECK(json::parse(to_json(circuit)).at("doubt").is_null());
  circuit.doubt = "It is noise.";
  CHECK(says(words_of(circuit),
             "In doubt: a circuit with 4 of the 2,000 edges has a faithfulness of 0.94. It is noise."));
  CHECK(circuit_page_of(circuit).summary().starts_with(circuit.doubt));
  CHECK(json::parse(to_json(circuit))["doubt"] == circuit.doubt);
}

TEST_CASE("a circuit with no path, found on one row, says so") {
  EdgeCircuit circuit = circuit_with_history();
  circuit.circuit = {.largest = 1};
  circuit.edges.clear();
  circuit.held_out = false;
  circuit.tested_on = 1;
  CHECK(says(words_of(circuit), "No path from the input to the logits lies within the 1 edge with"));
  CHECK(says(words_of(circuit), "the same 1 row, with none held out"));
  CHECK(json::parse(to_json(circuit))["edges"] == json::array());
}

TEST_CASE("names and notes stay text in a circuit's text and page") {
  EdgeCircuit circuit = made_up_circuit();
  circuit.pairs = circuit.metric = "\x1b[31m</script>";
  circuit.notes = {circuit.pairs};
  CHECK_FALSE(says(to_text(circuit), "\x1b"));
  const testing::Page page = circuit_page_of(circuit);
  CHECK(says(page.summary(), "\\x1b[31m&lt;/script>"));
  CHECK(page.data()["graph"]["notes"][0] == "\\x1b[31m</script>");
}

TEST_CASE("a circuit's page opens with the finding, and has the graph and each head's pattern") {
  const testing::Page page = circuit_page_of(circuit_with_history());
  CHECK(page.headline() == "A circuit with 4 of the 2,000 edges has a faithfulness of 0.94");
  const json data = page.data();
  CHECK(data["samples"][0]["name"] == "the first clean prompt");
  CHECK(data["samples"][0]["heads"] == json::array({"0.0", "1.0"}));
  const json& graph = data["graph"];
  CHECK(graph["edges"][4] ==
        json{{"from", 0}, {"to", 3}, {"input", "q"}, {"score", -1.2346e-9}, {"interval", nullptr}});
  CHECK(graph["edges"][2]["input"] == "");
  CHECK(graph["tests"][1]["largest"] == 5);  // between the curve's two
  CHECK(graph["followed"] == json{3, 0, 1, 4});
}

TEST_CASE("a report has the graph only if it is given a circuit") {
  const testing::ScratchFolder folder;
  Transformer model(two_heads);
  const auto data = [&](const ReportOptions& options) {
    write_report(folder / "report.html", model, {}, options);
    return testing::Page{read_file(folder / "report.html")}.data();
  };
  CHECK_FALSE(data({}).contains("graph"));
  CHECK(data({.edge_circuit = circuit_with_history()})["graph"] ==
        circuit_page_of(circuit_with_history()).data()["graph"]);
}

TEST_CASE("a page stops growing with the edges and the steps") {
  EdgeCircuit circuit = made_up_circuit();
  circuit.ranked.resize(32'491, {"input", "logits", 1e-11});
  for (Index step = 0; step < 80; ++step)
    circuit.training.push_back({.step = step, .scores = std::vector(32'491, 0.5)});
  const json graph = circuit_page_of(circuit).data()["graph"];
  CHECK(graph["edges"].size() == 4000);
  CHECK(graph["steps"].size() <= 50);
  CHECK(graph["steps"].back()["step"] == 79);
  CHECK(graph["steps"].back()["scores"].size() == 4000);
}

TEST_CASE("an edge between unknown nodes is refused") {
  EdgeCircuit circuit = made_up_circuit();
  circuit.edges[0].to = "7.7.q";
  CHECK_THROWS_AS(to_text(circuit), InputError);
}
