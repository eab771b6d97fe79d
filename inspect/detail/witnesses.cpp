#include <headlight/autograd/ops.h>
#include <headlight/inspect/detail/standard_roles.h>
#include <headlight/inspect/detail/task_probe.h>
#include <headlight/inspect/detail/witnesses.h>

#include <algorithm>

namespace headlight::detail {
namespace {

bool is_undecided(const Score& score) { return score.doubt == Score::Doubt::same_keys; }

// The token that starts every row, if there are several rows and one does.
std::optional<Token> common_start(const Probe& probe) {
  std::vector<Token> starts;
  for (const Batch& batch : probe.batches) {
    for (const Token token : select(batch.tokens, 1, 0).to_vector<Token>()) starts.push_back(token);
  }
  if (starts.size() < 2 || std::ranges::count(starts, starts.front()) < std::ssize(starts))
    return std::nullopt;
  return starts.front();
}

// Padding stays where it is, and so does the first token, which may be BOS.
Batch shuffled_batch(Batch batch, Random& random) {
  std::vector<Token> tokens = batch.tokens.to_vector<Token>();
  const auto padding = batch.padding.defined() ? batch.padding.to_vector<Token>() : std::vector<Token>();
  const Index length = batch.tokens.size(1);
  for (Index row = 0; row < batch.tokens.size(0); ++row) {
    std::vector<Index> places;
    for (Index place = row * length; place < (row + 1) * length; ++place) {
      if (padding.empty() || padding[place] != 0) places.push_back(place);
    }
    for (Index i = std::ssize(places) - 1; i > 1; --i)
      std::swap(tokens[places[i]], tokens[places[1 + random.below(i)]]);
  }
  batch.tokens = tensor(batch.tokens.shape(), tokens);
  return batch;
}

}  // namespace

Probe several_periods(const ModelView& model, const std::vector<HeadScores>& heads, const Probe& scored) {
  TransformerConfig config = model.config();
  bool needed = false;
  for (const HeadScores& head : heads) {
    if (std::ranges::none_of(head.scores, is_undecided)) continue;
    needed = true;
    if (const Index window = model.sites()[head.head.layer].window; window > 0)
      config.context = std::min(config.context, 2 * window - 1);
  }
  if (!needed || !reads_any_tokens(model)) return {};
  return repeat_probe(config, {.bos = common_start(scored), .sequences = 4});
}

Probe shuffled_rows(const ModelView& model, const std::vector<HeadScores>& heads, const Probe& scored) {
  const auto may_be_offset = [](const HeadScores& head) {
    return is_undecided(*head.find(fixed_offset_role));
  };
  if (std::ranges::none_of(heads, may_be_offset) || !reads_any_tokens(model)) return {};
  Random random(0);
  Probe probe;
  for (const Batch& batch : scored.batches) probe.batches.push_back(shuffled_batch(batch, random));
  return probe;
}

void decide_by(const std::vector<HeadScores>& witnesses, std::vector<HeadScores>& heads) {
  for (std::size_t i = 0; i < heads.size(); ++i) {
    const auto is_confirmed = [&](const Score& score) {
      const Score* other = witnesses[i].find(score.role);
      return other != nullptr && other->qualifies() && other->offset == score.offset;
    };
    std::vector<Score>& scores = heads[i].scores;
    if (std::ranges::none_of(scores,
                             [&](const Score& score) { return is_undecided(score) && is_confirmed(score); }))
      continue;
    for (Score& score : scores) {
      if (is_undecided(score))
        score.doubt = is_confirmed(score) ? Score::Doubt::none : Score::Doubt::some_periods;
    }
    heads[i].label = label_of(scores);
  }
}

}  // namespace headlight::detail
