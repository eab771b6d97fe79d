// Task, and the generated tasks.
#include "helpers.h"

#include <headlight/autograd/ops.h>
#include <headlight/data/tasks.h>

#include <algorithm>
#include <map>
#include <set>

using namespace headlight;
using namespace headlight::testing;
using Tokens = std::vector<Token>;

namespace {

Tokens row_of(const Tensor& tensor, Index row) { return select(tensor, 0, row).to_vector<Token>(); }

}  // namespace

TEST_CASE("a row depends on its seed, step and place alone, and its targets are its next tokens") {
  for (const Task& task : {induction_task(), grammar_task(), markov_task()}) {
    INFO(task.info().name);
    const Batch whole = task.batch(1, 7, 5);
    const Batch part = task.batch(1, 7, 2);
    CHECK(same_bits(part.tokens, slice(whole.tokens, 0, 0, 2)));
    CHECK(same_bits(part.targets, slice(whole.targets, 0, 0, 2)));
    CHECK(same_bits(slice(whole.tokens, 1, 1, task.info().context), slice(whole.targets, 1, 0, -1)));
    CHECK(same_bits(task.validation(2, 3).tokens, slice(task.validation(5).tokens, 0, 3, 5)));
    CHECK(task.validation(100, task.info().validation_rows - 3).tokens.size(0) == 3);
    CHECK(task.validation(4, 1000).tokens.size(0) == 0);

    std::set<Tokens> rows;
    for (const Batch& batch :
         {whole, task.batch(2, 7, 5), task.batch(1, 8, 5), task.batch(0, 0, 5), task.validation(5)}) {
      for (Index row = 0; row < 5; ++row) rows.insert(row_of(batch.tokens, row));
    }
    CHECK(rows.size() == 25);
  }
}

TEST_CASE("batches meet every row of a fixed set about equally often, in an order that the seed picks") {
  const auto own_index = [](Index index, Sequence row) { row.tokens[0] = static_cast<Token>(index); };
  const Task task({.vocabulary = 500, .context = 1}, 500, own_index, own_index);
  std::vector<int> visits(500);
  for (Index step = 0; step < 250; ++step) {
    for (const Token index : task.batch(3, step, 12).tokens.to_vector<Token>()) ++visits.at(index);
  }
  const auto [fewest, most] = std::minmax_element(visits.begin(), visits.end());
  CHECK(*fewest >= 4);  // of 6 on average; independent draws would range from 0 to about 14
  CHECK(*most <= 8);
  CHECK_FALSE(same_bits(task.batch(3, 0, 12).tokens, task.batch(4, 0, 12).tokens));
}

TEST_CASE("a user's task is one function") {
  const auto doubling = [](Random& random, Sequence row) {
    for (std::size_t i = 0; i < row.tokens.size(); ++i) {
      row.tokens[i] = static_cast<Token>(random.below(5));
      row.targets[i] = 2 * row.tokens[i];
    }
    row.mask[0] = false;
    row.answerable[1] = false;
  };
  const Task task({.vocabulary = 9, .context = 3}, doubling);
  const Batch batch = task.batch(0, 0, 2);
  const Tokens tokens = row_of(batch.tokens, 1);
  CHECK(row_of(batch.targets, 1) == Tokens{ignored_target, 2 * tokens[1], 2 * tokens[2]});
  CHECK(row_of(batch.answers, 1) == Tokens{ignored_target, ignored_target, 2 * tokens[2]});
  CHECK(task.info().fingerprint == Task({.vocabulary = 9, .context = 3}, doubling).info().fingerprint);
  CHECK(task.info().fingerprint != Task({.vocabulary = 9, .context = 4}, doubling).info().fingerprint);
  CHECK_REFUSED(Task({.name = "doubling", .vocabulary = 5, .context = 3}, doubling),
                "'doubling' gave the target");
  CHECK_REFUSED(Task({.vocabulary = 9}, doubling), "context of 0");
}

TEST_CASE("induction rows repeat distinct tokens with every period from 8 to 32") {
  const Batch batch = induction_task().batch(3, 0, 400);
  std::set<Index> periods;
  for (Index row = 0; row < 400; ++row) {
    const Tokens tokens = row_of(batch.tokens, row);
    const Index period = std::ssize(std::set<Token>(tokens.begin() + 1, tokens.end()));
    periods.insert(period);
    CHECK(tokens[0] == 0);
    CHECK(std::count(tokens.begin(), tokens.end(), 0) == 1);
    CHECK(std::equal(tokens.begin() + 1 + period, tokens.end(), tokens.begin() + 1));
    Tokens copied(64, ignored_target);  // what followed this token the last time
    for (Index i = period + 1; i < 64; ++i) copied[i] = tokens[i - period + 1];
    CHECK(row_of(batch.answers, row) == copied);
  }
  CHECK(periods.size() == 25);
  CHECK(*periods.begin() == 8);
  CHECK(*periods.rbegin() == 32);
}

TEST_CASE("the periods follow the context and the vocabulary") {
  for (const InductionOptions options : {InductionOptions{3, 4}, {64, 9}, {8, 512}}) {
    const Tokens answers = row_of(induction_task(options).batch(0, 0, 1).answers, 0);
    CHECK(answers.back() != ignored_target);
  }
  CHECK_REFUSED(induction_task({.context = 3}), "at least 4");
  CHECK_REFUSED(induction_task({.vocabulary = 10, .max_period = 10}), "within 1 to 9");
}

TEST_CASE("in the grammar the subject decides the verb, at a distance that varies") {
  const Task task = grammar_task();
  const Tokenizer tokenizer = task.info().tokenizer.value_or(Tokenizer::bytes());
  std::map<std::string, std::set<std::string>> verbs_of;
  std::map<Index, Index> distances;
  Index pairs = 0;
  for (const ParsedSequence& parse : task.info().parses) {
    for (const Dependency& dependency : parse.dependencies) {
      if (dependency.relation != "nsubj") continue;
      const Index subject = parse.words.at(dependency.dependent).begin;
      const Index verb = parse.words.at(dependency.head).begin;
      verbs_of[tokenizer.display(parse.tokens[subject])].insert(tokenizer.display(parse.tokens[verb]));
      ++distances[verb - subject];
      ++pairs;
    }
  }
  CHECK(pairs > 500);
  CHECK(verbs_of.size() == 16);
  CHECK(verbs_of["dog"].contains("barks"));
  for (const auto& entry : verbs_of) CHECK(entry.second.size() == 1);
  for (const auto& entry : distances) CHECK(entry.second < 0.45 * pairs);

  std::set<Token> answers;
  for (const Token answer : task.validation(256).answers.to_vector<Token>()) answers.insert(answer);
  CHECK(answers.size() == 17);  // the verbs, and ignored_target
  CHECK_REFUSED(grammar_task({.context = 8}), "at least 18");
}

TEST_CASE("Markov rows have Dirichlet(1) transitions, and the loss levels fall in order") {
  // If p is uniform on [0, 1], a transition that has been taken once is taken again with probability 2/3.
  const Batch batch = markov_task({.states = 2, .context = 2}).batch(0, 0, 8000);
  const auto tokens = batch.tokens.values<Token>();
  const auto targets = batch.targets.values<Token>();
  double stayed = 0;
  double stayed_twice = 0;
  for (std::size_t i = 0; i < tokens.size(); i += 2) {
    stayed += tokens[i] == targets[i];
    stayed_twice += tokens[i] == targets[i] && tokens[i] == targets[i + 1];
  }
  CHECK(std::fabs(stayed / 8000 - 0.5) < 0.03);
  CHECK(std::fabs(stayed_twice / stayed - 2.0 / 3) < 0.03);

  const std::vector<LossLevel> levels = markov_task({.context = 500}).info().loss_levels;
  REQUIRE(levels.size() == 3);
  CHECK(levels[0].loss == doctest::Approx(std::log(3)));
  CHECK(levels[1].loss < levels[0].loss - 0.05);
  CHECK(levels[2].loss < levels[1].loss - 0.05);
  // A Dirichlet(1) row over 3 states has a mean entropy of 1/2 + 1/3; counting costs a little more.
  CHECK(std::fabs(levels[2].loss - 5.0 / 6) < 0.05);
}
