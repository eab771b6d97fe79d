#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/data/text.h>
#include <headlight/inspect/detail/inspecting.h>
#include <headlight/inspect/detail/pair_batch.h>
#include <headlight/inspect/pair_metric.h>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace headlight {
namespace {

Tensor logit_difference(const Tensor& logits, const PairQuestions& asked) {
  const auto mean_at = [&](const Tensor& marks) {
    return sum(where(marks > 0, logits, 0.0), -1) / sum(marks, -1);
  };
  return mean_at(asked.answer) - mean_at(asked.wrong);
}

Tensor probability_difference(const Tensor& logits, const PairQuestions& asked) {
  return sum(softmax(logits) * (asked.answer - asked.wrong), -1);
}

Tensor divergence_from_clean(const Tensor& logits, const PairQuestions& asked) {
  const Tensor clean = log_softmax(asked.clean_logits());
  const Tensor probabilities = exp(clean);
  return sum(probabilities * where(probabilities > 0, clean - log_softmax(logits), 0.0), -1);
}

}  // namespace

PairMetric pair_metric(const PromptPairs& pairs, std::string_view name) {
  const auto has_wrong = [](const PromptPair& pair) { return !pair.wrong.empty(); };
  if (name.empty()) name = std::ranges::any_of(pairs.rows, has_wrong) ? "logit-diff" : "loss";
  if (name == "loss") return {"loss", detail::answer_loss, false};
  if (name == "kl") return {"kl", divergence_from_clean, false};
  if (name == "prob-diff") return {"prob-diff", probability_difference};
  if (name != "logit-diff") {
    throw InputError(fmt::format("there is no metric {}; the metrics are logit-diff, prob-diff, loss and kl",
                                 excerpt(name)),
                     "metric");
  }
  if (const auto lacking = std::ranges::find_if_not(pairs.rows, has_wrong); lacking != pairs.rows.end()) {
    throw InputError(
        fmt::format("{}: logit-diff needs a wrong answer, and this pair has none; give one in the "
                    "column `wrong`, or take {}",
                    pairs.place(lacking - pairs.rows.begin()), spelled("metric", "loss")),
        "metric");
  }
  return {"logit-diff", logit_difference};
}

bool PairValues::has_gap() const {
  double largest = std::abs(corrupted);
  for (const double value : each) largest = std::max(largest, std::abs(value));
  return std::isfinite(clean - corrupted) && std::abs(clean - corrupted) > 1e-4 * std::min(largest, 1.0);
}

PairValues measure_pairs(const ModelView& model, const PromptPairs& pairs, const PairMetric& metric) {
  const std::vector<const PromptPair*> rows = detail::rows_of(model, pairs);
  PairValues by_length{.metric = metric.name, .higher_is_better = metric.higher_is_better};
  Work work("running the pairs", std::ssize(rows));
  for (const detail::PairRows some : detail::pair_batches(model, rows)) {
    const detail::Inspecting inspecting(model);
    const detail::PairBatch batch(some);
    const Tensor clean = detail::question_logits(model, batch, batch.clean);
    detail::BatchJudge judge(metric, batch, [&] { return Tensor(clean); });
    detail::add_rows(by_length, judge, clean, detail::question_logits(model, batch, batch.corrupted));
    work.advance(std::ssize(some));
  }
  PairValues values = by_length;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    values.each[rows[i] - pairs.rows.data()] = by_length.each[i];
    values.each_corrupted[rows[i] - pairs.rows.data()] = by_length.each_corrupted[i];
  }
  return values;
}

Probe clean_prompts(const ModelView& model, const PromptPairs& pairs) {
  Probe probe{pairs.name, {}};
  const std::vector<const PromptPair*> rows = detail::rows_of(model, pairs);
  for (const detail::PairRows some : detail::pair_batches(model, rows))
    probe.batches.push_back(detail::PairBatch(some).clean);
  return probe;
}

Batch clean_batch(const ModelView& model, const PromptPairs& pairs) {
  check_pairs(pairs, model.config().vocab, model.config().context);
  return detail::PairBatch(detail::rows_in_order(pairs)).clean;
}

}  // namespace headlight
