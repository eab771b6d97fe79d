#include <headlight/autograd/ops.h>
#include <headlight/nn/transformer.h>
#include <headlight/optim/accumulate.h>
#include <headlight/optim/muon.h>
#include <headlight/optim/schedule.h>
#include <headlight/optim/sgd.h>

#include "support/checks.h"
#include "support/runtime.h"

namespace headlight::testing {
namespace {

using Tensors = std::vector<Tensor>;
using Maker = std::unique_ptr<Optimizer> (*)(const Tensors&);

// Each takes a matrix and a vector.
const std::array<Maker, 3> makers{
    [](const Tensors& p) -> std::unique_ptr<Optimizer> { return std::make_unique<AdamW>(p); },
    [](const Tensors& p) -> std::unique_ptr<Optimizer> {
      return std::make_unique<SGD>(p, SGDOptions{.momentum = 0.9});
    },
    [](const Tensors& p) -> std::unique_ptr<Optimizer> {
      return std::make_unique<Muon>(Tensors{p[0]}, MuonOptions{}, std::vector<ParameterGroup>{{{p[1]}}},
                                    AdamOptions{});
    }};

Tensors new_parameters() {
  const RandomScope stream(1);
  return {randn({301, 131}).set_requires_grad(), randn({37}).set_requires_grad()};
}

void set_gradients(Tensors& parameters, std::uint64_t seed) {
  const RandomScope stream(seed);
  for (Tensor& parameter : parameters) parameter.set_grad(randn(parameter.shape()));
}

void run(Optimizer& optimizer, Tensors& parameters, int first_step, int end_step) {
  for (int step = first_step; step < end_step; ++step) {
    set_gradients(parameters, step);
    optimizer.step({.max_norm = 1});
  }
}

Tensor joined(Tensors parts) {
  for (Tensor& part : parts) part = reshape(part, {-1});
  return concat(parts, 0);
}

Tensor with_gradient(const Shape& shape, double gradient) {
  Tensor parameter = ones(shape).set_requires_grad();
  parameter.set_grad(full(shape, gradient));
  return parameter;
}

TEST_CASE("optimizers give the same bits at any thread count, and after their state is reloaded") {
  const RestoreRuntime restore;
  for (const Maker make : makers) {
    set_threads(1);
    Tensors unbroken = new_parameters();
    run(*make(unbroken), unbroken, 0, 4);

    Tensors resumed = new_parameters();
    set_threads(2);
    const auto first = make(resumed);
    run(*first, resumed, 0, 2);
    set_threads(3);
    const auto second = make(resumed);
    std::vector<NamedTensor> state = first->state();
    second->load_state(state);
    state.front().tensor.fill(0);
    state.back().tensor = ones({2});
    CHECK(refuses([&] { second->load_state(state); }, {state.back().name}));
    run(*second, resumed, 2, 4);
    CHECK(same_bits(joined(resumed), joined(unbroken)));
  }
}

TEST_CASE("a gradient that is not finite stops the step before anything changes") {
  for (const Maker make : makers) {
    Tensors expected = new_parameters();
    run(*make(expected), expected, 0, 1);
    Tensors parameters = new_parameters();
    const auto optimizer = make(parameters);
    for (const double bad : {double{NAN}, HUGE_VAL}) {
      set_gradients(parameters, 0);
      parameters[1].set_grad(where(arange(37) < 36, ones({37}), bad));
      CHECK(refuses<NonFiniteError>([&] { optimizer->step(); }));
      CHECK(refuses<NonFiniteError>([&] { optimizer->step({.max_norm = 1}); }));
      CHECK(refuses<NonFiniteError>([&] { clip_grad_norm(parameters, 1); }));
    }
    run(*optimizer, parameters, 0, 1);
    CHECK(same_bits(joined(parameters), joined(expected)));
  }
}

TEST_CASE("clipping scales a large gradient, leaves a small one, and counts a tied parameter once") {
  const Tensors parameters{with_gradient({1}, 3), with_gradient({4}, 2)};
  CHECK(clip_grad_norm({parameters[0], parameters[1], parameters[0]}, 10) == doctest::Approx(5));
  CHECK(parameters[0].grad().item() == 3);
  CHECK(clip_grad_norm(parameters, 2.5) == doctest::Approx(5));
  CHECK(parameters[0].grad().item() == doctest::Approx(1.5));
  CHECK(SGD(parameters, {.lr = 1}).step({.max_norm = 0.5}) == doctest::Approx(2.5));
  CHECK(parameters[0].item() == doctest::Approx(0.7));
}

TEST_CASE("groups have their own settings, and a tied parameter is updated once") {
  const Tensor tied = with_gradient({}, 1);
  const Tensor fast = with_gradient({}, 1);
  SGD optimizer({ParameterGroup{{tied, tied}}, ParameterGroup{{fast}, 0.4, 0.0}},
                {.lr = 0.1, .weight_decay = 1});
  optimizer.step({.lr_factor = 0.5});
  CHECK(tied.item() == doctest::Approx(0.9));
  CHECK(fast.item() == doctest::Approx(0.8));
  optimizer.zero_grad();
  CHECK_FALSE(tied.grad().defined());
  CHECK(refuses([&] { SGD({ParameterGroup{{tied}}, ParameterGroup{{tied}}}); }));
  CHECK(refuses([&] { Adam(Tensors{tied}, {.lr = -1}); }));
  CHECK(refuses([&] { Adam(Tensors{tied}, {.beta2 = 1}); }, {"beta"}));
}

TEST_CASE("a parameter without a gradient neither decays nor counts the step") {
  Tensor late = ones({}).set_requires_grad();
  AdamW optimizer(Tensors{with_gradient({}, 1), late}, {.lr = 0.1, .weight_decay = 0.5});
  optimizer.step();
  CHECK(late.item() == 1);
  late.set_grad(full({}, 7));
  optimizer.step();
  CHECK(late.item() == doctest::Approx(0.95 - 0.1));  // a first step moves by the whole rate
}

TEST_CASE("Muon keeps a gradient's singular vectors and evens out its singular values") {
  const Tensor singular_values = tensor({3, 1}, {10, 1, 0.3});
  const Tensor rows = tensor({3, 4}, {1, 1, 1, 1, 1, -1, 1, -1, 1, 1, -1, -1}) / 2;  // orthonormal
  for (const bool tall : {false, true}) {
    const auto orient = [&](const Tensor& x) { return tall ? clone(transpose(x)) : x; };
    Tensor matrix = orient(zeros({3, 4})).set_requires_grad();
    matrix.set_grad(orient(rows * singular_values));
    Muon({matrix}, {.lr = 1}, {}, {}).step();
    const Tensor moved = -matmul(orient(matrix), transpose(rows));
    CHECK(max(abs(moved * (1 - eye(3)))).item() < 1e-3);
    CHECK(min(sum(moved, 0)).item() > 0.6);
    CHECK(max(sum(moved, 0)).item() < 1.4);
  }
}

TEST_CASE("Muon's update is that of plain Newton-Schulz, for any shape, rank and number of iterations") {
  const auto plain_iterations = [](Tensor x, int count) {
    x = x / sqrt(sum(x * x));
    for (int i = 0; i < count; ++i) {
      const Tensor gram = matmul(x, transpose(x));
      x = 3.4445 * x + matmul(-4.7750 * gram + 2.0315 * matmul(gram, gram), x);
    }
    return x;
  };
  const RandomScope seed(3);
  for (const Shape shape : {Shape{24, 24}, Shape{24, 96}, Shape{72, 24}}) {
    const Tensor fading = exp(arange(24, DType::f32) * -0.4);  // over four orders of magnitude
    for (const Tensor& sizes : {fading, where(arange(24) < 3, fading, 0.0)}) {
      const Tensor gradient = matmul(randn({shape[0], 24}) * sizes, randn({24, shape[1]}));
      for (const int count : {1, 5, 7}) {
        CAPTURE(to_string(shape));
        CAPTURE(count);
        Tensor matrix = zeros(shape).set_requires_grad();
        matrix.set_grad(gradient);
        Muon({matrix}, {.lr = 1, .iterations = count}, {}, {}).step();
        const double gain = std::sqrt(std::max(static_cast<double>(shape[0]) / shape[1], 1.0));
        CHECK(relative_error(matrix, -gain * plain_iterations(cast(gradient, DType::f64), count)) < 1e-2);
      }
    }
  }
}

TEST_CASE("accumulation weighs every counted target alike, however the batch is cut") {
  Transformer model({.vocab = 11, .layers = 1, .d_model = 16, .d_ff = 20, .dropout = 0.2});
  const Tensor tokens = randint({5, 7}, 11);
  const Tensor targets = where(arange(7) < unsqueeze(arange(5), 1), tokens, ignored_target);  // 0 ... 4 a row
  const auto accumulate = [&](Index begin, Index end, const AccumulateOptions& options) {
    return accumulate_gradients([&](const Tensor& x) { return model(x); }, slice(tokens, 0, begin, end),
                                slice(targets, 0, begin, end), options);
  };
  const auto take_gradients = [&] {
    Tensors gradients;
    for (const Tensor& parameter : model.parameters()) gradients.push_back(parameter.grad());
    model.zero_grad();
    return joined(gradients);
  };
  const double loss = accumulate(0, 5, {});
  const Tensor whole = take_gradients();
  for (const Index rows : {1, 2, 9}) {
    CHECK(accumulate(0, 5, {.rows_at_once = rows}) == doctest::Approx(loss));
    CHECK(relative_error(take_gradients(), whole) < 1e-5);
  }
  const double first_share = accumulate(0, 2, {.total_targets = 10});
  CHECK(first_share + accumulate(2, 5, {.first_row = 2, .total_targets = 10}) == doctest::Approx(loss));
  CHECK(relative_error(take_gradients(), whole) < 1e-5);
  CHECK(accumulate(0, 1, {}) == 0);
}

TEST_CASE("schedules warm up, hold and decay") {
  Schedule schedule{
      .warmup_steps = 4, .decay = Decay::linear, .decay_start = 10, .decay_end = 18, .final_factor = 0.2};
  for (const auto& [step, factor] :
       std::vector<std::pair<Index, double>>{{0, 0.25}, {3, 1}, {10, 1}, {12, 0.8}, {18, 0.2}, {99, 0.2}}) {
    CHECK(schedule.factor(step) - factor == doctest::Approx(0));
  }
  schedule.decay = Decay::cosine;
  CHECK(schedule.factor(12) == doctest::Approx(0.882843));
  CHECK(schedule.factor(14) == doctest::Approx(0.6));
  CHECK(Schedule{}.factor(1000) == 1);
  CHECK(refuses([] { Schedule{.decay = Decay::cosine}.factor(0); }, {"decay_end"}));
}

}  // namespace
}  // namespace headlight::testing
