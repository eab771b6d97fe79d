#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>
#include <headlight/nn/attention.h>
#include <headlight/nn/cache.h>
#include <headlight/nn/detail/validated.h>

#include <fmt/format.h>

#include <tuple>

namespace headlight {
namespace {

Tensor changed(const Editor& change, const Tensor& x) { return change ? change(x) : x; }

Editor chained(Editor first, Editor second) {
  if (!first) return second;
  return [first = std::move(first), second = std::move(second)](const Tensor& x) {
    return changed(second, first(x));
  };
}

void expect_sequences(const char* what, const Tensor& x, Index d_model) {
  if (x.rank() != 3 || x.size(2) != d_model) {
    throw InputError(fmt::format("MultiHeadAttention: expected {} [batch, position, {}], got {}", what,
                                 d_model, to_string(x.shape())));
  }
}

void expect_head(Index head, Index heads) {
  if (head < 0 || head >= heads)
    throw InputError(fmt::format("there is no head {}; the heads are 0 to {}", head, heads - 1));
}

}  // namespace

MultiHeadAttention::MultiHeadAttention(const TransformerConfig& config)
    : heads(detail::validated(config).heads),
      kv_heads(config.kv_head_count()),
      d_head(config.head_size()),
      qkv(add<Linear>("qkv", config.d_model, (heads + 2 * kv_heads) * d_head,
                      LinearOptions{config.attention_bias, config.init_std})),
      out(add<Linear>("out", heads * d_head, config.d_model,
                      LinearOptions{config.attention_bias, config.init_std * config.attention_output_init})),
      config_(config) {
  if (config.positions == Positions::rotary) {
    hook_rot_q_ = &add_hook_point("hook_rot_q");
    hook_rot_k_ = &add_hook_point("hook_rot_k");
  }
}

void MultiHeadAttention::change_queries(Editor change) {
  change_queries_ = chained(change_queries_, std::move(change));
}
void MultiHeadAttention::change_keys(Editor change) {
  change_keys_ = chained(change_keys_, std::move(change));
}
void MultiHeadAttention::change_scores(Editor change) {
  change_scores_ = chained(change_scores_, std::move(change));
}

Tensor MultiHeadAttention::forward(const Tensor& x, const AttentionInputs& inputs) {
  const bool cross = inputs.memory.defined();
  KeyValueCache* const cache = cross ? nullptr : inputs.cache;
  const Index past = cache != nullptr ? cache->length(*this) : 0;
  if (past > 0 && (change_queries_ || change_keys_ || change_scores_)) {
    throw InputError(
        "a variant of attention may depend on earlier positions, so it cannot use a key-value cache: run the "
        "whole sequence");
  }

  auto [q, k, v] = project(x, inputs.memory);  // [batch, position, head, d_head]
  q = hook_q_(changed(change_queries_, q));
  k = hook_k_(changed(change_keys_, k));
  v = hook_v_(v);
  if (config_.positions == Positions::rotary && !cross) {
    q = (*hook_rot_q_)(rotate(q, past));
    k = (*hook_rot_k_)(rotate(k, past));
  }
  if (cache != nullptr) std::tie(k, v) = cache->append(*this, k, v);

  const Tensor z =
      mix(q, k, v, {.causal = config_.causal && !cross, .padding = inputs.padding, .bias = inputs.bias});
  return combine(hook_z_(z));
}

std::array<Tensor, 3> MultiHeadAttention::project(const Tensor& x, const Tensor& memory) {
  const auto as_heads = [&](const Tensor& packed) {
    return reshape(packed, {packed.size(0), packed.size(1), packed.size(2) / d_head, d_head});
  };
  expect_sequences("x", x, config_.d_model);
  if (!memory.defined()) return split(as_heads(qkv(x)), 2, {heads, kv_heads, kv_heads});

  expect_sequences("memory", memory, config_.d_model);
  const Index sizes[] = {heads * d_head, 2 * kv_heads * d_head};
  const auto weights = split(qkv.weight, 0, sizes);
  const auto biases = qkv.bias.defined() ? split(qkv.bias, 0, sizes) : std::array<Tensor, 2>();
  const auto [k, v] = split(as_heads(linear(memory, weights[1], biases[1])), 2, {kv_heads, kv_heads});
  return {as_heads(linear(x, weights[0], biases[0])), k, v};
}

Tensor MultiHeadAttention::rotate(const Tensor& x, Index first_position) const {
  return rotary(x,
                {.base = config_.rotary_base, .dims = config_.rotary_dims, .first_position = first_position});
}

Tensor MultiHeadAttention::mix(const Tensor& q, const Tensor& k, const Tensor& v,
                               const AttentionOptions& options) {
  if (change_scores_ || hook_attn_scores_.intercepted() || hook_pattern_.intercepted())
    return attend(pattern(q, k, options), v);
  if (hook_attn_scores_.watched() || hook_pattern_.watched()) {
    const NoTape on_the_side;
    pattern(q, k, options);
  }
  return attention(q, k, v, options);
}

Tensor MultiHeadAttention::pattern(const Tensor& q, const Tensor& k, const AttentionOptions& options) {
  // A change sees finite scores: the masks' -inf would turn into NaN in its gradient.
  const Tensor scores =
      changed(change_scores_, attention_scores(q, k, {.causal = false, .padding = {}, .bias = options.bias}));
  return hook_pattern_(softmax(hook_attn_scores_(detail::hide_keys(scores, options))));
}

Tensor MultiHeadAttention::combine(const Tensor& z) {
  const auto results = [&] {
    const Tensor w_o = permute(reshape(out.weight, {config_.d_model, heads, d_head}), {1, 2, 0});
    return hook_result_(transpose(matmul(transpose(z, 1, 2), w_o), 1, 2));
  };
  if (hook_result_.intercepted()) {
    const Tensor total = sum(results(), 2);
    return out.bias.defined() ? total + out.bias : total;
  }
  if (hook_result_.watched()) {
    const NoTape on_the_side;
    results();
  }
  return out(reshape(z, {z.size(0), z.size(1), heads * d_head}));
}

Tensor MultiHeadAttention::packed_head(Index first, Index head, Index sharing) const {
  expect_head(head, heads);
  const Index row = (first + head / sharing) * d_head;
  return transpose(slice(qkv.weight, 0, row, row + d_head));
}

Tensor MultiHeadAttention::w_q(Index head) const { return packed_head(0, head, 1); }
Tensor MultiHeadAttention::w_k(Index head) const { return packed_head(heads, head, heads / kv_heads); }
Tensor MultiHeadAttention::w_v(Index head) const {
  return packed_head(heads + kv_heads, head, heads / kv_heads);
}

Tensor MultiHeadAttention::w_o(Index head) const {
  expect_head(head, heads);
  return transpose(slice(out.weight, 1, head * d_head, (head + 1) * d_head));
}

}  // namespace headlight
