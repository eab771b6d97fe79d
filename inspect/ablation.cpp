#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/inspect/ablation.h>
#include <headlight/inspect/detail/support.h>

#include <fmt/format.h>

#include <cmath>
#include <map>

namespace headlight {
namespace {

using detail::attention_hook;

void check_z(const Tensor& z, Index heads) {
  if (z.rank() != 4 || z.size(2) != heads) {
    throw InputError(fmt::format("hook_z must be [batch, position, head, d_head] with {} heads, but it is {}",
                                 heads, to_string(z.shape())));
  }
}

// Keeps a backward pass away from the parameters, and then leaves each as frozen or not as it was.
class FrozenScope {
 public:
  explicit FrozenScope(const Module& model) : thawed_(model.parameters()) {
    std::erase_if(thawed_, [](const Tensor& parameter) { return !parameter.requires_grad(); });
    for (Tensor& parameter : thawed_) {
      gradients_.push_back(parameter.grad());
      parameter.set_requires_grad(false);
    }
  }
  ~FrozenScope() {
    for (std::size_t i = 0; i < thawed_.size(); ++i) {
      thawed_[i].set_requires_grad(true);
      if (gradients_[i].defined() && !thawed_[i].grad().defined()) thawed_[i].set_grad(gradients_[i]);
    }
  }
  FrozenScope(const FrozenScope&) = delete;
  FrozenScope& operator=(const FrozenScope&) = delete;

 private:
  std::vector<Tensor> thawed_;
  std::vector<Tensor> gradients_;
};

// d (summed loss) / d rows, for rows [1, row, d_model] of the final residual stream.
Tensor loss_gradient(Transformer& model, const Tensor& rows, const Tensor& targets) {
  const NoTape no_tape;
  std::vector<Tensor> parts;
  detail::in_logit_chunks(model, rows.size(1), [&](Index begin, Index end) {
    Tensor chunk = clone(slice(rows, 1, begin, end));
    chunk.set_requires_grad();
    Tape tape;
    tape.backward(sum(cross_entropy_per_target(model.logits(chunk), slice(targets, 1, begin, end))));
    parts.push_back(chunk.grad());
  });
  return concat(parts, 1);
}

}  // namespace

HeadMeans head_means(Transformer& model, const std::vector<Batch>& batches) {
  if (batches.empty()) throw InputError("mean-ablation has no input to take means from; ablate with zeros");
  const detail::Inspecting inspecting(model);
  Index positions = 0;
  for (const Batch& batch : batches) positions += batch.tokens.count();

  HeadMeans means{std::vector<Tensor>(model.config().layers)};
  std::vector<Hook> hooks;
  for (const Index layer : detail::layers_with(model, "z")) {
    hooks.push_back(model.observe(attention_hook(layer, "z"), [&, layer](const Tensor& z) {
      check_z(z, model.config().heads);
      const Tensor share = sum(z, {0, 1}) / static_cast<double>(positions);
      Tensor& total = means.layers[layer];
      total = total.defined() ? total + share : share;
    }));
  }
  Work work("taking the heads' means", std::ssize(batches));
  for (const Batch& batch : batches) {
    model.residual(batch.tokens);
    work.advance();
  }
  return means;
}

Ablation::Ablation(const Transformer& model, const std::vector<Head>& heads, const HeadMeans& means) {
  if (!means.layers.empty() && std::ssize(means.layers) != model.config().layers) {
    throw InputError(fmt::format("the means are for {} layers, but the model has {}", means.layers.size(),
                                 model.config().layers));
  }
  std::map<Index, std::vector<Index>> by_layer;
  for (const Head head : heads) {
    detail::check_head(model, head);
    by_layer[head.layer].push_back(head.head);
  }
  for (const auto& [layer, layer_heads] : by_layer) {
    const Tensor mean = means.layers.empty() ? Tensor() : means.layers[layer];
    const auto replace = [mean, chosen = layer_heads, count = model.config().heads](const Tensor& z) {
      check_z(z, count);
      return where(detail::axis_mask(z, 2, chosen), mean.defined() ? mean : zeros({}, z.dtype()), z);
    };
    hooks_.push_back(model.edit(attention_hook(layer, "z"), replace));
  }
}

std::vector<HeadEffect> ablate_each_head(Transformer& model, const std::vector<Batch>& batches,
                                         const HeadMeans& means) {
  std::vector<HeadEffect> effects;
  const std::vector<Head> heads = all_heads(model);
  Work work("ablating each head", std::ssize(heads));
  for (const Head head : heads) {
    if (!model.has_hook(attention_hook(head.layer, "z"))) continue;
    const Ablation without(model, {head}, means);
    const Evaluation result = evaluate(model, batches);
    effects.push_back({head, result.loss, result.accuracy});
    work.advance();
  }
  return effects;
}

std::vector<HeadValue> head_importance(Transformer& model, const std::vector<Batch>& batches) {
  const detail::Inspecting inspecting(model);
  const FrozenScope frozen(model);
  const std::vector<Index> layers = detail::layers_with(model, "z");
  const Index heads = model.config().heads;
  std::vector<HeadValue> importance;
  for (const Index layer : layers) {
    for (Index head = 0; head < heads; ++head) importance.push_back({{layer, head}, 0});
  }

  Index targets = 0;
  Work work("ranking the heads", std::ssize(batches));
  for (const Batch& batch : batches) {
    const detail::TargetRows counted(batch.targets);
    if (counted.rows.empty() || layers.empty()) continue;
    targets += std::ssize(counted.rows);

    // Each sequence has its own gates, so that opposite effects in two sequences do not cancel.
    std::vector<Tensor> gates;
    std::vector<Hook> hooks;
    for (const Index layer : layers) {
      Tensor gate = ones({batch.tokens.size(0), 1, heads, 1}, model.embedding_matrix().dtype());
      gates.push_back(gate.set_requires_grad());
      hooks.push_back(model.edit(attention_hook(layer, "z"), [gate, heads](const Tensor& z) {
        check_z(z, heads);
        return z * gate;
      }));
    }
    Tape tape;
    const Tensor rows = counted.pick(model.residual(batch.tokens));
    tape.backward(rows, loss_gradient(model, rows, counted.targets));

    for (std::size_t i = 0; i < gates.size(); ++i) {
      if (!gates[i].grad().defined()) continue;
      const auto slopes = gates[i].grad().to_vector<double>();
      for (std::size_t j = 0; j < slopes.size(); ++j)
        importance[i * heads + j % heads].value += std::abs(slopes[j]);
    }
    work.advance();
  }
  for (HeadValue& head : importance) head.value /= std::max<Index>(targets, 1);
  return importance;
}

}  // namespace headlight
