// Loss and accuracy. Logits are made a few positions at a time, or a few rows if the view has no `residual`,
// so a large vocabulary costs little memory.
#pragma once

#include <headlight/data/task.h>
#include <headlight/inspect/view.h>
#include <headlight/nn/transformer.h>

#include <optional>

namespace headlight {

struct Evaluation {
  double loss = 0;      // in nats, over the targets that are not ignored
  double accuracy = 0;  // over the answers, or the targets of a batch that has none
  Index targets = 0;
  Index answers = 0;
  std::vector<std::optional<double>> loss_by_position;  // absent where no sequence has a target

  // The loss over the last quarter of the positions that have targets, less that over the first eighth.
  // Negative when the model learns from its context.
  std::optional<double> in_context_score;

  std::map<std::string, double> values;  // for a caller to add, such as those of train/metrics.h

  // The share of the rows with an answer in which all of it is right. Absent where the targets begin at
  // the first token, as in plain text: such rows are no questions.
  std::optional<double> whole_accuracy;
};

// Takes batches one at a time, for data that does not fit in memory. Like every analysis, it runs in
// evaluation mode with no tape, and puts the mode back.
class Evaluator {
 public:
  explicit Evaluator(ModelView model) : model_(std::move(model)) {}
  void add(const Batch& batch);
  void add(const Batch& batch, const Tensor& residual);  // predicts from this residual stream instead
  Evaluation result() const;

 private:
  void tally(const Batch& batch, const Tensor& residual);  // which may be undefined

  ModelView model_;
  std::vector<double> loss_by_position_;
  std::vector<Index> targets_by_position_;
  Index answers_ = 0;
  Index correct_ = 0;
  Index answered_rows_ = 0;
  Index correct_rows_ = 0;
};

Evaluation evaluate(const ModelView& model, const std::vector<Batch>& batches);
Evaluation evaluate(const ModelView& model, const Task& task);  // its whole validation set

}  // namespace headlight
