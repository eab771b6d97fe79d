#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/inspect/detail/inspecting.h>
#include <headlight/inspect/detail/passes.h>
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

void Evaluator::add(const Batch& batch) { tally(batch, {}); }

void Evaluator::add(const Batch& batch, const Tensor& residual) { tally(batch, residual); }

void Evaluator::tally(const Batch& batch, const Tensor& residual) {
  if (!batch.targets.defined()) throw InputError("this analysis needs a batch with targets");
  const Tensor& answer_tensor = batch.answers.defined() ? batch.answers : batch.targets;
  if (batch.targets.rank() != 2 || answer_tensor.shape() != batch.targets.shape()) {
    throw InputError(
        fmt::format("evaluate: the targets and the answers must both be [batch, position], not {} and {}",
                    to_string(batch.targets.shape()), to_string(answer_tensor.shape())));
  }
  const Index length = batch.targets.size(1);
  if (length > std::ssize(loss_by_position_)) {
    loss_by_position_.resize(length);
    targets_by_position_.resize(length);
  }
  const auto answers = answer_tensor.to_vector<Token>();
  enum class Row : char { unanswered, right, wrong };
  std::vector<Row> rows(batch.targets.size(0));
  const auto count = [&](const detail::TargetLogits& some) {
    const auto losses = cross_entropy_per_target(some.logits, some.targets).to_vector<double>();
    const auto predictions = argmax(some.logits, -1).to_vector<Token>();
    for (std::size_t i = 0; i < some.places.size(); ++i) {
      const Index place = some.places[i];
      loss_by_position_[place % length] += losses[i];
      ++targets_by_position_[place % length];
      if (answers[place] == ignored_target) continue;
      const bool is_right = answers[place] == predictions[i];
      ++answers_;
      correct_ += is_right ? 1 : 0;
      Row& row = rows[place / length];
      row = std::max(row, is_right ? Row::right : Row::wrong);
    }
  };
  const detail::Inspecting inspecting(model_);
  if (residual.defined()) {
    detail::visit_target_logits(model_, batch, residual, count);
  } else if (count_targets(batch.targets) > 0) {
    detail::visit_target_logits(model_, batch, count);
  }
  const Index unanswered = std::ranges::count(rows, Row::unanswered);
  answered_rows_ += std::ssize(rows) - unanswered;
  correct_rows_ += std::ranges::count(rows, Row::right);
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
  if (answered_rows_ > 0 && targets_by_position_.front() == 0)
    result.whole_accuracy = static_cast<double>(correct_rows_) / static_cast<double>(answered_rows_);
  result.in_context_score = in_context_score(result.loss_by_position);
  return result;
}

Evaluation evaluate(const ModelView& model, const std::vector<Batch>& batches) {
  const detail::Inspecting inspecting(model);
  Evaluator evaluator(model);
  Work work("evaluating", std::ssize(batches));
  for (const Batch& batch : batches) {
    evaluator.add(batch);
    work.advance();
  }
  return evaluator.result();
}

Evaluation evaluate(const ModelView& model, const Task& task) {
  constexpr Index tokens_per_batch = 1024;
  const Index rows = std::max<Index>(tokens_per_batch / task.info().context, 1);
  const detail::Inspecting inspecting(model);
  Evaluator evaluator(model);
  Work work("evaluating", task.info().validation_rows);
  for (Index first = 0; first < task.info().validation_rows; first += rows) {
    evaluator.add(task.validation(rows, first));
    work.advance(rows);
  }
  return evaluator.result();
}

}  // namespace headlight
