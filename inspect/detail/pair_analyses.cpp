#include <headlight/autograd/grad.h>
#include <headlight/autograd/host.h>
#include <headlight/autograd/indexing.h>
#include <headlight/autograd/ops.h>
#include <headlight/inspect/detail/inspecting.h>
#include <headlight/inspect/detail/pair_analyses.h>
#include <headlight/inspect/detail/passes.h>
#include <headlight/inspect/detail/shares.h>
#include <headlight/inspect/detail/sites.h>

#include <algorithm>

namespace headlight::detail {

void PairAnalyses::for_each_batch(const std::string& name,
                                  const std::function<void(const PairBatch&, BatchJudge&)>& visit) const {
  Work work(name, std::ssize(rows_));
  for (const PairRows some : pair_batches(model_, rows_)) {
    const Inspecting inspecting(model_);
    const PairBatch batch(some);
    const Tensor clean = question_logits(model_, batch, batch.clean);
    BatchJudge judge(metric_, batch, [&] { return Tensor(clean); });
    judge.values(clean);  // so that the metric has its clean logits before any hook is set
    visit(batch, judge);
    work.advance(std::ssize(some));
  }
}

std::vector<MeanAttribution> PairAnalyses::attribution() const {
  std::vector<MeanAttribution> means;
  for_each_batch("attributing the metric", [&](const PairBatch& batch, BatchJudge& judge) {
    const auto slopes = [&] {
      const Tensor logits = clone(judge.clean_logits()).set_requires_grad();
      const Tape tape;
      return grad(judge.benefit(logits), {logits}, {.allow_unused = true}).front();
    }();
    const Tensor outputs =
        matmul(stack({slopes, slopes - mean(slopes, -1, true)}, 1), model_.parts().output_matrix);
    const Shape grid{std::ssize(batch.rows), batch.length(), 2, outputs.size(2)};
    const Tensor placed = index_add(zeros(outputs.shape().with(0, grid[0] * grid[1]), outputs.dtype()), 0,
                                    batch.places, outputs);
    add_attributions(means, attribute_along(model_, batch.clean, reshape(placed, grid)), share());
  });
  return means;
}

std::vector<LensLayer> PairAnalyses::lens() const {
  const std::vector<Point> points = lens_points(model_);
  std::vector<LensLayer> layers;
  layers.reserve(points.size());
  for (const Point& point : points) layers.push_back({.hook = point.name(), .metric = 0});
  const PromptPair* const shown = std::ranges::min(rows_);  // the file's first
  for_each_batch("the logit lens", [&](const PairBatch& batch, BatchJudge& judge) {
    const Index row = std::ranges::find(batch.rows, shown) - batch.rows.begin();
    std::vector<Hook> hooks;
    for (std::size_t i = 0; i < layers.size(); ++i) {
      hooks.push_back(model_.observe(points[i], [&, &layer = layers[i]](const Tensor& stream) {
        const Tensor logits = read_out_tokens(model_, batch.at_questions(stream));
        layer.metric = layer.metric.value_or(0) + share() * judge.total(logits);
        layer.loss += share() * judge.total_loss(logits);
        layer.accuracy += share() * judge.total_accuracy(logits);
        if (row < std::ssize(batch.rows))
          read_top_tokens(model_, slice(slice(stream, 0, row, row + 1), 1, 0, std::ssize(shown->clean)),
                          layer);
      }));
    }
    run_for_hooks(model_, batch.clean);
  });
  return layers;
}

std::vector<HeadEffect> PairAnalyses::effects(const HeadMeans& means) const {
  std::vector<HeadEffect> effects;
  for (const Head head : heads_with(model_, &AttentionSite::z))
    effects.push_back({.head = head, .metric = 0});
  for_each_batch("ablating each head", [&](const PairBatch& batch, BatchJudge& judge) {
    Work work("ablating each head", std::ssize(effects));
    for (HeadEffect& effect : effects) {
      const Ablation without(model_, {effect.head}, means);
      const Tensor logits = question_logits(model_, batch, batch.clean);
      effect.metric = effect.metric.value_or(0) + share() * judge.total(logits);
      effect.loss += share() * judge.total_loss(logits);
      effect.accuracy += share() * judge.total_accuracy(logits);
      work.advance();
    }
  });
  return effects;
}

std::vector<HeadValue> PairAnalyses::importance() const {
  std::vector<HeadValue> importance;
  for (const Head head : heads_with(model_, &AttentionSite::z)) importance.push_back({head, 0});
  for_each_batch("ranking the heads", [&](const PairBatch& batch, BatchJudge& judge) {
    const HeadGates gates(model_);
    const Tape tape;
    const Tensor benefit = judge.benefit(question_logits(model_, batch, batch.clean));
    add_slope_sizes(importance, grad(benefit, gates.values(), {.allow_unused = true}));
  });
  for (HeadValue& head : importance) head.value *= share();
  return importance;
}

}  // namespace headlight::detail
