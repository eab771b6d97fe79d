#include <headlight/report/display.h>
#include <headlight/report/json.h>

#include <cmath>
#include <set>

#include "models.h"
#include "support/checks.h"

using namespace headlight;
using namespace headlight::testing;

namespace {

using Weight = std::function<double(Index query, Index key)>;

const std::vector<Token> repeated = {0, 1, 2, 3, 4, 5, 6, 7, 8, 1, 2, 3, 4, 5, 6, 7, 8};
constexpr Index period = 8;

// A causal head whose rows are proportional to `weight`.
HeadScores score_one(const Weight& weight, const std::vector<Token>& tokens = repeated,
                     const std::vector<Role>& roles = {}) {
  const Index length = std::ssize(tokens);
  std::vector<double> values(length * length);
  for (Index q = 0; q < length; ++q) {
    for (Index k = 0; k <= q; ++k) values[q * length + k] = weight(q, k) + (q == 0 ? 1 : 0);
  }
  const Tensor pattern = tensor({1, 1, length, length}, values);
  return score_patterns(pattern / sum(pattern, -1, true), tensor({1, length}, tokens), roles).front();
}

double shift(Index q, Index k) { return k == q - 1; }
double current(Index q, Index k) { return k == q; }
double sink(Index /*q*/, Index k) { return k == 0; }
double uniform(Index /*q*/, Index /*k*/) { return 1; }
double duplicate(Index q, Index k) { return k == (q > period ? q - period : 0); }
double induction(Index q, Index k) { return k == (q > period ? q - period + 1 : 0); }

Weight blend(double share, const Weight& a, const Weight& b) {
  return [=](Index q, Index k) { return share * a(q, k) + (1 - share) * b(q, k); };
}

ProbeRecord record(Index step, double induction_score) {
  HeadScores head{{1, 2}, "", {{"induction", induction_score, 0.03, induction_score, induction_score}}};
  head.label = label_of(head.scores);
  return {step, {head}};
}

}  // namespace

TEST_CASE("hand-built patterns get a full score, and their label unless it takes another period to tell") {
  const std::vector<std::pair<std::string, Weight>> cases = {
      {"shift", shift},     {"current", current},     {"sink", sink},
      {"uniform", uniform}, {"duplicate", duplicate}, {"induction", induction}};
  for (const auto& one : cases) {
    CAPTURE(one.first);
    const HeadScores head = score_one(one.second);
    const bool needs_periods = one.first == "duplicate" || one.first == "induction";
    CHECK(head.label == (needs_periods ? "none" : one.first));
    CHECK((head.find(one.first)->doubt == Score::Doubt::same_keys) == needs_periods);
    CHECK(head.score(one.first) == near(1));
    for (const auto& other : cases) {
      const bool rests_on_bos =
          other.first == "sink" && (one.first == "duplicate" || one.first == "induction");
      if (other.first == one.first || one.first == "uniform") continue;
      CHECK(head.score(other.first) == near(rests_on_bos ? 7.0 / 15 : 0));
    }
  }
}

TEST_CASE("hand-built patterns on two periods get the labels duplicate and induction") {
  const std::vector<Token> tokens = {0, 1, 2,  3,  4,  5, 1, 2, 3, 4,  5,  6, 7,
                                     8, 9, 10, 11, 12, 6, 7, 8, 9, 10, 11, 12};
  for (const Index after : {0, 1}) {
    const Weight follows = [&](Index q, Index k) {
      const Index first = std::ranges::find(tokens, tokens[q]) - tokens.begin();
      return k == (first < q ? first + after : 0);
    };
    CHECK(score_one(follows, tokens).label == (after == 0 ? "duplicate" : "induction"));
  }
}

TEST_CASE("a chance level is the score of a uniform head") {
  const HeadScores head = score_one(uniform);
  double one_key = 0;
  for (Index q = 2; q <= 16; ++q) one_key += 1.0 / (q + 1) / 15;
  CHECK(head.score("shift") == near(one_key));
  for (const Score& score : head.scores) {
    CHECK(score.chance.has_value() == (score.role != "uniform"));
    if (score.chance) CHECK(head.score(score.role) == near(*score.chance));
  }
}

TEST_CASE("induction and duplicate go by tokens, and sum over every match") {
  const std::vector<Token> tokens = {7, 1, 7, 2, 7};
  const HeadScores head = score_one(uniform, tokens);
  CHECK(head.score("induction") == near((1.0 / 3 + 2.0 / 5) / 2));
  CHECK(head.score("duplicate") == near((1.0 / 3 + 2.0 / 5) / 2));
  CHECK(score_one(induction, {0, 1, 2, 3, 4, 5, 1, 2, 3, 4, 5, 1, 2}).score("induction") == near(0));
}

TEST_CASE("a score with no queries is absent") {
  const HeadScores head = score_one(shift, {0, 1, 2, 3});
  CHECK_FALSE(head.find("induction")->value.has_value());
  CHECK(contains(to_json({head}), "\"induction\":null"));
  CHECK(score_one(uniform, {4, 5}).label == "none");
}

TEST_CASE("the labelling rules") {
  const Weight two_back = [](Index q, Index k) { return k == std::max<Index>(q - 2, 0); };
  // Chance is 0.13 on so short a row, so the bar is 0.434.
  CHECK(score_one(blend(0.44, shift, two_back)).label == "shift");
  CHECK(score_one(blend(0.43, shift, two_back)).label == "fixed_offset");
  CHECK(label_of({{"shift", 0.41, 0.05, 0.41, 0.41}}) == "shift");
  CHECK(label_of({{"shift", 0.39, 0.05, 0.39, 0.39}}) == "none");
  CHECK(score_one(blend(0.58, shift, current)).label == "shift");
  CHECK(score_one(blend(0.45, shift, sink)).label == "shift");  // sink yields, though it is higher

  const HeadScores mixed = score_one(blend(0.53, shift, current));
  CHECK(mixed.label == "mixed");
  CHECK(mixed.roles() == std::vector<std::string>{"shift", "current"});

  // On one token over and over, nearly every key is a duplicate: a high score is no evidence.
  const HeadScores by_chance = score_one(uniform, std::vector<Token>(12, 3));
  CHECK(by_chance.score("duplicate") > 0.7);
  CHECK(by_chance.label == "uniform");
}

TEST_CASE("a sink when idle is told from a sink always") {
  CHECK(score_one(induction).sinks_only_when_idle());
  CHECK_FALSE(score_one(sink).sinks_only_when_idle());
  CHECK_FALSE(score_one(shift).sinks_only_when_idle());
}

TEST_CASE("the interval covers the true score about 95% of the time") {
  const RandomScope seed(3);
  constexpr Index heads = 400;
  // Each sequence has one shift score, uniform in [0, 1], for all of its queries.
  const Tensor share = rand({12, heads, 1, 1});
  const Tensor back = concat({zeros({1, 6}), slice(eye(6), 0, 0, 5)}, 0);
  Index covered = 0;
  for (const HeadScores& head :
       score_patterns(share * back + (1 - share) * eye(6), broadcast_to(arange(6), {12, 6}))) {
    covered += head.find("shift")->low <= 0.5 && 0.5 <= head.find("shift")->high ? 1 : 0;
  }
  CHECK(covered >= 0.91 * heads);
  CHECK(covered <= 0.98 * heads);
}

TEST_CASE("a role is one function, with a probe of its own if it likes") {
  Role role{"two_back", [](auto /*tokens*/, Index query, Index key) { return key == query - 2; }};
  const HeadScores head =
      score_one([](Index q, Index k) { return k == std::max<Index>(q - 2, 0); }, repeated, {role});
  CHECK(head.label == "two_back");
  CHECK(heads_from_json(to_json({head})).front().score("two_back") == near(1));

  const auto model = handmade_model();
  const Role after_five{
      "after_five", [](auto tokens, Index query, Index key) { return key == query - 1 && tokens[key] == 5; },
      sequence_probe(model->config(), {0, 1, 2, 3, 5, 4}, "mine")};
  const Score score = *score_heads(*model, {.bos = 0}, {after_five})[1].find("after_five");
  CHECK(score.probe == "mine");
  CHECK(score.value.value_or(0) == near(1));
  CHECK(score.chance.value_or(0) == near(1.0 / 6));

  role.name = "shift";
  CHECK(contains(input_error([&] { score_heads(*model, {}, {role}); }), "name of its own"));
}

TEST_CASE("a role carries its own rule, into the log too") {
  const auto back = [](Index distance) {
    return [distance](std::span<const Token>, Index query, Index key) {
      return query >= 3 && key == query - distance;
    };
  };
  const auto at = [](Index distance) -> Weight {
    return [distance](Index q, Index k) { return k == std::max<Index>(q - distance, 0); };
  };
  const Weight both = blend(0.33, at(2), blend(0.5, at(3), at(4)));
  std::vector<Role> roles = {{"two_back", back(2)}, {"three_back", back(3)}};
  CHECK(score_one(both, repeated, roles).label == "none");
  for (Role& role : roles) role.rule.threshold = 0.3;
  const HeadScores mixed = score_one(both, repeated, roles);
  CHECK(mixed.label == "mixed");
  CHECK(mixed.roles().size() == 2);
  CHECK(heads_from_json(to_json({mixed})).front().roles() == mixed.roles());
  roles[1].rule.precedence = -1;
  CHECK(score_one(both, repeated, roles).label == "two_back");
  roles[0].rule.margin = 0.5;
  CHECK(score_one(both, repeated, roles).label == "three_back");

  // A score that was built by hand has the rule of the standard role of its name.
  CHECK(label_of({{"uniform", 0.9, {}, 0.9, 0.9}}) == "none");
  CHECK_FALSE(contains(to_json({score_one(shift)}), "rules"));
}

TEST_CASE("under a window and with a learned sink, chance is still what a uniform head scores") {
  for (const bool learned_sink : {false, true}) {
    TransformerConfig config = small_config();
    config.init_std = 1e-4;
    config.sliding_window = 5;
    config.full_layers = 1;
    config.learned_sink = learned_sink;
    Transformer model(config);
    const std::vector<HeadScores> heads = score_heads(model, {.periods = {3, 9}});
    for (const HeadScores& head : heads) {
      CHECK(head.score("uniform") == near(1));
      for (const Score& score : head.scores) CHECK(head.score(score.role) == near(score.chance.value_or(1)));
    }
    CHECK(heads.back().score("shift") > heads.front().score("shift") + 0.04);
    CHECK_FALSE(score_heads(model, {.periods = {9}}).back().find("induction")->value.has_value());
    const std::string table = head_table(heads);
    CHECK(table.find("chance") < table.find("1.0 "));
    if (!learned_sink) continue;
    model.attention(1)->sink.fill(20);
    CHECK(score_heads(model).back().label == "sink");
  }
}

TEST_CASE("the standard probe repeats distinct tokens once, at several periods") {
  const Probe probe = repeat_probe({}, {.bos = 0});
  REQUIRE(probe.batches.size() == 3);
  CHECK(probe.batches.back().tokens.shape() == Shape{8, 63});
  for (const Batch& batch : probe.batches) {
    const Index length = batch.tokens.size(1) / 2;
    CHECK(
        same_bits(slice(batch.tokens, 1, 1, length + 1), slice(batch.tokens, 1, length + 1, 2 * length + 1)));
    CHECK(same_bits(slice(batch.targets, 1, length + 1, -1), slice(batch.tokens, 1, 2, length + 1)));
    CHECK(count_targets(batch.targets) == 8 * (length - 1));
    const auto row = select(batch.tokens, 0, 3).to_vector<Token>();
    CHECK(std::ssize(std::set(row.begin(), row.end())) == length + 1);
  }
  const Tensor bpe = repeat_probe({.vocab = 50257, .context = 1024}).batches.back().tokens;
  CHECK(bpe.size(1) == 100);
  CHECK(min(cast(bpe, DType::f32)).item() >= 1000);
  CHECK(max(cast(bpe, DType::f32)).item() < 10000);
  CHECK(repeat_probe({.context = 3}).batches.empty());
  CHECK(contains(input_error([] { repeat_probe({}, {.periods = {33}}); }), "allow 2 to 32"));
}

TEST_CASE("an untrained model has no shift or induction head") {
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    Transformer model({}, seed);
    for (const HeadScores& head : score_heads(model, {.bos = 0}))
      CHECK((head.label == "none" || head.label == "uniform"));
  }
}

TEST_CASE("a bidirectional head's chance counts every key") {
  TransformerConfig config = small_config();
  config.causal = false;
  config.init_std = 1e-4;
  Transformer model(config);
  const HeadScores head = score_heads(model, {.periods = {5}}).front();
  CHECK(head.find("shift")->chance.value_or(0) == near(0.1));
  CHECK(head.score("uniform") == near(1));
  CHECK(head.idle_sink.value_or(0) == near(0.2));  // on the first copy alone
}

TEST_CASE("an analysis leaves the mode, the random stream, the tape and the gradients alone") {
  TransformerConfig config = small_config();
  config.dropout = 0.5;
  const Batch batch = random_batch(config);
  const auto gradient = [&](bool inspected) {
    Transformer model(config);
    model.find("blocks.1")->freeze();
    const RandomScope stream(5);
    for (int pass = 0; pass < 2; ++pass) {
      Tape tape;
      const Tensor loss = cross_entropy(model(batch.tokens), batch.targets);
      const AnalysisOptions options{.parts = AnalysisParts{true, true, true, true, true, true, true, true}};
      if (inspected) CHECK(to_json(analyze(model, options)) == to_json(analyze(model, options)));
      tape.backward(loss);
    }
    CHECK(model.training());
    CHECK_FALSE(model.parameter("blocks.1.ln1.weight").requires_grad());
    return model.embedding_matrix().grad();
  };
  CHECK(same_bits(gradient(true), gradient(false)));
}

TEST_CASE("a syntactic head is dated by the relation that it follows now") {
  const auto following = [](Index step, const char* relation) {
    return ProbeRecord{step,
                       {{{1, 0}, "syntactic", {{.role = "syntactic", .value = 0.9, .probe = relation}}}}};
  };
  const std::vector history = {following(50, "case"), following(100, "nsubj"), following(150, "nsubj")};
  CHECK(emergence_step(history, {1, 0}, "syntactic") == 100);
  CHECK(emergence_step(history, "syntactic") == 50);
}

TEST_CASE("an analysis names the roles that the log has and that it cannot score") {
  const auto model = handmade_model();
  const Role back{"back", [](auto /*tokens*/, Index query, Index key) { return key == query - 1; }};
  AnalysisOptions options{.parts = AnalysisParts{}, .history = {{.heads = score_heads(*model, {}, {back})}}};
  const std::vector<std::string> notes = analyze(*model, options).skipped;
  REQUIRE(notes.size() == 1);
  CHECK(notes[0].starts_with("No back score"));
  CHECK(notes[0].find("0.1") != std::string::npos);
  options.roles = {back};
  CHECK(analyze(*model, options).skipped.empty());
}

TEST_CASE("the history gives the step of emergence and the phase change") {
  const std::vector<ProbeRecord> history = {record(0, 0.03),   record(50, 0.05), record(100, 0.41),
                                            record(150, 0.38), record(200, 0.7), record(250, 0.95),
                                            record(300, 0.98)};
  CHECK(emergence_step(history, {1, 2}, "induction") == 200);
  CHECK(emergence_step(history, "induction") == 200);
  CHECK_FALSE(emergence_step(history, {0, 2}, "induction").has_value());
  const PhaseChange change = find_phase_change(history).value_or(PhaseChange{});
  CHECK(std::vector{change.begin, change.step, change.end} == std::vector<Index>{50, 200, 250});
  CHECK_FALSE(find_phase_change({record(0, 0.03), record(50, 0.3)}).has_value());
  CHECK_FALSE(find_phase_change({record(0, 0.9), record(50, 0.95)}).has_value());

  RoleAnnouncer announcer;
  std::vector<std::string> lines;
  for (const ProbeRecord& one : history) {
    for (const std::string& line : announcer.announce(one)) lines.push_back(line);
  }
  CHECK(lines == std::vector<std::string>{
                     "step 100: head 1.2 is now an induction head, 0.41, chance 0.03; rising since step 50"});
}

TEST_CASE("the log's heads read back, and anything else is refused") {
  const std::vector<HeadScores> heads = {score_one(blend(0.53, shift, current)),
                                         score_one(shift, {0, 1, 2, 3})};
  const std::vector<HeadScores> read = heads_from_json(to_json(heads));
  CHECK(to_json(read) == to_json(heads));
  CHECK(read.front().roles() == heads.front().roles());
  for (const char* bad : {"", "3", "{}", "[3]", R"([{"layer":-1,"head":0,"label":"","scores":{}}])",
                          R"([{"layer":0,"head":0,"label":"","scores":{"shift":"x"}}])"}) {
    CHECK_THROWS_AS(heads_from_json(bad), InputError);
  }
}
