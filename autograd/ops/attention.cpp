#include <headlight/autograd/attention.h>
#include <headlight/autograd/detail/checks.h>
#include <headlight/autograd/detail/recording.h>
#include <headlight/autograd/detail/rotary_attention.h>
#include <headlight/autograd/kernels/attention.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/positions.h>

#include <algorithm>
#include <cmath>
#include <optional>

namespace headlight {
namespace {

Shape score_shape(const Tensor& q, const Tensor& k) { return {q.size(0), q.size(2), q.size(1), k.size(1)}; }

double score_scale(const Tensor& q, const AttentionOptions& options) {
  return options.scale != 0 ? options.scale : 1 / std::sqrt(static_cast<double>(q.size(3)));
}

void check_scoring(const Op& op, const Tensor& q, const Tensor& k, const AttentionOptions& options) {
  op.expect(detail::is_float(q) && k.dtype() == q.dtype(), "all f32 or all f64 tensors");
  op.expect(
      q.rank() == 4 && k.rank() == 4 && q.size(0) == k.size(0) && q.size(3) == k.size(3) && q.size(3) > 0,
      "q [batch, query, head, d_head] and k [batch, key, kv_head, d_head]");
  op.expect(k.size(2) > 0 && q.size(2) > 0 && q.size(2) % k.size(2) == 0,
            "key-value heads that divide the heads");
  const Tensor& padding = options.padding;
  op.expect(
      !padding.defined() || (padding.dtype() == DType::i32 && padding.shape() == Shape{k.size(0), k.size(1)}),
      "an i32 padding mask [batch, key]");
  const Tensor& bias = options.bias;
  op.expect(!bias.defined() ||
                (bias.dtype() == q.dtype() && detail::broadcasts_to(bias.shape(), score_shape(q, k))),
            "a bias of q's dtype that broadcasts to [batch, head, query, key]");
  op.expect(options.window == 0 || (options.window > 0 && options.causal),
            "a window of 0, or a longer one with causal attention");
  op.expect(detail::is_optional_vector(options.sink, q.size(2), q.dtype()), "a sink [head] of q's dtype");
  op.expect(options.cap == 0 || (options.cap >= 1e-9 && options.cap <= 1e9),
            "a cap of 0, or from 1e-9 to 1e9");
}

bool window_hides_keys(const AttentionOptions& options, Index keys) {
  return options.window > 0 && options.window < keys;
}

Tensor window_starts(const Tensor& q, const Tensor& k, const AttentionOptions& options) {
  if (!window_hides_keys(options, k.size(1))) return {};
  Tensor starts = empty({q.size(0), q.size(1)}, DType::i32);
  kernels::find_window_starts(options.padding, k.size(1), options.window, starts);
  return starts;
}

// [batch or 1, 1, query, key]: how many real keys back each one lies.
Tensor key_distances(Index queries, Index keys, const Tensor& padding) {
  const Tensor positions = padding.defined() ? positions_from_padding(padding) : unsqueeze(arange(keys), 0);
  const Index rows = positions.size(0);
  const Tensor before_any_key = zeros({rows, std::max<Index>(queries - keys, 0)}, DType::i32);
  const Tensor of_queries =
      concat({before_any_key, slice(positions, 1, std::max<Index>(keys - queries, 0), keys)}, 1);
  return reshape(of_queries, {rows, 1, queries, 1}) - reshape(positions, {rows, 1, 1, keys});
}

double attention_flops(const Tensor& q, const Tensor& v, const AttentionOptions& options) {
  const auto keys = static_cast<double>(v.size(1));
  const auto window = static_cast<double>(options.window);
  double seen = options.causal ? keys / 2 : keys;  // by the average query
  if (window_hides_keys(options, v.size(1))) seen = window - window * window / (2 * keys);
  return 2 * seen * static_cast<double>(q.shape().with(3, q.size(3) + v.size(3)).count());
}

Tensor detached_if_defined(const Tensor& x) { return x.defined() ? detach(x) : x; }

// [batch, position, head, d_head] -> [batch, kv_head, heads in the group, position, d_head]
Tensor by_group(const Tensor& x, Index kv_heads) {
  return permute(reshape(x, {x.size(0), x.size(1), kv_heads, x.size(2) / kv_heads, x.size(3)}),
                 {0, 2, 3, 1, 4});
}

bool needs_gradient(const Tensor& x) {
  return detail::current_tape() != nullptr && detail::current_tape()->tracks(x);
}

Tensor turn_and_attend(const Tensor& q, const Tensor& k, const Tensor& v,
                       const std::optional<RotaryOptions>& turning, const AttentionOptions& options) {
  const auto composed = [turning, options](const Tensor& queries, const Tensor& keys, const Tensor& values) {
    const auto turned = [&](const Tensor& x) { return turning ? rotary(x, *turning) : x; };
    return detail::composed_attention(turned(queries), turned(keys), values, options);
  };
  if (needs_gradient(options.bias)) return composed(q, k, v);

  const Tensor angles = turning ? detail::rotary_angles(q, *turning) : Tensor();
  Op op("attention", {q, k, v, options.padding, options.bias, options.sink});
  check_scoring(op, q, k, options);
  op.expect(v.rank() == 4 && v.shape().without(3) == k.shape().without(3) && v.size(3) > 0 &&
                v.dtype() == k.dtype(),
            "v [batch, key, kv_head, d_value] that matches k");
  op.expect(!turning || k.size(1) == q.size(1), "as many keys as queries");
  const double flops = attention_flops(q, v, options);
  op.count_flops(flops, 2 * flops);

  const Tensor out = empty(q.shape().with(3, v.size(3)), q.dtype());
  const auto problem = [q = detail::with_unit_last_stride(q), k = detail::with_unit_last_stride(k),
                        v = detail::with_unit_last_stride(v), options,
                        bias =
                            options.bias.defined() ? broadcast_to(options.bias, score_shape(q, k)) : Tensor(),
                        starts = window_starts(q, k, options), angles, out,
                        statistics = empty({q.size(0), q.size(2), 2, q.size(1)}, q.dtype())] {
    return kernels::Attention{.q = q,
                              .k = k,
                              .v = v,
                              .padding = options.padding,
                              .bias = bias,
                              .window_starts = starts,
                              .sink = options.sink,
                              .angles = angles,
                              .causal = options.causal,
                              .scale = score_scale(q, options),
                              .cap = options.cap,
                              .out = out,
                              .statistics = statistics};
  };
  kernels::attention(problem());

  return op.record_differentiable(out, [problem, composed](Gradients& g) {
    if (g.recorded()) return g.add_through(composed(g.input(0), g.input(1), g.input(2)));
    const Tensor upstream = detail::with_unit_last_stride(g.output());
    const Tensor dq = detail::gradient_buffer(g, 0);
    const Tensor dk = detail::gradient_buffer(g, 1);
    const Tensor dv = detail::gradient_buffer(g, 2);
    const Tensor d_sink = g.wants(5) ? empty({dq.size(0), dq.size(2)}, dq.dtype()) : Tensor();
    kernels::attention_backward(problem(), {.out = upstream, .q = dq, .k = dk, .v = dv, .sink = d_sink});
    g.add(0, dq);
    g.add(1, dk);
    g.add(2, dv);
    if (d_sink.defined()) g.add(5, d_sink);
  });
}

}  // namespace

Tensor attention(const Tensor& q, const Tensor& k, const Tensor& v, const AttentionOptions& options) {
  return turn_and_attend(q, k, v, std::nullopt, options);
}

Tensor detail::rotary_attention(const Tensor& q, const Tensor& k, const Tensor& v,
                                const RotaryOptions& turning, const AttentionOptions& options) {
  return turn_and_attend(q, k, v, turning, options);
}

Tensor detail::composed_attention(const Tensor& q, const Tensor& k, const Tensor& v,
                                  const AttentionOptions& options) {
  return attend(softmax_with_sink(attention_scores(q, k, options), options.sink), v);
}

Tensor attention_scores(const Tensor& q, const Tensor& k, const AttentionOptions& options) {
  check_scoring(
      Op("attention_scores", {detach(q), detach(k), options.padding, detached_if_defined(options.bias),
                              detached_if_defined(options.sink)}),
      q, k, options);
  const Index kv_heads = k.size(2);
  const Tensor products =
      matmul(by_group(q * score_scale(q, options), kv_heads), transpose(by_group(k, kv_heads)));
  Tensor scores = reshape(products, score_shape(q, k));
  if (options.cap > 0) scores = options.cap * tanh(scores / options.cap);
  if (options.bias.defined()) scores = scores + options.bias;
  return detail::hide_keys(scores, options, -INFINITY);
}

Tensor detail::hide_keys(const Tensor& scores, const AttentionOptions& options, double hidden) {
  const Index queries = scores.size(2);
  const Index keys = scores.size(3);
  Tensor visible;
  const auto require = [&](const Tensor& mask) { visible = visible.defined() ? visible * mask : mask; };
  if (options.causal)
    require(arange(keys) <= unsqueeze(arange(queries) + static_cast<double>(keys - queries), 1));
  if (options.padding.defined()) require(reshape(options.padding, {scores.size(0), 1, 1, keys}));
  if (window_hides_keys(options, keys))
    require(key_distances(queries, keys, options.padding) < static_cast<double>(options.window));
  return visible.defined() ? where(visible, scores, hidden) : scores;
}

Tensor detail::softmax_with_sink(const Tensor& scores, const Tensor& sink) {
  if (!sink.defined()) return softmax(scores);
  const Tensor column = broadcast_to(reshape(sink, {sink.size(0), 1, 1}), scores.shape().with(3, 1));
  return slice(softmax(concat({scores, column}, 3)), 3, 0, scores.size(3));
}

Tensor attend(const Tensor& pattern, const Tensor& v) {
  Op("attend", {detach(pattern), detach(v)})
      .expect(detail::is_float(v) && pattern.dtype() == v.dtype() && pattern.rank() == 4 && v.rank() == 4 &&
                  pattern.size(0) == v.size(0) && pattern.size(3) == v.size(1) && v.size(2) > 0 &&
                  pattern.size(1) % v.size(2) == 0,
              "a pattern [batch, head, query, key] and v [batch, key, kv_head, d_value] of one dtype");
  const Index batch = v.size(0);
  const Index kv_heads = v.size(2);
  const Index heads = pattern.size(1);
  const Index queries = pattern.size(2);
  const Tensor mixed = matmul(reshape(pattern, {batch, kv_heads, heads / kv_heads, queries, v.size(1)}),
                              by_group(v, kv_heads));
  return contiguous(transpose(reshape(mixed, {batch, heads, queries, v.size(3)}), 1, 2));
}

}  // namespace headlight
