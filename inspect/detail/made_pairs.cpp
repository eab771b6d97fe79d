#include <headlight/autograd/ops.h>
#include <headlight/inspect/detail/budget.h>
#include <headlight/inspect/detail/made_pairs.h>
#include <headlight/inspect/detail/passes.h>

#include <fmt/format.h>

namespace headlight::detail {
namespace {

Batch with_answers(Batch batch, const std::vector<Token>& answers) {
  const Index length = batch.tokens.size(1);
  std::vector<Token> targets(batch.tokens.count(), ignored_target);
  for (Index row = 0; row < batch.tokens.size(0); ++row) {
    Index last = length - 1;
    while (last > 0 && batch.padding.defined() && batch.padding.at({row, last}) == 0) --last;
    targets[row * length + last] = answers[row];
  }
  batch.targets = batch.answers = tensor(batch.tokens.shape(), targets);
  return batch;
}

}  // namespace

PromptPairs batch_pairs(const Batch& clean, const Tensor& corrupted) {
  if (corrupted.shape() != clean.tokens.shape()) {
    throw InputError(
        fmt::format("patching needs inputs of one length, but the clean one has the shape {} and the "
                    "corrupted one {}",
                    to_string(clean.tokens.shape()), to_string(corrupted.shape())));
  }
  PromptPairs pairs;
  for (Index index = 0; index < corrupted.size(0); ++index) {
    const Batch row = clean.rows(index, index + 1);
    if (count_targets(row.targets) == 0) continue;
    PromptPair& pair = pairs.rows.emplace_back();
    pair.clean = row.tokens.to_vector<Token>();
    pair.corrupted = select(corrupted, 0, index).to_vector<Token>();
    pair.targets = row.targets.to_vector<Token>();
    if (row.padding.defined()) pair.padding = row.padding.to_vector<std::int32_t>();
    pair.extras = row.extras;
  }
  return pairs;
}

Batch with_answer(const ModelView& model, Batch batch, std::optional<Token> answer) {
  batch = with_answers(batch, std::vector<Token>(batch.tokens.size(0), answer.value_or(0)));
  if (answer) return batch;
  std::vector<Token> likeliest;
  visit_target_logits(model, batch, [&](const TargetLogits& some) {
    for (const Token token : argmax(some.logits, -1).to_vector<Token>()) likeliest.push_back(token);
  });
  return with_answers(batch, likeliest);
}

PromptPairs standard_pairs(const ModelView& model, const ProbeOptions& options) {
  const Batch corrupted = corrupted_probe(model.config(), options).batches.front();
  const Batch clean{repeat_probe(model.config(), options).batches.front().tokens, corrupted.targets};
  const Index rows = is_large(model) ? 1 : corrupted.tokens.size(0);
  return batch_pairs(clean.rows(0, rows), slice(corrupted.tokens, 0, 0, rows));
}

}  // namespace headlight::detail
