#include <headlight/train/detail/objective.h>

#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>
#include <headlight/autograd/terms.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace headlight::detail {
namespace {

constexpr const char* own_optimizer_words = "an optimizer";

}  // namespace

Index objective_count(const StepParts& parts, const Batch& rows) {
  if (!parts.objective) return count_targets(rows.targets);
  const Index count = parts.count ? parts.count(rows) : rows.tokens.size(0);
  if (count < 0) throw InputError(fmt::format("StepParts::count gave {}; a count is at least 0", count));
  return count;
}

Tensor part_of_objective(const StepParts& parts, const Batch& rows, Index whole_count,
                         const StepContext& context) {
  const auto whole = static_cast<double>(std::max<Index>(whole_count, 1));
  if (!parts.objective) return sum(cross_entropy_per_target(context.view.logits(rows), rows.targets)) / whole;

  const Tensor mean_loss = parts.objective(context.model(), rows, context);
  if (!mean_loss.defined() || mean_loss.count() != 1 || mean_loss.dtype() == DType::i32) {
    throw InputError(fmt::format(
        "an objective must return one f32 or f64 number, the mean loss of its rows, but returned {}",
        mean_loss.defined() ? fmt::format("{} {}", to_string(mean_loss.dtype()), to_string(mean_loss.shape()))
                            : "nothing"));
  }
  return reshape(mean_loss, {}) * (static_cast<double>(objective_count(parts, rows)) / whole);
}

double measure_objective(const StepParts& parts, const std::vector<Batch>& batches,
                         const StepContext& context) {
  const RunConfig& config = context.config;
  const EvalScope evaluating(context.model());
  const RandomScope same_noise(config.seed);
  const Index rows_at_once = config.micro_batch > 0 ? config.micro_batch : config.batch;
  Index count = 0;
  for (const Batch& batch : batches) count += objective_count(parts, batch);
  double loss = 0;
  for (const Batch& batch : batches) {
    for (Index begin = 0, rows = batch.tokens.size(0); begin < rows; begin += rows_at_once) {
      const Tape tape;  // an objective may take gradients
      const LossTerms unused;
      loss +=
          part_of_objective(parts, batch.rows(begin, std::min(rows, begin + rows_at_once)), count, context)
              .item();
    }
  }
  return loss;
}

std::string own_parts_in_words(const StepParts& parts) {
  std::vector<std::string> words;
  if (parts.optimizer) words.emplace_back(own_optimizer_words);
  if (parts.objective) words.emplace_back("an objective");
  for (const NamedParameterGroup& group : parts.groups) {
    std::string& text = words.emplace_back("the group " + group.names);
    if (group.lr) text += fmt::format(" at lr {}", *group.lr);
    if (group.weight_decay) text += fmt::format(" at weight_decay {}", *group.weight_decay);
  }
  return fmt::format("{}", fmt::join(words, " and "));
}

bool has_own_optimizer(const std::string& parts_in_words) {
  return parts_in_words.starts_with(own_optimizer_words);
}

}  // namespace headlight::detail
