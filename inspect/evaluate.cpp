#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/inspect/detail/support.h>
#include <headlight/inspect/evaluate.h>

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace headlight {
namespace {

std::optional<double> in_context_score(const std::vector<std::optional<double>>& loss_by_position) {
  std::vector<double> losses;
  for (const auto& loss : loss_by_position) {
    if (loss) losses.push_back(*loss);
  }
  const Index early = std::ssize(losses) / 8;
  const Index late = std::ssize(losses) / 4;
  if (early == 0) return std::nullopt;
  return std::accumulate(losses.end() - late, losses.end(), 0.0) / late -
         std::accumulate(losses.begin(), losses.begin() + early, 0.0) / early;
}

}  // namespace

void Evaluator::add(const Batch& batch) {
  const detail::Inspecting inspecting(model_);
  add(batch, model_.residual(batch.tokens));
}

void Evaluator::add(const Batch& batch, const Tensor& residual) {
  const detail::Inspecting inspecting(model_);
  const detail::TargetRows counted(batch.targets);
  const Tensor& answer_tensor = batch.answers.defined() ? batch.answers : batch.targets;
  const Shape shape = residual.shape().without(-1);
  if (batch.targets.shape() != shape || answer_tensor.shape() != shape) {
    throw InputError(fmt::format("evaluate: the tokens are {}, but the targets {} and the answers {}",
                                 to_string(shape), to_string(batch.targets.shape()),
                                 to_string(answer_tensor.shape())));
  }
  const Index length = shape[1];
  if (length > std::ssize(loss_by_position_)) {
    loss_by_position_.resize(length);
    targets_by_position_.resize(length);
  }
  if (counted.rows.empty()) return;

  const auto answers = answer_tensor.to_vector<Token>();
  const Tensor picked = counted.pick(residual);
  detail::in_logit_chunks(model_, picked.size(1), [&](Index begin, Index end) {
    const Tensor logits = model_.logits(slice(picked, 1, begin, end));
    const auto losses =
        cross_entropy_per_target(logits, slice(counted.targets, 1, begin, end)).to_vector<double>();
    const auto predictions = argmax(logits, -1).to_vector<Token>();
    for (Index i = 0; i < end - begin; ++i) {
      const Index row = counted.rows[begin + i];
      loss_by_position_[row % length] += losses[i];
      ++targets_by_position_[row % length];
      answers_ += answers[row] != ignored_target ? 1 : 0;
      correct_ += answers[row] == predictions[i] ? 1 : 0;
    }
  });
}

Evaluation Evaluator::result() const {
  Evaluation result{.answers = answers_};
  for (std::size_t position = 0; position < loss_by_position_.size(); ++position) {
    const Index count = targets_by_position_[position];
    result.loss += loss_by_position_[position];
    result.targets += count;
    result.loss_by_position.push_back(count > 0 ? std::optional(loss_by_position_[position] / count)
                                                : std::nullopt);
  }
  result.loss /= std::max<Index>(result.targets, 1);
  result.accuracy = static_cast<double>(correct_) / std::max<Index>(answers_, 1);
  result.in_context_score = in_context_score(result.loss_by_position);
  return result;
}

Evaluation evaluate(Transformer& model, const std::vector<Batch>& batches) {
  Evaluator evaluator(model);
  Work work("evaluating", std::ssize(batches));
  for (const Batch& batch : batches) {
    evaluator.add(batch);
    work.advance();
  }
  return evaluator.result();
}

Evaluation evaluate(Transformer& model, const Task& task) {
  constexpr Index tokens_per_batch = 1024;
  const Index rows = std::max<Index>(tokens_per_batch / task.info().context, 1);
  Evaluator evaluator(model);
  Work work("evaluating", task.info().validation_rows);
  for (Index first = 0; first < task.info().validation_rows; first += rows) {
    evaluator.add(task.validation(rows, first));
    work.advance(rows);
  }
  return evaluator.result();
}

}  // namespace headlight
