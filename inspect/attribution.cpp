#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/inspect/attribution.h>
#include <headlight/inspect/detail/inspecting.h>
#include <headlight/inspect/detail/obstacles.h>
#include <headlight/inspect/detail/passes.h>
#include <headlight/inspect/detail/shares.h>
#include <headlight/inspect/evaluate.h>
#include <headlight/nn/attention.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight {
namespace {

Tensor centered_if(bool centers, const Tensor& x) { return centers ? x - mean(x, -1, true) : x; }

// Once the final norm's scale is known, a logit is linear in the residual stream. So each writer is projected
// as it passes, and the scale is applied at the end.
class Attributor {
 public:
  Attributor(const ModelView& model, Tensor outputs)
      : model_(model), norm_(model.parts().final_norm), outputs_(std::move(outputs)) {
    if (norm_ != nullptr && !norm_->normalizes()) norm_ = nullptr;
    directions_ =
        transpose(norm_ != nullptr ? centered_if(norm_->centers, outputs_ * norm_->weight) : outputs_);
  }

  std::vector<Attribution> run(const Batch& batch) {
    const detail::Structure& structure = model_.structure();
    for (const detail::StreamWriter& writer : structure.writers) watch(writer);
    const Tensor residual = structure.itemized
                                ? detail::record_hook(model_, batch, structure.block_outputs.back())
                                : detail::residual_of(model_, batch);
    if (!structure.itemized) add_remainder("blocks", project(residual), 0);
    if (norm_ != nullptr) apply_norm(*norm_, residual);

    std::vector<Attribution> attributions;
    attributions.reserve(shares_.size());
    for (const Share& share : shares_) {
      attributions.push_back({share.component, share.head, contiguous(select(share.value, 2, 0)),
                              contiguous(select(share.value, 2, 1))});
    }
    return attributions;
  }

 private:
  struct Share {
    std::string component;
    std::optional<Head> head;
    Tensor value;  // [batch, position, 2]: of the logit, and of the centred logit
  };

  Tensor project(const Tensor& written) const {
    return select(matmul(unsqueeze(written, -2), directions_), 2, 0);
  }

  void apply_norm(const Norm& norm, const Tensor& residual) {
    const Tensor centered = centered_if(norm.centers, residual);
    const Tensor scale = sqrt(mean(centered * centered, -1, true) + norm.epsilon);
    for (Share& share : shares_) share.value = share.value / scale;
    if (norm.bias.defined()) shares_.push_back({"final_bias", std::nullopt, sum(outputs_ * norm.bias, -1)});
  }

  void watch(const detail::StreamWriter& writer) {
    if (!writer.result.empty()) return watch_heads(writer);
    hooks_.push_back(
        model_.observe(writer.point, [this, component = writer.component](const Tensor& written) {
          shares_.push_back({component, std::nullopt, project(written)});
        }));
  }

  void watch_heads(const detail::StreamWriter& writer) {
    const auto& sites = model_.sites();
    const Index layer =
        std::ranges::find(sites, writer.result, &detail::AttentionSite::result) - sites.begin();
    const int head_axis = model_.module().hook_point(writer.result.hook).axes().head;
    hooks_.push_back(model_.observe(writer.result, [this, layer, head_axis](const Tensor& written) {
      const Tensor values =
          matmul(transpose(written, 2, head_axis), directions_);  // [batch, position, head, 2]
      first_head_ = shares_.size();
      for (Index index = 0; index < values.size(2); ++index) {
        const Head head{layer, index};
        shares_.push_back({to_string(head), head, select(values, 2, index)});
      }
    }));
    if (model_.structure().stock_attention && !sites[layer].attention->out.bias.defined()) return;
    hooks_.push_back(
        model_.observe(writer.point, [this, component = writer.component](const Tensor& written) {
          add_remainder(component + "_bias", project(written), first_head_);
        }));
  }

  // What is left of `total` after the shares from `first` on.
  void add_remainder(std::string component, Tensor total, std::size_t first) {
    for (std::size_t i = first; i < shares_.size(); ++i) total = total - shares_[i].value;
    shares_.push_back({std::move(component), std::nullopt, total});
  }

  const ModelView& model_;
  const Norm* norm_;  // null if there is none
  Tensor outputs_;    // [batch, position, 2, d_model]: the target's output vector, and that less the mean one
  Tensor directions_;  // [batch, position, d_model, 2]: the same, back through the final norm
  std::vector<Share> shares_;
  std::size_t first_head_ = 0;  // of the current layer, in shares_
  std::vector<Hook> hooks_;
};

}  // namespace

std::vector<ModelView::Point> detail::lens_points(const ModelView& model) {
  const Structure& structure = model.structure();
  std::vector<Point> points = structure.block_outputs;
  if (!structure.block_inputs.empty()) points.insert(points.begin(), structure.block_inputs.front());
  return points;
}

void detail::read_top_tokens(const ModelView& model, const Tensor& sequence, LensLayer& layer) {
  in_logit_chunks(model, sequence.size(1), [&](Index begin, Index end) {
    const Tensor probabilities = softmax(read_out(model, slice(sequence, 1, begin, end)));
    for (const Token token : argmax(probabilities, -1).to_vector<Token>()) layer.top_tokens.push_back(token);
    for (const double top : max(probabilities, -1).to_vector<double>())
      layer.top_probabilities.push_back(top);
  });
}

std::vector<Attribution> detail::attribute_along(const ModelView& model, const Batch& batch,
                                                 const Tensor& outputs) {
  return Attributor(model, outputs).run(batch);
}

void detail::add_attributions(std::vector<MeanAttribution>& means, const std::vector<Attribution>& parts,
                              double weight) {
  means.resize(parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    means[i].component = parts[i].component;
    means[i].logit += weight * sum(parts[i].logit).item();
    means[i].centered += weight * sum(parts[i].centered).item();
  }
}

std::vector<Attribution> attribute_logits(const ModelView& model, const Batch& batch) {
  if (const std::string_view obstacle = detail::attribution_obstacle(model); !obstacle.empty())
    throw InputError(fmt::format("logit attribution cannot be done: {}", obstacle));
  if (!batch.targets.defined() || batch.targets.shape() != batch.tokens.shape()) {
    throw InputError("logit attribution needs targets that are shaped like the tokens");
  }
  const detail::Inspecting inspecting(model);
  const Tensor& matrix = model.parts().output_matrix;
  const Tensor counted = not_equal(batch.targets, ignored_target);
  const Tensor rows = embedding(matrix, batch.targets * counted);
  const Tensor outputs = stack({rows, rows - mean(matrix, 0)}, 2);
  return detail::attribute_along(model, batch, where(unsqueeze(unsqueeze(counted, 2), 3), outputs, 0.0));
}

std::vector<LensLayer> logit_lens(const ModelView& model, const std::vector<Batch>& batches) {
  const detail::Inspecting inspecting(model);
  const std::vector<ModelView::Point> points = detail::lens_points(model);
  if (points.empty()) return {};
  if (const std::string_view obstacle = detail::lens_obstacle(model); !obstacle.empty())
    throw InputError(fmt::format("the logit lens cannot be used: {}", obstacle));
  std::vector<LensLayer> layers;
  layers.reserve(points.size());
  for (const ModelView::Point& point : points) layers.push_back({point.name()});

  std::vector evaluators(layers.size(), Evaluator(model));
  Work work("the logit lens", std::ssize(batches) * std::ssize(layers));
  for (const Batch& batch : batches) {
    std::vector<Hook> hooks;
    for (std::size_t i = 0; i < layers.size(); ++i) {
      hooks.push_back(model.observe(points[i], [&, i](const Tensor& residual) {
        evaluators[i].add(batch, residual);
        if (layers[i].top_tokens.empty()) detail::read_top_tokens(model, slice(residual, 0, 0, 1), layers[i]);
        work.advance();
      }));
    }
    detail::run_for_hooks(model, batch);
  }
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const Evaluation result = evaluators[i].result();
    layers[i].loss = result.loss;
    layers[i].accuracy = result.accuracy;
  }
  return layers;
}

}  // namespace headlight
