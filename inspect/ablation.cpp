#include <headlight/autograd/grad.h>
#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/inspect/ablation.h>
#include <headlight/inspect/detail/inspecting.h>
#include <headlight/inspect/detail/later_blocks.h>
#include <headlight/inspect/detail/passes.h>
#include <headlight/inspect/detail/shares.h>
#include <headlight/inspect/detail/sites.h>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace headlight {
namespace {

constexpr auto head_outputs = &ModelView::AttentionSite::z;

// d (summed loss) / d rows, for rows [1, row, d_model] of the final residual stream.
Tensor loss_gradient(const ModelView& model, const Tensor& rows, const Tensor& targets) {
  const NoTape no_tape;
  std::vector<Tensor> parts;
  detail::in_logit_chunks(model, rows.size(1), [&](Index begin, Index end) {
    Tensor chunk = clone(slice(rows, 1, begin, end));
    chunk.set_requires_grad();
    const Tape tape;
    const Tensor losses =
        cross_entropy_per_target(detail::read_out(model, chunk), slice(targets, 1, begin, end));
    parts.push_back(grad(sum(losses), {chunk}).front());
  });
  return concat(parts, 1);
}

// d (summed loss) / d gate for each layer.
std::vector<Tensor> gate_slopes(const ModelView& model, const Batch& batch) {
  const detail::HeadGates gates(model);
  const Tape tape;
  if (!detail::runs_in_halves(model)) {
    const Tensor loss = sum(cross_entropy_per_target(model.logits(batch), batch.targets));
    return grad(loss, gates.values(), {.allow_unused = true});
  }
  const detail::TargetRows counted(batch.targets);
  const Tensor rows = counted.pick(detail::residual_of(model, batch), 0, counted.count());
  return grad(rows, gates.values(),
              {.upstream = loss_gradient(model, rows, counted.targets), .allow_unused = true});
}

}  // namespace

detail::HeadGates::HeadGates(const ModelView& model) {
  const std::vector<Index> layers = layers_with(model, head_outputs);
  values_.resize(layers.size());
  for (std::size_t i = 0; i < layers.size(); ++i) {
    hooks_.push_back(edit_z(model, layers[i], [this, i](const Tensor& z) {
      values_[i] = ones({z.size(0), 1, z.size(2), 1}, z.dtype()).set_requires_grad();
      return z * values_[i];
    }));
  }
}

void detail::add_slope_sizes(std::vector<HeadValue>& heads, const std::vector<Tensor>& slopes) {
  auto head = heads.begin();
  for (const Tensor& layer : slopes) {
    for (const double size : sum(abs(cast(layer, DType::f64)), 0).to_vector<double>())
      (head++)->value += size;
  }
}

HeadMeans head_means(const ModelView& model, const std::vector<Batch>& batches) {
  if (batches.empty()) throw InputError("mean-ablation has no input to take means from; ablate with zeros");
  const detail::Inspecting inspecting(model);
  const std::vector<Index> layers = detail::layers_with(model, head_outputs);
  HeadMeans means{std::vector<Tensor>(model.sites().size())};
  if (layers.empty()) return means;

  std::vector<double> positions(means.layers.size());
  Tensor padding;
  std::vector<Hook> hooks;
  hooks.reserve(layers.size());
  for (const Index layer : layers) {
    hooks.push_back(detail::observe_z(model, layer, [&, layer](const Tensor& z) {
      const bool padded = padding.defined() && padding.size(1) == z.size(1);
      const Tensor present = padded ? not_equal(padding, 0) : ones({z.size(0), z.size(1)}, DType::i32);
      const Tensor part = sum(padded ? where(unsqueeze(unsqueeze(present, 2), 3), z, 0.0) : z, {0, 1});
      positions[layer] += sum(cast(present, DType::f64)).item();
      Tensor& total = means.layers[layer];
      total = total.defined() ? total + part : part;
    }));
  }
  Work work("taking the heads' means", std::ssize(batches));
  for (const Batch& batch : batches) {
    padding = batch.padding;
    detail::run_for_hooks(model, batch);
    work.advance();
  }
  for (const Index layer : layers)
    means.layers[layer] = means.layers[layer] / std::max(positions[layer], 1.0);
  return means;
}

Ablation::Ablation(const ModelView& model, const std::vector<Head>& heads, const HeadMeans& means) {
  if (!means.layers.empty() && means.layers.size() != model.sites().size()) {
    throw InputError(fmt::format("the means are for {} layers, but the model has {}", means.layers.size(),
                                 model.sites().size()));
  }
  std::map<Index, std::vector<Index>> by_layer;
  for (const Head head : heads) {
    detail::site_of(model, head);
    by_layer[head.layer].push_back(head.head);
  }
  for (const auto& [layer, layer_heads] : by_layer) {
    const Tensor mean = means.layers.empty() ? Tensor() : means.layers[layer];
    hooks_.push_back(detail::edit_z(model, layer, [mean, chosen = layer_heads](const Tensor& z) {
      return where(detail::axis_mask(z, 2, chosen), mean.defined() ? mean : zeros({}, z.dtype()), z);
    }));
  }
}

std::vector<HeadEffect> ablate_each_head(const ModelView& model, const std::vector<Batch>& batches,
                                         const HeadMeans& means) {
  const detail::Inspecting inspecting(model);
  std::vector<HeadEffect> effects;
  const std::vector<Head> heads = detail::heads_with(model, head_outputs);
  detail::LaterBlocks later(model);
  Work work("ablating each head", std::ssize(heads) * std::ssize(batches));
  for (const Head head : heads) {
    const Ablation without(model, {head}, means);
    Evaluator evaluator(model);
    for (const Batch& batch : batches) {
      later.add(evaluator, batch, head.layer);
      work.advance();
    }
    const Evaluation result = evaluator.result();
    effects.push_back({head, result.loss, result.accuracy});
  }
  return effects;
}

std::vector<HeadValue> head_importance(const ModelView& model, const std::vector<Batch>& batches) {
  const detail::Inspecting inspecting(model);
  std::vector<HeadValue> importance;
  for (const Head head : detail::heads_with(model, head_outputs)) importance.push_back({head, 0});

  Index targets = 0;
  Work work("ranking the heads", std::ssize(batches));
  for (const Batch& batch : batches) {
    const Index counted = detail::TargetRows(batch.targets).count();
    if (counted == 0 || importance.empty()) continue;
    targets += counted;
    detail::add_slope_sizes(importance, gate_slopes(model, batch));
    work.advance();
  }
  for (HeadValue& head : importance) head.value /= std::max<Index>(targets, 1);
  return importance;
}

}  // namespace headlight
