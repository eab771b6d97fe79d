// Layers written from the plain ops of commit a9b3eda, so that one source builds against it and against
// today.
#include <vector>

#include "subjects.h"

namespace headlight::bench {
namespace {

// Causal attention, composed from products, a mask and a softmax.
class MaskedAttention : public Subject {
 public:
  explicit MaskedAttention(const Sizes& sizes)
      : heads_(sizes.heads),
        in_(add_weight("project_in", 3 * sizes.width, sizes.width)),
        out_(add_weight("project_out", sizes.width, sizes.width)) {}

  Tensor forward(const Tensor& x) override {
    const Index width = x.size(2);
    const auto [q, k, v] = split(linear(x, in_), -1, {width, width, width});
    const Tensor scores = matmul(by_head(q), transpose(by_head(k))) / std::sqrt(width / heads_);
    const Tensor positions = arange(x.size(1));
    const Tensor pattern = softmax(where(unsqueeze(positions, 1) >= positions, scores, -HUGE_VAL));
    return linear(reshape(transpose(matmul(pattern, by_head(v)), 1, 2), x.shape()), out_);
  }

 private:
  Tensor by_head(const Tensor& x) const {
    return transpose(reshape(x, {x.size(0), x.size(1), heads_, -1}), 1, 2);
  }

  Index heads_;
  Tensor in_;
  Tensor out_;
};

// Gated linear attention as its recurrence: broadcast multiplies, position by position.
class RecurrentAttention : public Subject {
 public:
  explicit RecurrentAttention(const Sizes& sizes)
      : heads_(sizes.heads),
        in_(add_weight("project_in", 4 * sizes.width, sizes.width)),
        out_(add_weight("project_out", sizes.width, sizes.width)) {}

  Tensor forward(const Tensor& x) override {
    const Index batch = x.size(0);
    const Index width = x.size(2);
    const auto [q, k, v, gate] = split(linear(x, in_), -1, {width, width, width, width});
    const Tensor decay = sigmoid(gate);

    Tensor state = zeros({batch, heads_, width / heads_, width / heads_});
    std::vector<Tensor> outputs;
    for (Index t = 0; t < x.size(1); ++t) {
      const auto column = [&](const Tensor& all) {
        return reshape(select(all, 1, t), {batch, heads_, -1, 1});
      };
      state = column(decay) * state + column(k) * transpose(column(v));
      outputs.push_back(sum(column(q) * state, 2));
    }
    return linear(reshape(stack(outputs, 1), x.shape()), out_);
  }

 private:
  Index heads_;
  Tensor in_;
  Tensor out_;
};

// A residual block of a layer norm and an MLP, with the norm and GELU written out.
class NormAndMlp : public Subject {
 public:
  explicit NormAndMlp(const Sizes& sizes)
      : gain_(add_parameter("gain", ones({sizes.width}))),
        shift_(add_parameter("shift", zeros({sizes.width}))),
        up_(add_weight("up", 4 * sizes.width, sizes.width)),
        up_bias_(add_parameter("up_bias", zeros({4 * sizes.width}))),
        down_(add_weight("down", sizes.width, 4 * sizes.width)) {}

  Tensor forward(const Tensor& x) override {
    const Tensor centered = x - mean(x, -1, true);
    const Tensor normed = centered / sqrt(mean(pow(centered, 2), -1, true) + 1e-5) * gain_ + shift_;
    const Tensor h = matmul(normed, transpose(up_)) + up_bias_;
    const Tensor activated = 0.5 * h * (1 + tanh(std::sqrt(2 / M_PI) * (h + 0.044715 * pow(h, 3))));
    return x + matmul(activated, transpose(down_));
  }

 private:
  Tensor gain_;
  Tensor shift_;
  Tensor up_;
  Tensor up_bias_;
  Tensor down_;
};

}  // namespace

std::unique_ptr<Subject> make_subject(const std::string& name, const Sizes& sizes) {
  if (name == "masked_attention") return std::make_unique<MaskedAttention>(sizes);
  if (name == "recurrent_attention") return std::make_unique<RecurrentAttention>(sizes);
  if (name == "norm_and_mlp") return std::make_unique<NormAndMlp>(sizes);
  return nullptr;
}

}  // namespace headlight::bench
