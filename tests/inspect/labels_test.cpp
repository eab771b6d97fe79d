// Inputs and models on which a score is high for the wrong reason.
#include <headlight/report/display.h>
#include <headlight/report/json.h>
#include <headlight/train/analysis_options.h>
#include <headlight/train/run.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "models.h"
#include "support/checks.h"

namespace headlight::testing {
namespace {

using Doubt = Score::Doubt;
using KeyOf = std::function<Index(Index query)>;

// Makes every head of layer 0 look at one key for each query.
Hook aim_heads(Transformer& model, const KeyOf& key_of) {
  return model.edit("blocks.0.attn.hook_pattern", [=](const Tensor& pattern) {
    const Index length = pattern.size(3);
    std::vector<float> values(length * length);
    for (Index query = 0; query < length; ++query) {
      values[query * length + std::clamp<Index>(key_of(query), 0, query)] = 1;
    }
    return broadcast_to(tensor({length, length}, values), pattern.shape());
  });
}

KeyOf places_back(Index distance) {
  return [distance](Index query) { return query - distance; };
}

TransformerConfig one_head(Index vocab = 64, Index context = 64) {
  return {.vocab = vocab, .context = context, .layers = 1, .d_model = 8, .heads = 1, .d_ff = 0};
}

// Random tokens, which may recur, repeated with one period.
Task periodic_task(Index period, Index vocab, Index context = 64) {
  return {{.vocabulary = vocab, .context = context, .validation_rows = 64},
          [=](Random& random, Sequence row) {
            std::vector<Token> tile(period);
            for (Token& token : tile) token = static_cast<Token>(random.below(vocab));
            for (Index i = 0; i < context; ++i) {
              row.tokens[i] = tile[i % period];
              row.targets[i] = tile[(i + 1) % period];
            }
          }};
}

Analysis scores_on(const Transformer& model, const Task& task) {
  return analyze(model, analysis_options(model, task, {.parts = AnalysisParts{}}));
}

bool has_telling_label(const HeadScores& head) {
  return (head.label != "none" && head.label != "uniform") ||
         std::ranges::any_of(head.other_inputs, has_telling_label);
}

void check_offset(const HeadScores& head, Index distance) {
  CHECK(head.label == "fixed_offset");
  CHECK(head.find("fixed_offset")->offset == distance);
}

TEST_CASE("a head that looks a fixed distance back is a fixed offset, at any period of the data") {
  // The probe's own periods are 16, 24 and 32. A vocabulary of 8 is scored on validation data alone.
  for (const Index vocab : {64, 8}) {
    for (const Index period : {5, 13, 16, 24, 32, 40}) {
      CAPTURE(vocab);
      CAPTURE(period);
      Transformer model(one_head(vocab));
      for (const Index distance : {period - 1, period}) {  // as if induction, and as if duplicate
        const Hook aimed = aim_heads(model, places_back(distance));
        const HeadScores head = scores_on(model, periodic_task(period, vocab)).heads.at(0);
        check_offset(head, distance);
        CHECK(head.score("fixed_offset") == near(1));
        for (const HeadScores& other : head.other_inputs) check_offset(other, distance);
      }
    }
  }
}

TEST_CASE("a role must hold at every period, and the output says where it does not") {
  Transformer model(one_head());
  const Hook aimed = aim_heads(model, places_back(31));
  const Role own{"after_copy", [](auto t, Index q, Index k) { return k >= 1 && t[k - 1] == t[q]; }};
  const ProbeRecord false_record{50, {{{0, 0}, "induction", {{"induction", 0.45, 0.03}}}}};
  const Analysis analysis =
      analyze(model, {.roles = {own}, .history = {{0, {{{0, 0}, "none", {}}}}, false_record}});
  const HeadScores& head = analysis.heads.at(0);
  for (const char* role : {"induction", "after_copy"}) {
    CHECK(head.score(role) == near(32.0 / 72));
    CHECK(head.find(role)->doubt == Doubt::some_periods);
    CHECK(head.find(role)->weakest == 0);
  }
  CHECK(analysis.circuit.value_or(Circuit{.stages = {{}}}).stages.empty());
  CHECK_FALSE(analysis.phase_change.has_value());
  CHECK(contains(to_text(analysis), "0.0   fixed offset of 31"));
  CHECK(contains(to_text(analysis), "does not hold at every"));
  CHECK(contains(to_json(analysis), R"("offset":31,"doubts":{"induction":"some_periods")"));

  const HeadScores logged = heads_from_json(to_json(analysis.heads)).at(0);
  check_offset(logged, 31);
  CHECK_FALSE(logged.find("induction")->qualifies());
  CHECK(RoleAnnouncer()
            .announce({50, analysis.heads})
            .at(0)
            .starts_with("step 50: head 0.0 now has a fixed offset of 31"));
}

TEST_CASE("on one period, other inputs decide between induction and an offset") {
  const auto true_one = handmade_model();
  const HeadScores head = score_heads(*true_one, {.bos = 0, .periods = {8}}).at(5);
  CHECK(head.label == "induction");
  CHECK(score_heads(*true_one, {.bos = 0}).at(5).score("fixed_offset") < 0.1);  // about chance

  Transformer false_one(one_head());
  const Hook aimed = aim_heads(false_one, places_back(19));
  check_offset(score_heads(false_one, {.periods = {20}}).at(0), 19);
}

TEST_CASE("a head that mirrors the positions of a palindrome is no duplicate head") {
  Transformer model(one_head(40, 16));
  const Hook aimed = aim_heads(model, [](Index query) { return 15 - query; });
  const Task palindromes({.vocabulary = 40, .context = 16}, [](Random& random, Sequence row) {
    const Index first = random.below(32);
    for (Index i = 0; i < 8; ++i) row.tokens[i] = row.tokens[15 - i] = static_cast<Token>(first + i);
  });
  const HeadScores head = HeadScorer(model.config(), validation_probe(palindromes))(model).at(0);
  CHECK(head.score("duplicate") == near(1));
  CHECK(head.find("duplicate")->doubt == Doubt::same_keys);
  CHECK(head.label == "none");
}

TEST_CASE("one layer that is trained on one period gets a fixed offset, and never an induction head" *
          doctest::test_suite("slow")) {
  for (const Index period : {12, 16}) {  // two of the probe's three
    CAPTURE(period);
    const ScratchFolder folder;
    RunConfig config{.model = one_head(32, 32), .steps = 400, .batch = 16};
    config.model.d_model = 48;
    config.model.positions = Positions::learned;
    const Analysis analysis =
        Run(folder / "run", config, {.task = periodic_task(period, 32, 32), .quiet = true}).train().analysis;
    check_offset(analysis.heads.at(0), period - 1);
    for (const ProbeRecord& record : read_history(folder / "run").probes)
      CHECK(heads_with_role(record.heads, "induction").empty());
  }
}

TEST_CASE("a score must take 0.35 of the room above chance") {
  const auto label = [](double value, double chance) {
    return label_of({{"shift", value, chance, value, value}});
  };
  CHECK(label(0.41, 0.06) == "shift");
  CHECK(label(0.66, 0.5) == "none");
  CHECK(label(0.68, 0.5) == "shift");
  CHECK(label(0.48, 1.0 / 3) == "none");
}

TEST_CASE("rows too short to tell the roles apart give no label, but to a role of one's own") {
  const Role operand{"operand",
                     [](auto /*tokens*/, Index query, Index key) { return query == 2 && key == 1; }};
  for (const Index context : {3, 4, 5, 6}) {
    Transformer model(one_head(23, context));
    const Hook aimed = aim_heads(model, places_back(1));
    const HeadScorer scorer(model.config(), validation_probe(periodic_task(context, 23, context)));
    const HeadScores head = scorer(model).at(0);
    CHECK(head.score("shift") == near(1));
    CHECK(head.label == (context < 6 ? "none" : "shift"));
    CHECK(contains(head_table({head}), "too short") == (context < 6));
    const HeadScorer with_own(model.config(), validation_probe(periodic_task(context, 23, context)),
                              {operand});
    CHECK(with_own(model).at(0).has_role("operand"));
  }
}

TEST_CASE("no untrained head gets a role, at any context or window") {
  for (const Index context : {3, 4, 8, 64}) {
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
      CAPTURE(context);
      CAPTURE(seed);
      const Index vocab = seed % 2 == 0 ? 64 : 5;
      Transformer model(
          {.vocab = vocab, .context = context, .d_ff = 0, .sliding_window = seed % 4 < 2 ? 0 : 2}, seed);
      const Analysis analysis = scores_on(model, periodic_task(context, vocab, context));
      CHECK(analysis.heads.size() == 8);
      CHECK(std::ranges::none_of(analysis.heads, has_telling_label));
    }
  }
}

TEST_CASE("rows of any total are scored by their shares, and a head with negative weights not at all") {
  Transformer model({.layers = 1, .heads = 4, .init_std = 0.2});
  const AnalysisOptions scores_only{.parts = AnalysisParts{}};
  const Analysis plain = analyze(model, scores_only);
  const Hook scaled = model.edit("blocks.0.attn.hook_pattern", [](const Tensor& pattern) {
    return pattern * tensor({1, 4, 1, 1}, {1.0, 0.05, 8.0, -1.0});
  });
  const Analysis analysis = analyze(model, scores_only);
  for (Index head = 0; head < 3; ++head) {
    CHECK(analysis.heads[head].rescaled == (head > 0));
    for (const Score& score : plain.heads[head].scores)
      CHECK(analysis.heads[head].score(score.role) == near(score.value.value_or(-1)));
  }
  CHECK(analysis.heads[3].label == "none");
  for (const Score& score : analysis.heads[3].scores) CHECK_FALSE(score.value.has_value());
  CHECK(plain.skipped.empty());
  CHECK(skips(analysis, "No scores of the raw weights for layer 0"));
  CHECK(skips(analysis, "No scores or labels for 0.3"));
}

TEST_CASE("a head is scored on the run's own data too") {
  // It shifts only on the tokens that the data has.
  Transformer model(one_head());
  Tensor seen;
  const Hook watching = model.observe("hook_embed", [&](const Tensor& x) { seen = x; });
  select(model.embedding_matrix(), 1, 0).assign(cast(arange(64) < 4, DType::f32));
  const Hook aimed = model.edit("blocks.0.attn.hook_pattern", [&](const Tensor& pattern) {
    const Index length = pattern.size(3);
    const Tensor back = concat({slice(eye(length), 0, 0, 1), slice(eye(length), 0, 0, length - 1)}, 0);
    const Tensor familiar = reshape(select(seen, 2, 0), {pattern.size(0), 1, length, 1});
    return familiar * back + (1 - familiar) * pattern;
  });
  const Task task({.vocabulary = 64, .context = 64}, [](Random& random, Sequence row) {
    for (Index i = 0; i < 64; ++i) row.tokens[i] = row.targets[i] = static_cast<Token>(random.below(4));
  });
  const Analysis analysis = scores_on(model, task);
  const HeadScores& head = analysis.heads.at(0);
  CHECK(head.score("shift") < 0.2);
  REQUIRE(head.other_inputs.size() == 1);
  CHECK(head.other_inputs[0].label == "shift");
  CHECK(contains(head_table(analysis.heads), "on validation data"));
  CHECK(contains(head_table(analysis.heads), "shift 1.00"));
  CHECK(contains(to_json(analysis), R"("other_inputs":[{"probe":"validation data","label":"shift")"));
}

TEST_CASE("an input of one's own keeps the probe's label beside it") {
  const auto model = handmade_model();
  const Analysis analysis =
      analyze(*model, {.parts = AnalysisParts{.effects = true},
                       .probes = {.bos = 0},
                       .input = sequence_probe(model->config(), {0, 3, 1, 4, 7, 5, 9, 2})});
  const HeadScores& head = analysis.heads.at(5);
  CHECK_FALSE(head.has_role("induction"));
  CHECK(head.other_inputs.at(0).label == "induction");
  CHECK(contains(to_text(analysis), head.label + " / induction"));
  CHECK(contains(head_details(head), "induction 1.00"));
}

TEST_CASE("a model that answers prompts is scored on its own rows, with no word of the probe") {
  const Task answers({.vocabulary = 32, .context = 16}, [](Random& random, Sequence row) {
    const Index length = 10 + random.below(7);
    for (Index i = 0; i < 16; ++i) {
      row.tokens[i] = row.targets[i] = static_cast<Token>(random.below(32));
      row.mask[i] = i >= length / 2;
      row.present[i] = i < length;
    }
  });
  Transformer model(one_head(32, 16));
  const Analysis analysis = analyze(model, analysis_options(model, answers));
  CHECK(analysis.probe == "validation data");
  CHECK(analysis.heads.at(0).other_inputs.empty());
  CHECK_FALSE(analysis.circuit.has_value());
  CHECK_FALSE(contains(to_text(analysis), "random tokens"));

  const AnalysisOptions typed{.input = sequence_probe(model.config(), {1, 2, 3})};
  const HeadScores head = analyze(model, analysis_options(model, answers, typed)).heads.at(0);
  REQUIRE(head.other_inputs.size() == 1);
  CHECK(head.other_inputs[0].scores.at(0).probe == "validation data");
}

// The last of many random tokens is asked for the first.
Task first_token_task(Index context) {
  return {{.vocabulary = 32, .context = context, .validation_rows = 512}, [=](Random& random, Sequence row) {
            for (Index i = 0; i < context; ++i) {
              row.tokens[i] = static_cast<Token>(random.below(32));
              row.targets[i] = row.tokens[0];
              row.mask[i] = i + 1 == context;
            }
          }};
}

TEST_CASE("a head that idles through a long input and then picks out the answer is not uniform") {
  constexpr Index context = 48;
  Transformer model(one_head(32, context));
  const Task task = first_token_task(context);
  CHECK(scores_on(model, task).heads.at(0).label == "uniform");

  const Hook sharpen = model.edit("blocks.0.attn.hook_pattern", [](const Tensor& pattern) {
    std::vector<float> values = pattern.to_vector();
    for (auto end = values.end(); end != values.begin(); end -= context * context) {
      std::fill(end - context, end, 0.F);
      *(end - context) = 1;
    }
    return tensor(pattern.shape(), values);
  });
  const Analysis analysis = scores_on(model, task);
  CHECK(analysis.heads.at(0).score("uniform") > 0.95);
  CHECK(analysis.heads.at(0).label == "none");
  CHECK(contains(to_json(analysis), "sharp_at_targets"));
}

TEST_CASE("long inputs with short answers get enough rows for a test, unless the sample is given") {
  for (const Index context : {48, 200}) {
    CAPTURE(context);
    Transformer model(one_head(32, context));
    const Task task = first_token_task(context);
    const Analysis usual = analyze(model, analysis_options(model, task));
    CHECK(usual.evaluation.value().targets >= 250);
    CHECK(usual.rules.value().intact.value().targets >= 120);

    const Analysis few = analyze(model, analysis_options(model, task, {}, 10 * context));
    CHECK(few.evaluation.value().targets == 10);
    CHECK(few.rules.value().obstacle == RuleAccount::Obstacle::few_targets);
  }
}

// As in the default toy: two heads share the shift, and do the job before either has the label.
std::vector<ProbeRecord> shared_shift_history() {
  const std::vector<std::array<double, 3>> rows = {// shift, induction, accuracy
                                                   {0.06, 0.03, 0.01}, {0.07, 0.03, 0.05}, {0.13, 0.11, 0.29},
                                                   {0.29, 0.43, 0.86}, {0.35, 0.48, 0.96}, {0.49, 0.86, 0.99},
                                                   {0.58, 0.95, 1},    {0.9, 0.98, 1},     {0.93, 0.98, 1}};
  const auto head = [](Head name, const char* role, double value, double chance) {
    const std::vector<Score> scores = {{role, value, chance, value, value}};
    return HeadScores{name, label_of(scores), scores};
  };
  std::vector<ProbeRecord> history;
  history.reserve(rows.size());
  for (const auto& [shift, induction, accuracy] : rows) {
    history.push_back(
        {.step = 100 * std::ssize(history),
         .heads = {head({0, 0}, "shift", shift, 0.06), head({0, 1}, "shift", std::min(shift, 0.3), 0.06),
                   head({1, 0}, "induction", induction, 0.03)},
         .in_context_score = -4 * accuracy,
         .accuracy = accuracy});
  }
  return history;
}

TEST_CASE("the phase change is dated by the behaviour, and each score's rise is a span") {
  std::vector<ProbeRecord> history = shared_shift_history();
  const auto dated = [&] {
    const PhaseChange change = find_phase_change(history).value_or(PhaseChange{});
    return std::tuple(change.begin, change.step, change.end, change.measure);
  };
  CHECK(dated() == std::tuple(100, 300, 400, "accuracy"));
  for (ProbeRecord& record : history) record.accuracy = record.step == 0 ? 0 : 0.5;  // as on text
  CHECK(dated() == std::tuple(100, 300, 400, "in_context_score"));
  for (ProbeRecord& record : history) record.in_context_score.reset();
  CHECK(dated() == std::tuple(200, 500, 600, "induction"));

  // The labels come at steps 500 and 300, but the rises begin together.
  CHECK(score_rise(history, {0, 0}, "shift") == Range{200, 700});
  CHECK(score_rise(history, {1, 0}, "induction") == Range{200, 600});
  CHECK_FALSE(score_rise(history, {0, 1}, "shift").has_value());
  CHECK_FALSE(score_rise({history.end() - 2, history.end()}, "shift").has_value());
}

TEST_CASE("announcements imply no order that comes from the threshold") {
  RoleAnnouncer announcer;
  std::vector<std::string> lines;
  for (const ProbeRecord& record : shared_shift_history()) {
    for (const std::string& line : announcer.announce(record)) lines.push_back(line);
  }
  CHECK(lines == std::vector<std::string>{
                     "step 300: head 1.0 is now an induction head, 0.43, chance 0.03; rising since step 100",
                     "step 300: shift is above chance too, in 0.0 and 0.1 (up to 0.29), though no head has "
                     "the label yet",
                     "step 500: head 0.0 is now a shift head, 0.49, chance 0.06; rising since step 100"});
}

TEST_CASE("the best of many heads and relations gets no syntactic label by luck") {
  // Dependencies drawn at random, which no head can follow.
  Random random(1);
  std::vector<ParsedSequence> sentences(150);
  for (ParsedSequence& sentence : sentences) {
    for (Index word = 0; word < 8; ++word) {
      sentence.tokens.push_back(static_cast<Token>(random.below(64)));
      sentence.words.push_back({word, word + 1});
      if (word >= 3)
        sentence.dependencies.push_back({random.below(word), word, std::to_string(random.below(60))});
    }
  }
  Transformer model({.layers = 1, .heads = 64, .d_head = 4, .init_std = 1});
  const std::vector<RelationScore> relations = score_syntax(model, sentences, 6);
  REQUIRE(relations.size() > 100);
  std::vector<HeadScores> heads = score_heads(model);
  add_syntactic_scores(heads, relations);
  CHECK(heads_with_role(heads, "syntactic").empty());

  double chosen = 0;
  double luckiest = 0;
  for (const RelationScore& relation : relations) {
    CHECK_FALSE(relation.score(relation.best()).qualifies());
    chosen += relation.accuracy[relation.best()];
    luckiest += std::ranges::max(relation.accuracy);
  }
  CHECK(chosen < luckiest / 2);
  CHECK(contains(head_table(heads, {.rows = 0}), "syntactic  baseline"));
}

TEST_CASE("a syntactic interval widens with the number of comparisons") {
  RelationScore relation{.pairs = 200, .baseline = 0.4, .heads = {{}}, .accuracy = {0.7}, .scored_pairs = 20};
  CHECK(relation.score(0).low == near(0.481, 1e-3));  // Wilson's, for 14 of 20
  CHECK(relation.score(0).qualifies());
  relation.comparisons = 100;
  CHECK(relation.score(0).low == near(0.333, 1e-3));  // z = 3.48
  CHECK_FALSE(relation.score(0).qualifies());
}

}  // namespace
}  // namespace headlight::testing
