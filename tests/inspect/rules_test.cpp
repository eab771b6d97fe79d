#include <headlight/data/hdf5.h>
#include <headlight/inspect/activations.h>
#include <headlight/inspect/detail/rule_tests.h>
#include <headlight/report/json.h>
#include <headlight/report/rule_text.h>

#include <numeric>

#include "own_models.h"
#include "support/checks.h"

using namespace headlight;
using namespace headlight::testing;

namespace {

using Tokens = std::span<const Token>;
using RuleKind = AttentionRule::Kind;
using RulePick = AttentionRule::Pick;
using Verdict = HeadRule::Verdict;

constexpr Token separator = 1;
constexpr Index list_width = 16;

// BOS, 4 to 7 numbers from 2 to 22, a separator, the numbers in another order, and padding.
Batch lists(Index rows, std::uint64_t seed) {
  std::vector<Token> tokens(rows * list_width);
  std::vector<Token> targets(tokens.size(), ignored_target);
  std::vector<Token> padding(tokens.size());
  Random random(seed);
  for (Index row = 0; row < rows; ++row) {
    std::vector<Token> numbers(21);
    std::iota(numbers.begin(), numbers.end(), 2);
    const Index count = 4 + random.below(4);
    const auto shuffle = [&](Index among) {
      for (Index i = 0; i < count; ++i) std::swap(numbers[i], numbers[i + random.below(among - i)]);
    };
    Token* const line = &tokens[row * list_width];
    shuffle(21);
    std::copy_n(numbers.begin(), count, line + 1);
    line[count + 1] = separator;
    shuffle(count);
    std::copy_n(numbers.begin(), count, line + count + 2);
    std::copy_n(numbers.begin(), count, &targets[row * list_width + count + 1]);
    std::fill_n(&padding[row * list_width], 2 * count + 2, 1);
  }
  const Shape shape{rows, list_width};
  return {tensor(shape, tokens), tensor(shape, targets), {}, tensor(shape, padding)};
}

Index separator_place(Tokens t) { return std::ranges::find(t, separator) - t.begin(); }

// The key that a planted head looks at, or -1 to attend evenly.
using Looks = std::function<Index(Tokens tokens, Index query)>;

// One head that puts 80% of its attention where it is told to, written without the rules' own code.
class PlantedModel : public SequenceLayer {
 public:
  explicit PlantedModel(Looks looks) : looks_(std::move(looks)) {}

  Tensor forward(const Tensor& tokens, const AttentionInputs& /*inputs*/) override {
    const Index length = tokens.size(1);
    const auto all = tokens.to_vector<Token>();
    std::vector<float> weights(all.size() * length);
    for (Index place = 0; place < std::ssize(all); ++place) {
      const Index query = place % length;
      const Index key = looks_(Tokens(all).subspan(place - query, query + 1), query);
      std::fill_n(&weights[place * length], query + 1,
                  (key < 0 ? 1.0F : 0.2F) / static_cast<float>(query + 1));
      if (key >= 0) weights[place * length + key] += 0.8F;
    }
    const Tensor x = embed_(tokens);
    const Tensor pattern = hook_pattern_(tensor({tokens.size(0), 1, length, length}, weights));
    return matmul(select(pattern, 1, 0), x);
  }

 private:
  Looks looks_;
  Embedding& embed_ = add<Embedding>("embed", 23, 23, 1.0);
  HookPoint& hook_pattern_ = add_hook_point("hook_pattern", HookAxes::pattern());
};

HeadRule found_for(const Looks& looks, const RuleOptions& options = {}, const std::vector<Role>& roles = {}) {
  PlantedModel model(looks);
  return find_rules({model, small_config()}, {"lists", {lists(64, 1)}}, options, roles).heads.at(0);
}

Index last_where(Index query, const std::function<bool(Index)>& holds) {
  Index key = query;
  while (key >= 0 && !holds(key)) --key;
  return key;
}

RuleAccount handmade_account(const Transformer& model, const RuleOptions& options = {}) {
  return find_rules(model, repeat_probe(model.config(), {.bos = 0, .sequences = 16}), options);
}

std::vector<float> pattern_of(const AttentionRule& rule, const Batch& batch,
                              const TransformerConfig& config) {
  return rule_pattern(Transformer(config), {{0, 0}, rule}, batch).to_vector<float>();
}

}  // namespace

TEST_CASE("the search finds each planted rule, and words it") {
  const std::vector<std::pair<std::string, Looks>> cases = {
      {"the token one place back", [](Tokens, Index q) { return q - 1; }},
      {"the token 5 places back", [](Tokens, Index q) { return q - 5; }},
      {"position 3", [](Tokens, Index q) { return q >= 3 ? 3 : -1; }},
      {"the mirror position (14 − query)", [](Tokens, Index q) { return q >= 7 ? 14 - q : -1; }},
      {"the mirror position about “1” (twice its place − query − 1)",
       [](Tokens t, Index q) { return separator_place(t) <= q ? 2 * separator_place(t) - q - 1 : -1; }},
      {"the position that keeps step with the query (its distance from “1” + 1)",
       [](Tokens t, Index q) { return separator_place(t) <= q ? q - separator_place(t) + 1 : -1; }},
      {"the token one place before “1”",
       [](Tokens t, Index q) { return separator_place(t) <= q ? separator_place(t) - 1 : -1; }},
      {"every token that follows a copy of the query's token (induction); otherwise the first position",
       [](Tokens t, Index q) {
         return 1 + std::max<Index>(last_where(q - 1, [&](Index k) { return t[k] == t[q]; }), -1);
       }},
      {"the largest token before “1”",
       [](Tokens t, Index) { return std::ranges::max_element(t) - t.begin(); }},
      {"the smallest token above the query's and before “1”",
       [](Tokens t, Index q) {
         Index best = -1;
         for (Index k = 1; k < separator_place(t); ++k)
           best = t[k] > t[q] && (best < 0 || t[k] < t[best]) ? k : best;
         return best;
       }},
      {"every token alike", [](Tokens, Index) { return -1; }},
  };
  for (const auto& [text, looks] : cases) {
    const HeadRule found = found_for(looks);
    CHECK(rule_text(found.rule) == text);
    CHECK(found.fit > 0.75);
  }
}

TEST_CASE("the fit is the attention that a head shares with its rule, at the answers") {
  const Batch batch = lists(64, 1).rows(32, 64);
  const auto targets = batch.targets.to_vector<Token>();
  double shared = 0;
  for (Index place = 0; place < std::ssize(targets); ++place) {
    if (targets[place] != ignored_target) shared += 0.8 + 0.2 / static_cast<double>(place % list_width + 1);
  }
  const HeadRule found = found_for([](Tokens, Index q) { return q - 1; });
  CHECK(found.fit == near(shared / count_targets(batch.targets)));
  CHECK(found.coverage == 1);
}

TEST_CASE("a head that mostly rests is described by what it does with the rest of its attention") {
  const HeadRule found =
      found_for([](Tokens t, Index q) { return t[q] % 4 == 0 ? std::max<Index>(q - 3, 0) : 0; });
  CHECK(rule_text(found.rule).starts_with("the token 3 places back, with "));
  CHECK(found.rule.share == near(0.2, 0.08));  // a quarter of the tokens, and 80% of their attention
}

TEST_CASE("a user's condition and a user's role join the search") {
  const auto is_third = [](Tokens t, Index, Index key) { return t[key] > 0 && t[key] % 3 == 0; };
  const Looks looks = [&](Tokens t, Index q) {
    return last_where(q, [&](Index k) { return is_third(t, q, k); });
  };
  const HeadRule own = found_for(looks, {.conditions = {{"that is a multiple of 3", is_third}}});
  CHECK(rule_text(own.rule) == "the last token that is a multiple of 3");
  CHECK(rule_text(own.rule, 0.2) == "the last token that is a multiple of 3; otherwise every token alike");
  CHECK(own.fit > found_for(looks).fit + 0.2);
  CHECK(rule_text(found_for(looks, {}, {{"third", is_third}}).rule) == "the last token of the role third");
  CHECK(contains(input_error([&] {
                   found_for(looks, {.conditions = {{"", is_third}}});
                 }),
                 "needs a function and a text"));
}

TEST_CASE("no rule can read the tokens after its query, nor where the row ends") {
  constexpr Index last = 8;
  const Batch batch = lists(12, 2);
  Batch other{clone(batch.tokens)};
  slice(other.tokens, 1, last + 1, list_width).fill(separator);
  const KeyCondition peeks{"that peeks", [](Tokens t, Index q, Index k) {
                             return k == std::ssize(t) % 5 || (q + 1 < std::ssize(t) && t[k] == t[q + 1]);
                           }};
  const Transformer model(small_config());
  for (int kind = 0; kind <= static_cast<int>(RuleKind::own); ++kind) {
    for (const Index a : {-1, 0, 1}) {
      const HeadRule head{{0, 0}, {{{{static_cast<RuleKind>(kind), a, 0, separator, "", peeks}}}}};
      const auto early = [&](const Batch& rows) {
        return slice(rule_pattern(model, head, rows), 1, 0, last + 1).to_vector<float>();
      };
      CAPTURE(kind);
      CHECK(early(batch) == early(other));
    }
  }
}

TEST_CASE("a rule's pattern passes over padding, keeps to the window, and looks ahead only in an encoder") {
  const AttentionRule back{{{{RuleKind::offset, 1}}}};
  const Batch gapped{
      tensor({1, 3}, std::vector<Token>{5, 0, 7}), {}, {}, tensor({1, 3}, std::vector<Token>{1, 0, 1})};
  CHECK(pattern_of(back, gapped, small_config()) == std::vector<float>{1, 0, 0, 0, 0, 0, 1, 0, 0});

  const Batch row{tensor({1, 3}, std::vector<Token>{9, 5, 7})};
  const AttentionRule largest{{.pick = RulePick::largest}};
  TransformerConfig config = small_config();
  config.sliding_window = 2;
  CHECK(pattern_of(largest, row, config) == std::vector<float>{1, 0, 0, 1, 0, 0, 0, 0, 1});
  config = small_config();
  config.causal = false;
  CHECK(pattern_of({{.pick = RulePick::smallest}}, row, config) ==
        std::vector<float>{0, 1, 0, 0, 1, 0, 0, 1, 0});
  CHECK(pattern_of({.main = largest.main, .unordered = {9}}, row, config) ==
        std::vector<float>{0, 0, 1, 0, 0, 1, 0, 0, 1});
}

TEST_CASE("the handmade circuit is explained, and a head that nothing reads is not, however well it fits") {
  const auto model = handmade_model();
  const RuleAccount account = handmade_account(*model);
  CHECK(rule_text(account.find({0, 1})->rule).starts_with("the token one place back"));
  CHECK(contains(rule_text(account.find({1, 2})->rule), "follows a copy of the query's token"));
  for (const HeadRule& head : account.heads) {
    const bool is_in_circuit = head.head == Head{0, 1} || head.head == Head{1, 2};
    CHECK(head.verdict == (is_in_circuit ? Verdict::explained : Verdict::not_needed));
  }
  CHECK(account.find({0, 2})->fit > 0.95);
  CHECK(account.every_head->with_rules.accuracy == 1);
  CHECK(account.every_head->uniform.accuracy < 0.4);
  CHECK(account.every_head->passed);
  CHECK(account.intact->loss == near(evaluate(*model, account.held_out).loss));
  CHECK(contains(rules_table(account), "Rules explain heads 0.1 and 1.2."));
}

TEST_CASE("heads that stand in for each other are each tested without the other") {
  const auto model = handmade_model(true);
  const RuleAccount account = handmade_account(*model);
  for (const Head head : {Head{0, 1}, Head{0, 2}}) {
    CHECK_FALSE(account.find(head)->test->needed);
    CHECK(account.find(head)->explained());
    CHECK(account.find(head)->without_others->test.with_rules.accuracy == 1);
    CHECK(account.find(head)->without_others->test.uniform.accuracy < 0.5);
    CHECK_FALSE(account.find(head)->uniform_passes);
  }
  CHECK(contains(rules_summary(account), "Others stand in for heads 0.1 and 0.2"));
  CHECK(contains(rules_table(account), "as it is"));
}

TEST_CASE("the summary claims no more than the tests showed") {
  const RuleTest passed{.needed = true, .passed = true};
  RuleAccount account{.heads = {{.head = {0, 0}, .verdict = Verdict::not_needed}}, .layers = {{0, passed}}};
  CHECK(rules_summary(account) ==
        "The model does as well without head 0.0. It needs layer 0 as a whole, whose rules pass the test "
        "together.");
  account.heads = {
      {.rule = {{{{RuleKind::offset, 3}}}}, .verdict = Verdict::explained, .uniform_passes = true}};
  CHECK(contains(rules_summary(account), "Uniform attention passes the test too for head 0.0"));
}

TEST_CASE("an ablated head gets no verdict") {
  const auto model = handmade_model(true);
  const Analysis analysis = analyze(*model, {.parts = AnalysisParts{.rules = true}, .ablate = {{0, 1}}});
  CHECK(analysis.rules->find({0, 1}) == nullptr);
  CHECK(contains(rules_summary(*analysis.rules), "without head 0.1, "));
}

TEST_CASE("a head that the model needs, and that no rule can replace, is unexplained") {
  // It copies from a place that hangs on the query's token in a way that the language cannot say.
  const Looks looks = [](Tokens t, Index q) {
    return t[q] % 3 == 0 ? q * t[q] % 7 % (q + 1) : std::max<Index>(q - 1, 0);
  };
  PlantedModel model(looks);
  model.parameter("embed.weight").assign(eye(23) * 12);
  Batch batch = lists(64, 3);
  const auto tokens = batch.tokens.to_vector<Token>();
  auto targets = batch.targets.to_vector<Token>();
  for (Index place = 0; place < std::ssize(tokens); ++place) {
    const Tokens row = Tokens(tokens).subspan(place - place % list_width, list_width);
    if (targets[place] != ignored_target) targets[place] = row[looks(row, place % list_width)];
  }
  batch.targets = tensor(batch.targets.shape(), targets);

  const RuleAccount account = find_rules({model, small_config()}, {"lists", {batch}});
  CHECK(account.intact->accuracy == 1);
  CHECK(account.heads[0].fit > 0.5);
  CHECK(account.heads[0].verdict == Verdict::unexplained);
  CHECK_FALSE(account.every_head->passed);
  CHECK(account.misses->count == std::lround((1 - account.every_head->with_rules.accuracy) *
                                             count_targets(account.held_out[0].targets)));
  CHECK(contains(rules_summary(account), "No rule explains head 0.0"));
}

TEST_CASE("no head of an untrained model is explained") {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    const RandomScope scope(seed);
    TransformerConfig config = small_config();
    config.init_std = seed % 2 == 0 ? 0.02 : 0.5;
    const Transformer model(config);
    const RuleAccount account = find_rules(model, {"lists", {lists(24, seed)}});
    CHECK(std::ranges::none_of(account.heads, &HeadRule::explained));
    CHECK(rules_summary(account).starts_with("No rule explains the heads"));
  }
}

TEST_CASE("on answers that are coin tosses, no head is needed, however few the rows") {
  constexpr Token yes = 21;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    const RandomScope scope(seed);
    PlantedModel model([](Tokens, Index q) { return q - 1; });
    const Tensor logits = model.parameter("embed.weight");
    slice(logits, 1, 0, yes).fill(-20);  // it has learnt which two answers there are
    Batch batch = lists(80, seed);
    Random random(seed + 100);
    std::vector<Token> targets(batch.tokens.count(), ignored_target);
    for (Index row = 0; row < 80; ++row)
      targets[row * list_width + 4] = random.below(seed % 2 == 0 ? 2 : 10) == 0 ? yes + 1 : yes;
    batch.targets = tensor(batch.tokens.shape(), targets);
    const RuleAccount account = find_rules({model, small_config()}, {"tosses", {batch}});
    CHECK(account.obstacle == RuleAccount::Obstacle::guessing);
    CHECK(account.heads[0].verdict == Verdict::untested);
  }
}

TEST_CASE("a difference must be beyond chance on so many targets") {
  const auto on = [](Index count, double loss, double accuracy) {
    return RuleOutcome{loss, accuracy, count, count};
  };
  CHECK_FALSE(detail::costs_something(on(50, 0.8, 0.4), on(50, 0.7, 0.6)));
  CHECK(detail::costs_something(on(500, 0.8, 0.6), on(500, 0.7, 0.6)));
  CHECK(detail::costs_something(on(500, 0.7, 0.4), on(500, 0.7, 0.6)));
  CHECK_FALSE(detail::costs_something(on(500'000, 0.74, 0.56), on(500'000, 0.7, 0.6)));
}

TEST_CASE("a rule that does worse than uniform attention fails, though it wins back what ablation costs") {
  const auto on = [](double loss) { return RuleOutcome{loss, 0.5, 1000, 1000}; };
  CHECK(detail::with_verdict({on(2.3), on(2.3), on(4)}, on(2.1)).passed);
  CHECK_FALSE(detail::with_verdict({on(2.3), on(2.2), on(4)}, on(2.1)).passed);
}

TEST_CASE("a pattern that is only for show leaves its rule untested") {
  class ShowModel : public SequenceLayer {
    Tensor forward(const Tensor& tokens, const AttentionInputs& /*inputs*/) override {
      const Index length = tokens.size(1);
      pattern_(broadcast_to(eye(length), {tokens.size(0), 1, length, length}));
      return select(z_(unsqueeze(embedding(eye(23) * 9, tokens), 2)), 2, 0);
    }
    HookPoint& pattern_ = add_hook_point("hook_pattern", HookAxes::pattern());
    HookPoint& z_ = add_hook_point("hook_z", HookAxes::per_head());
  } model;
  Batch batch = lists(16, 4);
  batch.targets = batch.tokens;
  const RuleAccount account = find_rules({model, small_config()}, {"lists", {batch}});
  CHECK(account.heads[0].fit == near(1));
  CHECK(account.heads[0].verdict == Verdict::untested);
  CHECK(contains(rules_summary(account), "changes nothing"));
}

TEST_CASE("the search and the tests say when they hit the budget, and a head in focus is tested anyway") {
  const auto model = handmade_model();
  CHECK_FALSE(contains(rules_summary(handmade_account(*model)), "budget"));

  const RuleAccount poor = handmade_account(*model, {.budget = 1e-6});
  CHECK(poor.search_cut_short);
  CHECK(std::ranges::all_of(poor.heads, [](auto& head) { return head.verdict == Verdict::untested; }));
  CHECK(contains(rules_summary(poor), "The tests hit their budget"));
  CHECK(contains(rules_summary(poor), "The search hit its budget"));

  const RuleAccount focused = handmade_account(*model, {.budget = 1e-6, .focus = Head{0, 1}});
  CHECK(focused.find({0, 1})->explained());
  CHECK(focused.find({1, 2})->verdict == Verdict::untested);
  CHECK(contains(input_error([&] { handmade_account(*model, {.budget = 0}); }), "above 0"));
}

TEST_CASE("rules reach models of one's own, by run and in any order of axes, but not cross-attention") {
  const Probe rows{"lists", {lists(8, 5)}};
  LoopedModel looped;
  const ModelView view(looped, small_config());
  const RuleAccount account = find_rules(view, rows);
  CHECK(account.heads.size() == 8);

  OddModel odd;
  for (const ModelView& each : {view, ModelView(odd, small_config())}) {
    const Batch row = rows.batches[0].rows(0, 1);
    const HeadRule last{all_heads(each).back(), {{{{RuleKind::offset, 2}}}}};
    const auto before = attention_patterns(each, row);
    const RuleReplacement replacement(each, {last}, row);
    const auto after = attention_patterns(each, row);
    CHECK(after.back().pattern.at({5, 3}) == near(1));
    CHECK(after.front().pattern.at({5, 3}) == near(before.front().pattern.at({5, 3})));
    CHECK(contains(input_error([&] { each.logits(rows.batches[0]); }), "on a batch of [1, 16]"));
  }

  MemoryModel memory;
  const Analysis analysis = analyze({memory, small_config()});
  CHECK(analysis.rules->heads.size() == 3);
  CHECK(contains(input_error([&] { find_rules(view, {"one", {lists(1, 5)}}); }), "at least two rows"));
}

TEST_CASE("an analysis holds the rules in its JSON, and a dump their patterns and the tokens' text") {
  const auto model = handmade_model();
  const Analysis analysis = analyze(*model, {.probes = {.bos = 0}});
  const std::string json = to_json(analysis);
  for (const char* part :
       {R"("rule":{"text":"the token one place back)", R"("explained":true)", R"("accuracy":1.0,)",
        R"("accuracy_with_rules":1.0,)", R"("accuracy_with_uniform":0.)"})
    CHECK(contains(json, part));

  const ScratchFolder folder;
  const Tokenizer words = Tokenizer::words({"a", "<script>", "=1+1", "語"});
  const Batch row{tensor({1, 3}, std::vector<Token>{1, 3, 2})};
  dump_activations(*model, {row}, folder / "dump.h5", {"blocks.0.attn.hook_pattern"},
                   {words, analysis.rules->heads});
  const Hdf5Reader dump(folder / "dump.h5");
  CHECK(dump.shape("blocks.0.attn.rule_pattern") == dump.shape("blocks.0.attn.hook_pattern"));
  CHECK(dump.read("blocks.0.attn.rule_pattern").at({0, 1, 2, 1}) == 1);
  CHECK_FALSE(dump.contains("blocks.1.attn.rule_pattern"));
  CHECK(dump.contains("token_text"));
}

TEST_CASE("whole-answer accuracy counts the rows in which every answer is right") {
  BigramModel model(small_config());
  model.table.weight.assign(eye(23));
  constexpr Token no = ignored_target;
  const Tensor tokens = tensor({4, 3}, std::vector<Token>(12, 5));
  const Tensor targets = tensor({4, 3}, std::vector<Token>{no, 5, 5, no, 6, 5, no, no, 5, no, no, no});
  const Evaluation result = evaluate({model, small_config()}, {Batch{tokens, targets}});
  CHECK(result.accuracy == near(0.8));
  CHECK(result.whole_accuracy.value() == near(2.0 / 3));
  CHECK_FALSE(evaluate({model, small_config()}, {Batch{tokens, tokens}}).whole_accuracy);
}
