#include <headlight/autograd/ops.h>
#include <headlight/inspect/detail/support.h>
#include <headlight/nn/cost.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight::detail {

std::string block_hook(Index layer, std::string_view name) {
  return fmt::format("blocks.{}.hook_{}", layer, name);
}

std::string attention_hook(Index layer, std::string_view name) {
  return fmt::format("blocks.{}.attn.hook_{}", layer, name);
}

std::vector<Index> layers_with(const Transformer& model, std::string_view attention_hook_name) {
  std::vector<Index> layers;
  for (Index layer = 0; layer < model.config().layers; ++layer) {
    if (model.has_hook(attention_hook(layer, attention_hook_name))) layers.push_back(layer);
  }
  return layers;
}

bool has_heads(const Transformer& model, Index layer) {
  return model.has_hook(attention_hook(layer, "pattern")) || model.has_hook(attention_hook(layer, "z"));
}

void throw_unknown_head(const Transformer& model, const std::string& name) {
  const std::vector<Head> heads = all_heads(model);
  if (heads.empty()) {
    throw InputError(
        fmt::format("there is no head {}: no layer has an attn.hook_pattern or attn.hook_z", name));
  }
  constexpr std::size_t most_listed = 32;
  const std::string valid =
      heads.size() <= most_listed
          ? to_string(heads)
          : fmt::format("{} to {} (layers {}-{}, heads 0-{})", to_string(heads.front()),
                        to_string(heads.back()), heads.front().layer, heads.back().layer, heads.back().head);
  throw InputError(fmt::format("there is no head {}; the heads, as LAYER.HEAD, are {}", name, valid));
}

void check_head(const Transformer& model, Head head) {
  if (head.head < 0 || head.head >= model.config().heads || !has_heads(model, head.layer))
    throw_unknown_head(model, to_string(head));
}

void check_token(const TransformerConfig& config, Token token) {
  if (token < 0 || token >= config.vocab) {
    throw InputError(
        fmt::format("token {} is outside the vocabulary, whose ids are 0 to {}", token, config.vocab - 1));
  }
}

void check_patterns(const Tensor& patterns, const Tensor& tokens, Index heads) {
  const Shape expected = {tokens.size(0), heads, tokens.size(1), tokens.size(1)};
  if (patterns.shape() != expected) {
    throw InputError(fmt::format("a pattern must be [batch, head, query, key], here {}, but it is {}",
                                 to_string(expected), to_string(patterns.shape())));
  }
}

bool is_large(const TransformerConfig& config) { return model_cost(config).parameters > 20'000'000; }

bool has_additive_residual(const Transformer& model) {
  return model.config().layout != BlockLayout::post_norm;
}

Tensor axis_mask(const Tensor& like, int axis, const std::vector<Index>& chosen) {
  Shape shape;
  for (int i = 0; i < like.rank(); ++i) shape.push_back(i == axis ? like.size(axis) : 1);
  std::vector<std::int32_t> mask(like.size(axis));
  for (const Index index : chosen) {
    if (index < 0 || index >= like.size(axis)) {
      throw InputError(fmt::format("index {} is outside axis {} of an activation of shape {}", index, axis,
                                   to_string(like.shape())));
    }
    mask[index] = 1;
  }
  return tensor(shape, mask);
}

Tensor single_row(const std::vector<Token>& tokens) { return tensor({1, std::ssize(tokens)}, tokens); }

Tensor record_hook(Transformer& model, const Tensor& tokens, const std::string& hook) {
  const Inspecting inspecting(model);
  Tensor value;
  const Hook watching = model.observe(hook, [&](const Tensor& seen) { value = seen; });
  model.residual(tokens);
  if (!value.defined()) throw Error(fmt::format("the model's forward pass never reached {}", hook));
  return value;
}

TargetRows::TargetRows(const Tensor& batch_targets) {
  if (!batch_targets.defined()) throw InputError("this analysis needs a batch with targets");
  const auto all = batch_targets.to_vector<Token>();
  std::vector<Token> counted;
  for (std::size_t row = 0; row < all.size(); ++row) {
    if (all[row] == ignored_target) continue;
    rows.push_back(static_cast<std::int32_t>(row));
    counted.push_back(all[row]);
  }
  targets = single_row(counted);
}

Tensor TargetRows::pick(const Tensor& residual) const {
  return embedding(reshape(residual, {-1, residual.size(-1)}), single_row(rows));
}

void in_logit_chunks(const Transformer& model, Index rows, const std::function<void(Index, Index)>& visit) {
  constexpr Index most_logits = Index{1} << 23;  // 32 MB
  const Index chunk = std::max<Index>(most_logits / model.config().vocab, 16);
  for (Index begin = 0; begin < rows; begin += chunk) visit(begin, std::min(begin + chunk, rows));
}

}  // namespace headlight::detail
