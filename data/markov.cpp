#include <headlight/data/tasks.h>

#include <headlight/autograd/pool.h>

#include <fmt/format.h>

#include <cmath>
#include <numeric>

namespace headlight {
namespace {

constexpr Index max_states = 1024;

// Drawing a Dirichlet(1) row and then transitions from it is the same as drawing from a Pólya urn that
// starts with one ball for each state. The first state is uniform, so it says nothing about the chain.
void draw_chain(Index states, Random& random, Sequence row) {
  detail::PoolVector<std::int32_t> urns(states * states, 1);
  Index state = random.below(states);
  for (std::size_t i = 0; i < row.tokens.size(); ++i) {
    row.tokens[i] = static_cast<Token>(state);
    const auto urn = urns.begin() + state * states;
    Index ball = random.below(std::accumulate(urn, urn + states, Index{0}));
    for (state = 0; ball >= urn[state]; ++state) ball -= urn[state];
    ++urn[state];
    row.targets[i] = static_cast<Token>(state);
  }
}

// The losses of predicting from the counts so far in the row, each count plus one.
std::vector<LossLevel> measure_levels(Index states, const Batch& batch) {
  const auto tokens = batch.tokens.values<Token>();
  const auto targets = batch.targets.values<Token>();
  const Index context = batch.tokens.size(1);
  double unigram = 0;
  double bigram = 0;
  for (Index start = 0; start < batch.tokens.count(); start += context) {
    std::vector<double> visits(states);
    std::vector<double> transitions(states * states);
    for (Index i = 0; i < context; ++i) {
      const Token from = tokens[start + i];
      const Token to = targets[start + i];
      bigram -= std::log(++transitions[from * states + to] / (visits[from] + states));
      ++visits[from];
      unigram -= std::log((visits[to] + 1) / (i + 1 + states));
    }
  }
  const auto count = static_cast<double>(batch.tokens.count());
  return {{"uniform", std::log(states)}, {"unigram", unigram / count}, {"bigram", bigram / count}};
}

}  // namespace

Task markov_task(const MarkovOptions& options) {
  const Index states = options.states;
  if (states < 2 || states > max_states) {
    throw InputError(fmt::format("the markov task needs 2 to {} states, but got {}", max_states, states));
  }
  const auto draw = [states](Random& random, Sequence row) { draw_chain(states, random, row); };
  TaskInfo info{.name = "markov", .vocabulary = states, .context = options.context};
  info.loss_levels = measure_levels(states, Task(info, draw).validation(info.validation_rows));
  return {std::move(info), draw};
}

}  // namespace headlight
