// Layers that a user might write from the public ops. torch_layers.py has the same ones in PyTorch.
#include <headlight/autograd/indexing.h>
#include <headlight/autograd/nonlinearities.h>
#include <headlight/autograd/sequences.h>
#include <headlight/autograd/sorting.h>
#include <headlight/nn/feed_forward.h>

#include <vector>

#include "subjects.h"

namespace headlight::bench {
namespace {

// The layer of examples/mixture_of_experts.cpp: each token takes two of eight experts.
class Mixture : public Subject {
 public:
  explicit Mixture(const Sizes& sizes) : router_(add_weight("router", count, sizes.width)) {
    const TransformerConfig config{.d_model = sizes.width, .d_ff = 2 * sizes.width};
    for (Index i = 0; i < count; ++i)
      experts_.push_back(&add<FeedForward>("experts." + std::to_string(i), config));
  }

  Tensor forward(const Tensor& x) override {
    const Tensor scores = linear(x, router_);  // [batch, position, expert]
    const auto [best, chosen] = topk(scores, 2);
    const Tensor gates = scatter(zeros(scores.shape()), -1, chosen, softmax(best));
    const Tensor load = mean(one_hot(chosen, count, x.dtype()), {1, 2});
    imbalance_ = mean(sum(load * mean(softmax(scores), 1), 1)) * count;

    const Tensor tokens = reshape(x, {-1, x.size(2)});
    std::vector<Tensor> places;
    std::vector<Tensor> outputs;
    for (Index i = 0; i < count; ++i) {
      const Tensor routed = select(nonzero(equal(reshape(chosen, {-1, 2}), static_cast<double>(i))), 1, 0);
      const Tensor gate = index_select(reshape(select(gates, 2, i), {-1, 1}), 0, routed);
      places.push_back(routed);
      outputs.push_back(gate * (*experts_[i])(index_select(tokens, 0, routed)));
    }
    const Tensor y = index_add(zeros(tokens.shape()), 0, concat(places, 0), concat(outputs, 0));
    return reshape(y, x.shape());
  }

  Tensor loss(const Tensor& x, const Tensor& target) override {
    const Tensor error = Subject::loss(x, target);
    return error + 0.01 * imbalance_;
  }

 private:
  static constexpr Index count = 8;
  Tensor router_;
  std::vector<Layer*> experts_;
  Tensor imbalance_;
};

// Yang et al. 2024, in its chunked form: attention within a chunk, and a recurrence from chunk to chunk.
class GatedLinearAttention : public Subject {
 public:
  explicit GatedLinearAttention(const Sizes& sizes)
      : heads_(sizes.heads),
        in_(add_weight("project_in", 4 * sizes.width, sizes.width)),
        out_(add_weight("project_out", sizes.width, sizes.width)) {}

  Tensor forward(const Tensor& x) override {
    const Index width = x.size(2);
    const Tensor chunks = reshape(x, {x.size(0), -1, chunk, width});
    const auto [q, k, v, gate] = split(linear(chunks, in_), -1, {width, width, width, width});
    const Tensor decay = exp(cumsum(log_sigmoid(gate) / 16, 2));  // since the chunk's start

    const Tensor queries = by_head(q * decay);
    const Tensor keys = transpose(by_head(k / decay));
    const Tensor values = by_head(v);
    const Tensor chunk_decay = transpose(by_head(slice(decay, 2, chunk - 1, chunk)));
    const Tensor states = linear_scan(chunk_decay, chunk_decay * matmul(keys, values), 1);
    const Tensor earlier = pad(states, {0, 0, 0, 0, 0, 0, 1, -1});  // [batch, chunk, head, d_head, d_head]

    const Tensor z = matmul(tril(matmul(queries, keys)), values) + matmul(queries, earlier);
    return linear(reshape(transpose(rms_norm(z), 2, 3), x.shape()), out_);
  }

 private:
  // [batch, chunk, position, width] -> [batch, chunk, head, position, d_head]
  Tensor by_head(const Tensor& x) const {
    return transpose(reshape(x, {x.size(0), x.size(1), x.size(2), heads_, -1}), 2, 3);
  }

  static constexpr Index chunk = 32;
  Index heads_;
  Tensor in_;
  Tensor out_;
};

// Ramapuram et al. 2024: a sigmoid of each score in place of the softmax.
class SigmoidAttention : public Subject {
 public:
  explicit SigmoidAttention(const Sizes& sizes)
      : heads_(sizes.heads),
        in_(add_weight("project_in", 3 * sizes.width, sizes.width)),
        out_(add_weight("project_out", sizes.width, sizes.width)),
        bias_(where(tril(ones({sizes.context, sizes.context}, DType::i32)), -std::log(sizes.context),
                    -HUGE_VAL)) {}

  Tensor forward(const Tensor& x) override {
    const Index width = x.size(2);
    const auto [q, k, v] = split(linear(x, in_), -1, {width, width, width});
    const Tensor scores = matmul(by_head(q / std::sqrt(width / heads_)), transpose(by_head(k)));
    const Tensor z = matmul(sigmoid(scores + bias_), by_head(v));
    return linear(reshape(transpose(z, 1, 2), x.shape()), out_);
  }

 private:
  Tensor by_head(const Tensor& x) const {
    return transpose(reshape(x, {x.size(0), x.size(1), heads_, -1}), 1, 2);
  }

  Index heads_;
  Tensor in_;
  Tensor out_;
  Tensor bias_;  // [query, key], with the causal mask
};

// A causal depthwise convolution of four taps between two projections, as in Mamba.
class ShortConvolution : public Subject {
 public:
  explicit ShortConvolution(const Sizes& sizes)
      : in_(add_weight("project_in", sizes.width, sizes.width)),
        filters_(add_parameter("filters", randn({sizes.width, 1, 4}) / 2)),
        bias_(add_parameter("bias", zeros({sizes.width}))),
        out_(add_weight("project_out", sizes.width, sizes.width)) {}

  Tensor forward(const Tensor& x) override {
    const Tensor mixed =
        conv1d(transpose(linear(x, in_)), filters_, bias_, {.groups = x.size(2), .causal = true});
    return linear(silu(transpose(mixed)), out_);
  }

 private:
  Tensor in_;
  Tensor filters_;
  Tensor bias_;
  Tensor out_;
};

// The layer of examples/sparse_autoencoder.cpp: a token keeps 16 of 4 * width features.
class SparseAutoencoder : public Subject {
 public:
  explicit SparseAutoencoder(const Sizes& sizes)
      : encoder_(add_weight("encoder", 4 * sizes.width, sizes.width)),
        encoder_bias_(add_parameter("encoder_bias", zeros({4 * sizes.width}))),
        dictionary_(add_parameter("dictionary", clone(encoder_))),
        center_(add_parameter("center", zeros({sizes.width}))) {}

  Tensor forward(const Tensor& x) override {
    const Tensor matches = linear(x - center_, encoder_, encoder_bias_);
    const auto [values, features] = topk(matches, 16);
    return embedding_sum(dictionary_, features, relu(values)) + center_;
  }

  Tensor loss(const Tensor& x, const Tensor& /*target*/) override { return Subject::loss(x, x); }
  bool follows_other_layers() const override { return false; }

 private:
  Tensor encoder_;
  Tensor encoder_bias_;
  Tensor dictionary_;
  Tensor center_;
};

}  // namespace

std::unique_ptr<Subject> make_subject(const std::string& name, const Sizes& sizes) {
  if (name == "mixture_of_experts") return std::make_unique<Mixture>(sizes);
  if (name == "gated_linear_attention") return std::make_unique<GatedLinearAttention>(sizes);
  if (name == "sigmoid_attention") return std::make_unique<SigmoidAttention>(sizes);
  if (name == "short_convolution") return std::make_unique<ShortConvolution>(sizes);
  if (name == "sparse_autoencoder") return std::make_unique<SparseAutoencoder>(sizes);
  return nullptr;
}

}  // namespace headlight::bench
