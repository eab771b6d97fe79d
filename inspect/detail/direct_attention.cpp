// While all of a layer's readers see one stream, they share one norm and one product, forward and backward.
// Each reader's gradient is kept at its projection, and brought back to the stream once for all the runs.
#include <headlight/autograd/ops.h>
#include <headlight/inspect/detail/stage.h>
#include <headlight/nn/attention.h>
#include <headlight/nn/detail/head_inputs.h>

#include <array>

namespace headlight::detail {
namespace {

// The queries, the keys or the values.
struct Projection {
  Index first_row;     // in the layer's packed weight
  Index first_column;  // in StageRun::projected, where grouped heads have a copy each
  Index stored_heads;
  Index width;
};

std::array<Projection, 3> projections_of(const MultiHeadAttention& layer) {
  const Index queries = layer.heads * layer.d_head;
  return {{{0, 0, layer.heads, layer.d_head},
           {queries, queries, layer.kv_heads, layer.d_head},
           {queries + layer.kv_heads * layer.d_head, 2 * queries, layer.kv_heads, layer.d_value}}};
}

class DirectAttention : public Stage {
 public:
  DirectAttention(MultiHeadAttention& layer, const Norm* norm)
      : Stage(layer.heads, 3),
        layer_(layer),
        norm_(norm != nullptr && norm->normalizes() ? norm : nullptr),
        projections_(projections_of(layer)) {}

  StageRun run(const StageTokens& tokens, const Tensor& input) const override {
    const Tensor projected = project(input);
    const Tensor z = mix(tokens, projected);
    return {.input = input, .output = layer_.out(z), .taps = {projected}, .projected = projected, .z = z};
  }

  StageRun rerun(const StageTokens& tokens, const StageRun& base,
                 std::span<const Tensor> inputs) const override {
    const Tensor projected = clone(base.projected);
    for (Index reader = 0; reader < readers(); ++reader) {
      if (!inputs[reader].defined()) continue;
      const Projection& part = projections_[reader / sources];
      const Index head = reader % sources;
      const Index row = part.first_row + head / (sources / part.stored_heads) * part.width;
      const auto rows_of = [&](const Tensor& all) {
        return all.defined() ? slice(all, 0, row, row + part.width) : all;
      };
      select(by_head(projected, part), 1, head)
          .assign(linear(normed(inputs[reader]), rows_of(layer_.qkv.weight), rows_of(layer_.qkv.bias)));
    }
    return {.z = mix(tokens, projected)};
  }

  Tensor change(const StageTokens& /*tokens*/, const StageRun& now, const StageRun& base,
                Index head) const override {
    const auto of_head = [&](const Tensor& z) {
      return slice(z, 1, head * layer_.d_value, (head + 1) * layer_.d_value);
    };
    return linear(of_head(now.z) - of_head(base.z), of_head(layer_.out.weight));
  }

  Tensor background(const StageTokens& tokens, const StageRun& run) const override {
    return tokens.packing.unpack(run.projected);
  }

  // With x̂ = centred(x) / σ and a reader's projection p = W (gain ⊙ x̂) + p₀, the gradient at x is
  //   centred(gain ⊙ Wᵀ dp / σ) − x̂ (p − p₀) · dp / (σ d_model).
  // The first term is linear in dp / σ, so the runs' add up before the product; the second is one number.
  void add_gradients(GradientSums& sums, const StageRun& run,
                     std::span<const Tensor> of_taps) const override {
    if (norm_ == nullptr) return Stage::add_gradients(sums, run, of_taps);
    const Tensor x = centered(run.input);
    const Tensor deviation = sqrt(mean(x * x, -1, true) + norm_->epsilon);
    const Tensor scaled = of_taps.front() / deviation;
    Stage::add_gradients(sums, run, std::span(&scaled, 1));

    const Tensor along = (run.projected - project(zeros({1, x.size(1)}, x.dtype()))) * scaled;
    std::vector<Tensor> amounts;
    for (const Projection& part : projections_) amounts.push_back(sum(by_head(along, part), -1));
    sums.amounts.push_back(concat(amounts, 1) / static_cast<double>(x.size(1)));
    sums.directions.push_back(x / deviation);
  }

  Tensor reader_gradients(const GradientSums& sums) const override {
    const Tensor& slopes = sums.taps.front();
    const Index count = slopes.size(0);
    const Index d_model = layer_.qkv.weight.size(1);
    const Tensor weight = norm_ != nullptr ? centered(layer_.qkv.weight * norm_->weight) : layer_.qkv.weight;
    std::vector<Tensor> parts;
    for (const Projection& part : projections_) {
      const Tensor rows = slice(weight, 0, part.first_row, part.first_row + part.stored_heads * part.width);
      const Tensor grouped = reshape(by_head(slopes, part), {count, part.stored_heads, -1, part.width});
      const Tensor products =
          matmul(permute(grouped, {1, 2, 0, 3}), reshape(rows, {part.stored_heads, 1, part.width, d_model}));
      parts.push_back(reshape(products, {sources, count, d_model}));
    }
    if (norm_ == nullptr) return concat(parts, 0);
    return concat(parts, 0) - transpose(matmul(stack(sums.amounts, 2), stack(sums.directions, 1)), 0, 1);
  }

 private:
  Tensor normed(const Tensor& x) const { return norm_ != nullptr ? norm_without_hooks(*norm_, x) : x; }
  Tensor centered(const Tensor& x) const { return norm_->centers ? x - mean(x, -1, true) : x; }

  Tensor by_head(const Tensor& projected, const Projection& part) const {  // [token, head, feature]
    const Tensor columns = slice(projected, 1, part.first_column, part.first_column + sources * part.width);
    return reshape(columns, {projected.size(0), sources, part.width});
  }

  Tensor project(const Tensor& x) const {
    Tensor packed = layer_.qkv(normed(x));
    if (layer_.kv_heads == layer_.heads) return packed;
    std::vector<Tensor> parts;
    for (const Projection& part : projections_) {
      const Tensor stored = slice(packed, 1, part.first_row, part.first_row + part.stored_heads * part.width);
      const Shape copies{x.size(0), part.stored_heads, sources / part.stored_heads, part.width};
      parts.push_back(reshape(broadcast_to(reshape(stored, copies.with(2, 1)), copies), {x.size(0), -1}));
    }
    return concat(parts, 1);
  }

  // The layer sees whole rows, so a variant may look at any earlier position.
  Tensor mix(const StageTokens& tokens, const Tensor& projected) const {
    const Tensor grid = tokens.packing.unpack(projected, tokens.background);
    const auto as_heads = [&](const Tensor& x) { return reshape(x, {x.size(0), x.size(1), sources, -1}); };
    const Index keys = sources * layer_.d_head;
    const auto [q, k, v] = split(grid, 2, {keys, keys, sources * layer_.d_value});
    const Tensor unread =
        broadcast_to(zeros({}, grid.dtype()), grid.shape().with(2, layer_.qkv.weight.size(1)));
    Tensor z;
    attend_with({as_heads(q), as_heads(k), as_heads(v), &z}, layer_, unread,
                {.padding = tokens.batch.padding});
    return tokens.packing.pack(z);
  }

  MultiHeadAttention& layer_;
  const Norm* norm_;
  std::array<Projection, 3> projections_;
};

}  // namespace

std::unique_ptr<Stage> direct_attention(MultiHeadAttention& attention, const Norm* norm) {
  return std::make_unique<DirectAttention>(attention, norm);
}

}  // namespace headlight::detail
