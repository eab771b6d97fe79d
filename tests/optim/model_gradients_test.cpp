// grad() and its kin on whole models, and what a step's parts do to the tape and the random stream.
#include <headlight/autograd/grad.h>
#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/random.h>
#include <headlight/nn/transformer.h>
#include <headlight/optim/accumulate.h>
#include <headlight/optim/adam.h>
#include <headlight/optim/muon.h>
#include <headlight/optim/sgd.h>

#include <thread>
#include <utility>
#include <vector>

#include "support/checks.h"
#include "support/runtime.h"

namespace headlight::testing {
namespace {

struct SmallModel {
  explicit SmallModel(TransformerConfig config = {}) : model(shrunk(std::move(config))) {
    model.convert(DType::f64);
  }

  static TransformerConfig shrunk(TransformerConfig config) {
    config.vocab = 11;
    config.d_model = 16;
    config.d_ff = 10;
    config.init_std = 0.3;
    config.ffn_output_init = 1;
    return config;
  }

  Tensor loss() {
    const RandomScope same_dropout(1);
    return cross_entropy(model(tokens), targets);
  }

  // By backward, which runs the fused kernels.
  std::vector<Tensor> gradients() {
    model.zero_grad();
    Tape tape;
    tape.backward(loss());
    std::vector<Tensor> result;
    for (const Tensor& parameter : model.parameters()) result.push_back(parameter.grad());
    model.zero_grad();
    return result;
  }

  std::vector<Tensor> gradient_change_along(const std::vector<Tensor>& direction) {
    constexpr double step = 1e-6;
    const auto move = [&](double distance) {
      std::vector<Tensor> parameters = model.parameters();
      for (std::size_t i = 0; i < parameters.size(); ++i)
        parameters[i].assign(parameters[i] + direction[i] * distance);
    };
    move(step);
    std::vector<Tensor> change = gradients();
    move(-2 * step);
    const std::vector<Tensor> below = gradients();
    move(step);
    for (std::size_t i = 0; i < change.size(); ++i) change[i] = (change[i] - below[i]) / (2 * step);
    return change;
  }

  RandomScope stream{0};
  Transformer model;
  Tensor tokens = randint({3, 7}, 11);
  Tensor targets = randint({3, 7}, 12) - 1;
};

Tensor in_one_row(std::vector<Tensor> parts) {
  for (Tensor& part : parts) part = reshape(part, {-1});
  return concat(parts, 0);
}

TEST_CASE("a Transformer's Hessian-vector product matches finite differences of its gradient") {
  const TransformerConfig gpt2{.tied = true,
                               .positions = Positions::learned,
                               .activation = Activation::gelu_tanh,
                               .attention_bias = true,
                               .ffn_bias = true,
                               .dropout = 0.1};
  const TransformerConfig llama{.kv_heads = 2, .activation = Activation::swiglu, .norm = NormKind::rms};
  for (const TransformerConfig& config : {TransformerConfig{}, gpt2, llama}) {
    SmallModel small(config);
    std::vector<Tensor> vector;
    for (const Tensor& parameter : small.model.parameters())
      vector.push_back(randn(parameter.shape(), DType::f64));
    const Tensor expected = in_one_row(small.gradient_change_along(vector));
    const Tape tape;
    const Tensor product = in_one_row(hessian_vector_product(small.loss(), small.model.parameters(), vector));
    CHECK(relative_error(product, expected) < 1e-6);
  }
}

TEST_CASE("a gradient penalty in a Transformer's loss adds twice the Hessian times the gradient") {
  SmallModel small;
  const std::vector<Tensor> plain = small.gradients();
  const Tensor expected = in_one_row(plain) + 2 * in_one_row(small.gradient_change_along(plain));

  Tape tape;
  const Tensor loss = small.loss();
  const Tensor slope = in_one_row(grad(loss, small.model.parameters(), {.record = true}));
  tape.backward(loss + sum(slope * slope));
  std::vector<Tensor> penalized;
  for (const Tensor& parameter : small.model.parameters()) penalized.push_back(parameter.grad());
  CHECK(relative_error(in_one_row(penalized), expected) < 1e-6);
}

TEST_CASE("gradient observers see grad's passes, and grad gives an activation's gradient") {
  SmallModel small;
  std::vector<Tensor> seen;
  Tensor activation;
  const auto observer = [&](const Tensor& gradient) { seen.push_back(gradient); };
  const Hook early = small.model.hook_point("blocks.0.hook_resid_mid").observe_gradient(observer);
  const Hook late = small.model.hook_point("blocks.1.hook_resid_mid").observe_gradient(observer);
  const Hook keep =
      small.model.hook_point("blocks.1.hook_resid_mid").edit([&](const Tensor& x) { return activation = x; });
  small.gradients();
  const std::vector<Tensor> by_backward = seen;
  REQUIRE(by_backward.size() == 2);

  for (const bool record : {false, true}) {
    seen.clear();
    const Tape tape;
    const Tensor loss = small.loss();
    CHECK(relative_error(grad(loss, {activation}, {.record = record})[0], by_backward[0]) < 1e-12);
    CHECK(relative_error(in_one_row(seen), in_one_row(by_backward)) < 1e-12);
    for (const Tensor& parameter : small.model.parameters()) CHECK_FALSE(parameter.grad().defined());
    CHECK(tape.leaves().size() == small.model.parameters().size());
  }

  const std::vector<Tensor> direction = small.gradients();
  const Tensor expected = in_one_row(small.gradient_change_along(direction));
  const Tape tape;
  const Tensor product =
      in_one_row(hessian_vector_product(small.loss(), small.model.parameters(), direction));
  CHECK(relative_error(product, expected) < 1e-6);
}

TEST_CASE("noise in a forward pass is that of the whole batch, however it is cut") {
  const Tensor table = randn({11, 11}, DType::f64).set_requires_grad();
  const Tensor tokens = randint({5, 7}, 11);
  const auto noisy = [&](const Tensor& rows) {
    const Tensor logits = embedding(table + randn(table.shape(), DType::f64), rows);
    return logits * rand(logits.shape(), DType::f64) + randn(logits.shape(), DType::f64);
  };
  const auto gradient = [&](std::initializer_list<std::pair<Index, Index>> shares, Index rows_at_once) {
    Tensor(table).clear_grad();
    for (const auto& [begin, end] : shares) {
      const Tensor share = slice(tokens, 0, begin, end);
      accumulate_gradients(noisy, share, share,
                           {.rows_at_once = rows_at_once, .first_row = begin, .total_targets = 35});
    }
    return table.grad();
  };
  const Tensor whole = gradient({{0, 5}}, 0);
  CHECK(relative_error(gradient({{0, 5}}, 1), whole) < 1e-12);
  CHECK(relative_error(gradient({{0, 2}, {2, 5}}, 2), whole) < 1e-12);  // as two processes would
}

TEST_CASE("optimizers and loading write to weights under a live tape without a warning") {
  int warnings = 0;
  const auto write = [&] {
    const HostScope host({.message = [&](const Message&) { ++warnings; }});
    SmallModel small;
    SmallModel other;
    const std::vector<Tensor> parameters = small.model.parameters();
    for (Tensor parameter : parameters) parameter.set_grad(ones(parameter.shape(), DType::f64));
    const Tape tape;
    AdamW(parameters).step({.max_norm = 1});
    SGD(parameters, SGDOptions{.momentum = 0.9}).step();
    Muon({parameters[0]}, MuonOptions{}, std::vector<ParameterGroup>{{{parameters[1]}}}, AdamOptions{})
        .step();
    other.model.load_parameters(small.model.named_parameters());
  };
  std::thread([&] { CHECK_NOTHROW(write()); }).join();  // a thread warns only once
  CHECK(warnings == 0);
}

}  // namespace
}  // namespace headlight::testing
