#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/inspect/attribution.h>
#include <headlight/inspect/detail/support.h>
#include <headlight/inspect/evaluate.h>

#include <fmt/format.h>

namespace headlight {
namespace {

using detail::block_hook;

Tensor centered_if(bool centers, const Tensor& x) { return centers ? x - mean(x, -1, true) : x; }

// Once the final norm's scale is known, a logit is linear in the residual stream. So each writer is projected
// as it passes, and the scale is applied at the end.
class Attributor {
 public:
  Attributor(Transformer& model, const Tensor& targets) : model_(model), norm_(model.final_norm()) {
    const Tensor counted = not_equal(targets, ignored_target);
    const Tensor rows = embedding(model.output_matrix(), targets * counted);
    outputs_ = where(unsqueeze(unsqueeze(counted, 2), 3),
                     stack({rows, rows - mean(model.output_matrix(), 0)}, 2), 0.0);
    directions_ = transpose(centered_if(norm_.centers, outputs_ * norm_.weight));
  }

  std::vector<Attribution> run(const Tensor& tokens) {
    watch("hook_embed", "embed");
    watch("hook_pos_embed", "pos_embed");
    const bool standard_blocks = model_.config().block.empty();
    for (Index layer = 0; standard_blocks && layer < model_.config().layers; ++layer) {
      watch_attention(layer);
      watch(block_hook(layer, "mlp_out"), fmt::format("{}.mlp", layer));
    }
    const Tensor residual = model_.residual(tokens);
    if (!standard_blocks) add_remainder("blocks", project(residual), 0);

    const Tensor centered = centered_if(norm_.centers, residual);
    const Tensor scale = sqrt(mean(centered * centered, -1, true) + norm_.epsilon);
    for (Share& share : shares_) share.value = share.value / scale;
    if (norm_.bias.defined()) shares_.push_back({"final_bias", std::nullopt, sum(outputs_ * norm_.bias, -1)});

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

  void watch(const std::string& hook, const std::string& component) {
    if (!model_.has_hook(hook)) return;
    hooks_.push_back(model_.observe(hook, [this, component](const Tensor& written) {
      shares_.push_back({component, std::nullopt, project(written)});
    }));
  }

  void watch_attention(Index layer) {
    const std::string result = detail::attention_hook(layer, "result");
    if (!model_.has_hook(result)) return watch(block_hook(layer, "attn_out"), fmt::format("{}.attn", layer));

    hooks_.push_back(model_.observe(result, [this, layer](const Tensor& written) {
      const Tensor values = matmul(written, directions_);  // [batch, position, head, 2]
      first_head_ = shares_.size();
      for (Index index = 0; index < values.size(2); ++index) {
        const Head head{layer, index};
        shares_.push_back({to_string(head), head, select(values, 2, index)});
      }
    }));
    if (!model_.config().attention_bias && model_.config().attention.empty()) return;
    hooks_.push_back(model_.observe(block_hook(layer, "attn_out"), [this, layer](const Tensor& written) {
      add_remainder(fmt::format("{}.attn_bias", layer), project(written), first_head_);
    }));
  }

  // What is left of `total` after the shares from `first` on.
  void add_remainder(std::string component, Tensor total, std::size_t first) {
    for (std::size_t i = first; i < shares_.size(); ++i) total = total - shares_[i].value;
    shares_.push_back({std::move(component), std::nullopt, total});
  }

  Transformer& model_;
  const Norm& norm_;
  Tensor outputs_;  // [batch, position, 2, d_model]: the target's output vector, and that less the mean one
  Tensor directions_;  // [batch, position, d_model, 2]: the same, back through the final norm
  std::vector<Share> shares_;
  std::size_t first_head_ = 0;  // of the current layer, in shares_
  std::vector<Hook> hooks_;
};

void read_top_tokens(Transformer& model, const Tensor& sequence, LensLayer& layer) {
  detail::in_logit_chunks(model, sequence.size(1), [&](Index begin, Index end) {
    const Tensor probabilities = softmax(model.logits(slice(sequence, 1, begin, end)));
    for (const Token token : argmax(probabilities, -1).to_vector<Token>()) layer.top_tokens.push_back(token);
    for (const double top : max(probabilities, -1).to_vector<double>())
      layer.top_probabilities.push_back(top);
  });
}

}  // namespace

std::vector<Attribution> attribute_logits(Transformer& model, const Batch& batch) {
  if (!detail::has_additive_residual(model)) {
    throw InputError(
        "logit attribution needs blocks that only add to the residual stream, not post-norm ones");
  }
  if (!batch.targets.defined() || batch.targets.shape() != batch.tokens.shape()) {
    throw InputError("logit attribution needs targets that are shaped like the tokens");
  }
  const detail::Inspecting inspecting(model);
  return Attributor(model, batch.targets).run(batch.tokens);
}

std::vector<LensLayer> logit_lens(Transformer& model, const std::vector<Batch>& batches) {
  const detail::Inspecting inspecting(model);
  std::vector<LensLayer> layers = {{block_hook(0, "resid_pre")}};
  for (Index layer = 0; layer < model.config().layers; ++layer)
    layers.push_back({block_hook(layer, "resid_post")});
  std::erase_if(layers, [&](const LensLayer& layer) { return !model.has_hook(layer.hook); });

  std::vector evaluators(layers.size(), Evaluator(model));
  Work work("the logit lens", std::ssize(batches) * std::ssize(layers));
  for (const Batch& batch : batches) {
    std::vector<Hook> hooks;
    for (std::size_t i = 0; i < layers.size(); ++i) {
      hooks.push_back(model.observe(layers[i].hook, [&, i](const Tensor& residual) {
        evaluators[i].add(batch, residual);
        if (layers[i].top_tokens.empty()) read_top_tokens(model, slice(residual, 0, 0, 1), layers[i]);
        work.advance();
      }));
    }
    model.residual(batch.tokens);
  }
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const Evaluation result = evaluators[i].result();
    layers[i].loss = result.loss;
    layers[i].accuracy = result.accuracy;
  }
  return layers;
}

}  // namespace headlight
