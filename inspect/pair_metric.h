// How well a model answers prompt pairs. A metric is any differentiable function of the logits:
//
//   const PairMetric top{"answer logit", [](const Tensor& logits, const PairQuestions& asked) {
//     return sum(logits * asked.answer, -1);
//   }};
#pragma once

#include <headlight/data/pairs.h>
#include <headlight/inspect/probes.h>
#include <headlight/inspect/view.h>

namespace headlight {

// The places at which a batch of pairs is judged: each row's last token, or those that have a target.
struct PairQuestions {
  Tensor answer;  // [question, vocab], of the logits' dtype: 1 at each right token, and 0 elsewhere
  Tensor wrong;   // the same for the wrong ones
  std::function<Tensor()> clean_logits;  // of the whole model on the clean prompts; a constant
  std::vector<const PromptPair*> rows;   // that each question belongs to
};

struct PairMetric {
  std::string name;
  // From logits [question, vocab] to a value for each question. A row's value is the mean of its questions'.
  std::function<Tensor(const Tensor& logits, const PairQuestions& asked)> values;
  bool higher_is_better = true;
};

// "logit-diff", "prob-diff", "loss" or "kl". An empty name is logit-diff if the pairs have wrong answers, and
// loss if not. It is an InputError if the metric needs those and a row lacks them.
PairMetric pair_metric(const PromptPairs& pairs, std::string_view name = "");

struct PairValues {
  std::string metric;
  double clean = 0;  // means over the rows
  double corrupted = 0;
  std::vector<double> each;  // of the clean prompts
  std::vector<double> each_corrupted;
  double accuracy = 0;  // how often the likeliest token after a clean prompt is a right one
  bool higher_is_better = true;

  bool has_gap() const;  // between the two means; without one there is nothing to explain
};

PairValues measure_pairs(const ModelView& model, const PromptPairs& pairs, const PairMetric& metric);

// The clean prompts, as an input for any analysis. A row has targets unless it has several right answers.
Probe clean_prompts(const ModelView& model, const PromptPairs& pairs);  // in batches, by length
Batch clean_batch(const ModelView& model, const PromptPairs& pairs);    // in their order, padded on the right

}  // namespace headlight
