#include <headlight/data/files.h>
#include <headlight/data/hdf5.h>
#include <headlight/data/tasks.h>
#include <headlight/inspect/activations.h>
#include <headlight/report/display.h>
#include <headlight/report/json.h>
#include <headlight/train/run.h>

#include <algorithm>

#include "models.h"
#include "support/checks.h"

using namespace headlight;
using namespace headlight::testing;

namespace {

// BOS, then words of these many tokens each. All the tokens differ.
ParsedSequence parsed(const std::vector<Index>& word_lengths, std::vector<Dependency> dependencies) {
  ParsedSequence sequence{{0}, {}, std::move(dependencies)};
  for (const Index length : word_lengths) {
    const Index begin = std::ssize(sequence.tokens);
    sequence.words.push_back({begin, begin + length});
    for (Index i = 0; i < length; ++i) sequence.tokens.push_back(static_cast<Token>(begin + i));
  }
  return sequence;
}

}  // namespace

TEST_CASE("heads are read by number, and an unknown one lists the valid ones") {
  const Transformer model(small_config());
  CHECK(to_string(parse_heads(model, "1.2, 0.*,1.2")) == "1.2, 0.0, 0.1 and 0.2");
  for (const char* typed : {"L1H2,L0H*", "l1.h2 0.*", "['L1H2', \"0.*\"]", "(1.2, 0.*,)", "['1.2'],[0.*]"})
    CHECK(parse_heads(model, typed) == parse_heads(model, "1.2,0.*"));
  for (const char* bad : {"2.0", "0.3", "", "0.1,", "1", "-1.0", "0.1.2", "x"}) {
    CHECK(contains(input_error([&] { parse_heads(model, bad); }), "0.0, 0.1, 0.2, 1.0, 1.1 and 1.2"));
  }
  CHECK(contains(input_error([&] { const Ablation ablation(model, {{0, 3}}); }), "no head 0.3"));
}

TEST_CASE("hooks are chosen by name, ending or stars") {
  const Transformer model(small_config());
  using Names = std::vector<std::string>;
  CHECK(select_hooks(model, {"hook_z", "hook_embed"}) ==
        Names{"hook_embed", "blocks.0.attn.hook_z", "blocks.1.attn.hook_z"});
  CHECK(select_hooks(model, {"blocks.1.mlp.*"}) == Names{"blocks.1.mlp.hook_pre", "blocks.1.mlp.hook_post"});
  CHECK(select_hooks(model, {"blocks.*.hook_q_input"}) ==
        Names{"blocks.0.hook_q_input", "blocks.1.hook_q_input"});
  CHECK(select_hooks(model, {"*"}) == model.hook_names());
  CHECK(contains(input_error([&] { select_hooks(model, {"hook_zz"}); }), "blocks.0.attn.hook_z\n"));
}

TEST_CASE("input that does not fit the model says why") {
  const TransformerConfig config = small_config();
  CHECK(contains(input_error([&] { sequence_probe(config, std::vector<Token>(20)); }), "context of 19"));
  CHECK(contains(input_error([&] { sequence_probe(config, {1, 23}); }), "token 23 is outside"));
  CHECK(contains(input_error([&] { sequence_probe(config, {-1}); }), "token -1 is outside"));
  CHECK(contains(input_error([&] { sequence_probe(config, {}); }), "empty"));
}

TEST_CASE("a dump holds the tokens, the logits and the chosen hooks") {
  Transformer model(small_config());
  const Tensor tokens = randint({30, 11}, 23);  // more than go through at once
  const ScratchFolder folder;
  dump_activations(model, tokens, folder / "all.h5");
  const Hdf5Reader all(folder / "all.h5");
  CHECK(all.names().size() == model.hook_names().size() + 2);
  CHECK(same_bits(all.read("tokens"), tokens));
  CHECK(relative_error(all.read("logits"), model(tokens)) < 1e-5);
  CHECK(all.shape("blocks.1.attn.hook_pattern") == Shape{30, 3, 11, 11});
  for (const NamedTensor& value : record_activations(model, tokens, {"*"})) {
    CHECK(relative_error(all.read(value.name), value.tensor) < 1e-5);
  }
  CHECK(all.shape("ln_final.hook_scale") == Shape{30, 11, 1});
  CHECK(record_activations(model, tokens, {"*"}).size() == model.hook_names().size());
  write_file(folder / "model.h5", "precious");
  CHECK(contains(input_error([&] { dump_activations(model, tokens, folder / "model.h5"); }),
                 "not an earlier dump"));
  CHECK(read_file(folder / "model.h5") == "precious");

  dump_activations(model, slice(tokens, 0, 0, 1), folder / "some.h5");
  dump_activations(model, tokens, folder / "some.h5", {"blocks.0.attn.hook_z"});
  CHECK(Hdf5Reader(folder / "some.h5").names() ==
        std::vector<std::string>{"blocks.0.attn.hook_z", "logits", "tokens"});
}

TEST_CASE("syntax is scored from the later word and from its predictor, against the commonest offset") {
  const auto model = handmade_model();
  // Head 0.0 looks at BOS, and then at the second token of the first word.
  const Hook fixed = model->edit("blocks.0.attn.hook_pattern", [](const Tensor& pattern) {
    Tensor edited = clone(pattern);
    Tensor head = select(edited, 1, 0);
    head.fill(0);
    select(head, 2, 0).fill(0.7);
    select(slice(head, 1, 2, head.size(1)), 2, 2).fill(0.3);
    return edited;
  });
  std::vector<ParsedSequence> sequences;
  for (int copy = 0; copy < 10; ++copy) {
    sequences.push_back(parsed({2, 1}, {{1, 0, "nsubj"}}));
    sequences.push_back(parsed({2, 1, 3}, {{2, 0, "nsubj"}}));
    sequences.push_back(parsed({2, 1, 1}, {{0, 2, "nsubj"}}));
    sequences.push_back(parsed({2, 1, 1, 1}, {{3, 0, "nsubj"}, {2, 1, "rare"}}));
  }
  const std::vector<RelationScore> relations = score_syntax(*model, sequences, 20);
  REQUIRE(relations.size() == 2);
  const RelationScore& later = relations[0];
  CHECK(std::vector{later.pairs, later.offset} == std::vector<Index>{40, 2});
  CHECK(later.baseline == near(0.5));
  CHECK(later.accuracy[0] == 1);
  CHECK(later.accuracy[1] == near(0.25));  // the shift head

  const RelationScore& predictor = relations[1];  // in the first sentence it is the subject itself
  CHECK(std::vector{predictor.pairs, predictor.offset} == std::vector<Index>{30, 1});
  CHECK(predictor.accuracy[1] == near(predictor.baseline));

  std::vector<HeadScores> heads = score_heads(*model, {.bos = 0});
  CHECK(heads[0].label == "sink");
  add_syntactic_scores(heads, relations);
  CHECK(heads[0].label == "syntactic");
  CHECK(heads[1].label == "shift");
}

TEST_CASE("an untrained model has no syntactic head") {
  const Task task = grammar_task();
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    Transformer model({.vocab = task.info().vocabulary, .context = task.info().context}, seed);
    const Analysis analysis =
        analyze(model, {.parts = AnalysisParts{}, .probes = {.bos = 0}, .parsed = task.info().parses});
    CHECK_FALSE(analysis.relations.empty());
    CHECK(heads_with_role(analysis.heads, "syntactic").empty());
  }
}

TEST_CASE("a sample of validation data leaves out the last window's padding") {
  const auto fill = [](Index index, Sequence row) {
    for (Index i = 0; i < (index == 2 ? 3 : 8); ++i) row.tokens[i] = row.targets[i] = 1;
  };
  const Task task(
      {.vocabulary = 2, .context = 8, .validation_rows = 3}, [&](Random&, Sequence row) { fill(0, row); },
      fill);
  const Probe probe = validation_probe(task);
  REQUIRE(probe.batches.size() == 2);
  CHECK(probe.batches[0].tokens.shape() == Shape{2, 8});
  CHECK(probe.batches[1].tokens.shape() == Shape{1, 3});
}

TEST_CASE("the heat map has queries down and keys across, and fits the width") {
  const std::string map = heat_map(tensor({3, 3}, {1, 0, 0, 0.8, 0.2, 0, 0, 0.4, 0.6}), {7, 8, 9});
  CHECK(contains(map, "8  ██░░    0.80 7\n"));
  CHECK(contains(map, "9    ▒▒▓▓  0.60 9\n"));
  const std::string long_map = heat_map(eye(300), std::vector<Token>(300), {.width = 80});
  CHECK(std::count(long_map.begin(), long_map.end(), '\n') < 50);
}

TEST_CASE("hostile tokens and names stay text") {
  const std::string hostile = "\x1b[2J\n\xff";
  const auto model = handmade_model();
  const DisplayOptions options{.token_text = [&](Token) { return std::string(hostile); }};
  AnalysisOptions asked{.parts = AnalysisParts{.lens = true, .patching = true},
                        .input = sequence_probe(model->config(), {0, 1, 2, 3, 1}, hostile),
                        .corrupted = tensor({1, 5}, {0, 4, 2, 3, 1}, DType::i32)};
  asked.parsed.assign(100, parsed({1, 1}, {{0, 1, hostile}}));
  const Analysis analysis = analyze(*model, asked);
  for (const std::string& text :
       {to_text(analysis, options), head_details(analysis.heads[0], options),
        heat_map(eye(2), {1, 2}, options), circuit_table(*model, {1, 2}, {1}, options), to_json(analysis)}) {
    CHECK(text.find_first_of("\x1b\xff") == std::string::npos);
    CHECK(contains(text, "[2J\\n"));
  }
}

TEST_CASE("the grammar preset grows a syntactic head that finds the subject" * doctest::test_suite("slow")) {
  const ScratchFolder folder;
  const Analysis analysis = Run(folder / "run", preset("grammar"), {.quiet = true}).train().analysis;
  const auto subject = std::find_if(analysis.relations.begin(), analysis.relations.end(), [](auto& r) {
    return r.relation == "nsubj" && r.query == SyntaxQuery::predictor;
  });
  REQUIRE(subject != analysis.relations.end());
  CHECK(subject->accuracy[subject->best()] >= 0.8);
  CHECK(analysis.heads[subject->best()].label == "syntactic");
}
