// Prompt pairs as the tensors of one batch, and the metric on them.
#pragma once

#include <headlight/inspect/pair_metric.h>

#include <span>

namespace headlight::detail {

using PairRows = std::span<const PromptPair* const>;

std::vector<const PromptPair*> rows_in_order(const PromptPairs& pairs);

// Checks the pairs, and lists them by length and then by their tokens, so that a batch needs little padding
// and its rows begin alike.
std::vector<const PromptPair*> rows_of(const ModelView& model, const PromptPairs& pairs);

std::vector<Index> asked_positions(const PromptPair& pair);

// In a causal model, the two runs are alike before these positions, and nothing after them is read.
Range differing_positions(const PromptPair& pair);

// Cuts rows into batches of bounded memory. `shares_prefix` tells that only the differing positions are kept.
std::vector<PairRows> pair_batches(const ModelView& model, PairRows rows, bool shares_prefix = false);

struct PairBatch {
  explicit PairBatch(PairRows rows);

  struct Question {
    Index row = 0;
    Index position = 0;
    std::span<const Token> answer;
  };

  Index length() const { return clean.tokens.size(1); }
  Tensor at_questions(const Tensor& grid) const;  // [row, position, n] -> [question, n]

  PairRows rows;
  Batch clean;  // padded on the right
  Batch corrupted;
  std::vector<Question> questions;
  Tensor places;  // i32: theirs, in the flattened [row * position]
};

// [question, vocab], from a pass of the whole model.
Tensor question_logits(const ModelView& model, const PairBatch& pairs, const Batch& batch);

// The metric with other clean logits. They are made when it first judges a batch, so do that before any hook
// is set.
PairMetric with_clean_logits(PairMetric metric, std::function<Tensor(const PairBatch&)> make);

// A metric on one batch. The clean logits are made at most once, and only if it asks for them.
class BatchJudge {
 public:
  BatchJudge(const PairMetric& metric, const PairBatch& batch, std::function<Tensor()> clean_logits);
  BatchJudge(const BatchJudge&) = delete;
  BatchJudge& operator=(const BatchJudge&) = delete;

  Tensor clean_logits() const { return asked_.clean_logits(); }

  Tensor values(const Tensor& logits);   // [row], on the tape
  Tensor benefit(const Tensor& logits);  // their sum, signed so that more is better
  double total(const Tensor& logits);    // their sum
  double total_loss(const Tensor& logits);
  double total_accuracy(const Tensor& logits);

 private:
  const PairQuestions& asked(const Tensor& logits);
  Tensor row_means(const Tensor& of_questions) const;

  const PairMetric& metric_;
  const PairBatch& batch_;
  Tensor clean_logits_;
  PairQuestions asked_;
};

// Adds a batch's rows to `values`, in that order, and brings the means up to date.
void add_rows(PairValues& values, BatchJudge& judge, const Tensor& clean, const Tensor& corrupted);

Tensor answer_loss(const Tensor& logits, const PairQuestions& asked);  // of all the right tokens together

}  // namespace headlight::detail
