#include <headlight/autograd/attention.h>
#include <headlight/autograd/detail/checks.h>
#include <headlight/autograd/detail/recording.h>
#include <headlight/autograd/kernels/attention.h>
#include <headlight/autograd/ops.h>

#include <cmath>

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
}

// [batch, position, head, d_head] -> [batch, kv_head, heads in the group, position, d_head]
Tensor by_group(const Tensor& x, Index kv_heads) {
  return permute(reshape(x, {x.size(0), x.size(1), kv_heads, x.size(2) / kv_heads, x.size(3)}),
                 {0, 2, 3, 1, 4});
}

bool needs_gradient(const Tensor& x) {
  return detail::current_tape() != nullptr && detail::current_tape()->tracks(x);
}

}  // namespace

Tensor attention(const Tensor& q, const Tensor& k, const Tensor& v, const AttentionOptions& options) {
  if (needs_gradient(options.bias)) return attend(softmax(attention_scores(q, k, options)), v);

  Op op("attention", {q, k, v, options.padding, options.bias});
  check_scoring(op, q, k, options);
  op.expect(v.shape() == k.shape() && v.dtype() == k.dtype(), "k and v of one shape and dtype");
  const double flops =
      (options.causal ? 2 : 4) * static_cast<double>(q.count()) * static_cast<double>(k.size(1));
  op.count_flops(flops, 2 * flops);

  const Tensor out = detail::empty_like(q);
  const auto problem = [q = detail::with_unit_last_stride(q), k = detail::with_unit_last_stride(k),
                        v = detail::with_unit_last_stride(v), padding = options.padding,
                        bias =
                            options.bias.defined() ? broadcast_to(options.bias, score_shape(q, k)) : Tensor(),
                        causal = options.causal, scale = score_scale(q, options), out,
                        statistics = empty({q.size(0), q.size(2), 2, q.size(1)}, q.dtype())] {
    return kernels::Attention{q, k, v, padding, bias, causal, scale, out, statistics};
  };
  kernels::attention(problem());

  return op.record(out, [problem](Gradients& g) {
    const Tensor upstream = detail::with_unit_last_stride(g.output());
    const Tensor dq = detail::gradient_buffer(g, 0);
    const Tensor dk = detail::gradient_buffer(g, 1);
    const Tensor dv = detail::gradient_buffer(g, 2);
    kernels::attention_backward(problem(), {upstream, dq, dk, dv});
    g.add(0, dq);
    g.add(1, dk);
    g.add(2, dv);
  });
}

Tensor attention_scores(const Tensor& q, const Tensor& k, const AttentionOptions& options) {
  const Tensor bias = options.bias.defined() ? detach(options.bias) : Tensor();
  check_scoring(Op("attention_scores", {detach(q), detach(k), options.padding, bias}), q, k, options);
  const Index kv_heads = k.size(2);
  const Tensor products =
      matmul(by_group(q * score_scale(q, options), kv_heads), transpose(by_group(k, kv_heads)));
  Tensor scores = reshape(products, score_shape(q, k));
  if (options.bias.defined()) scores = scores + options.bias;
  return detail::hide_keys(scores, options);
}

Tensor detail::hide_keys(const Tensor& scores, const AttentionOptions& options) {
  const Index queries = scores.size(2);
  const Index keys = scores.size(3);
  Tensor visible;
  if (options.causal)
    visible = arange(keys) <= unsqueeze(arange(queries) + static_cast<double>(keys - queries), 1);
  if (options.padding.defined()) {
    const Tensor real = reshape(options.padding, {scores.size(0), 1, 1, keys});
    visible = visible.defined() ? visible * real : real;
  }
  return visible.defined() ? where(visible, scores, -INFINITY) : scores;
}

Tensor attend(const Tensor& pattern, const Tensor& v) {
  Op("attend", {detach(pattern), detach(v)})
      .expect(detail::is_float(v) && pattern.dtype() == v.dtype() && pattern.rank() == 4 && v.rank() == 4 &&
                  pattern.size(0) == v.size(0) && pattern.size(3) == v.size(1) && v.size(2) > 0 &&
                  pattern.size(1) % v.size(2) == 0,
              "a pattern [batch, head, query, key] and v [batch, key, kv_head, d_head] of one dtype");
  const Index batch = v.size(0);
  const Index kv_heads = v.size(2);
  const Index heads = pattern.size(1);
  const Index queries = pattern.size(2);
  const Tensor mixed = matmul(reshape(pattern, {batch, kv_heads, heads / kv_heads, queries, v.size(1)}),
                              by_group(v, kv_heads));
  return contiguous(transpose(reshape(mixed, {batch, heads, queries, v.size(3)}), 1, 2));
}

}  // namespace headlight
