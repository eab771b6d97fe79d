#include "evaluate.h"

#include <doctest/doctest.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/random.h>
#include <headlight/autograd/tape.h>

#include "support/checks.h"

namespace headlight::testing {
namespace {

Tensor draw_input(const Input& input, int place) {
  constexpr Index places = 8;
  constexpr Index slots = 6 << 16;  // from -3 to 3
  Random random(place);
  const Index count = input.shape.count();
  std::vector<double> values(count);
  for (Index i = 0; i < count; ++i) {
    if (input.kind == Input::Kind::integer) {
      values[i] = static_cast<double>(input.least + random.below(input.most - input.least + 1));
      continue;
    }
    const Index slot = i * (slots / count) + random.below(slots / count);
    values[i] = std::ldexp(slot * places + place + 1, -19) + (input.kind == Input::Kind::positive ? 0.5 : -3);
    std::swap(values[i], values[random.below(i + 1)]);
  }
  return tensor(input.shape, values);
}

double scaled_difference(const Tensor& actual, const Tensor& expected) {
  if (actual.shape() != expected.shape()) return HUGE_VAL;
  const auto got = actual.to_vector<double>();
  const auto want = expected.to_vector<double>();
  double difference = 0;
  double magnitude = 1;
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (!std::isfinite(got[i])) return HUGE_VAL;
    difference = std::fmax(difference, std::fabs(got[i] - want[i]));
    magnitude = std::fmax(magnitude, std::fabs(want[i]));
  }
  return difference / magnitude;
}

}  // namespace

Tensors draw(const Sample& sample, DType dtype) {
  Tensors inputs;
  for (const Input& input : sample) {
    const Tensor values = draw_input(input, static_cast<int>(inputs.size()));
    inputs.push_back(cast(values, input.kind == Input::Kind::integer ? DType::i32 : dtype));
  }
  return inputs;
}

Tensor upstream_for(const Tensor& output) {
  const RandomScope stream(99);
  return cast(rand(output.shape()) * 2 - 1, output.dtype());
}

Tensors evaluate(const Function& function, const Tensors& inputs,
                 const std::function<Tensor(const Tensor&)>& arrange) {
  Tensors leaves;
  for (const Tensor& input : inputs) {
    leaves.push_back(arrange ? arrange(input) : clone(input));
    if (input.dtype() != DType::i32) leaves.back().set_requires_grad();
  }
  Tape tape;
  Tensors results{function(leaves)};
  if (results[0].dtype() != DType::i32) {
    const Tensor upstream = upstream_for(results[0]);
    tape.backward(results[0], arrange ? arrange(upstream) : upstream);
  }
  for (const Tensor& leaf : leaves) results.push_back(leaf.grad());
  return results;
}

void check_agree(const Tensors& actual, const Tensors& expected, double tolerance) {
  REQUIRE(actual.size() == expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) {
    INFO((i == 0 ? std::string("the output") : "the gradient of input " + std::to_string(i - 1)));
    CHECK(actual[i].defined() == expected[i].defined());
    if (!actual[i].defined() || !expected[i].defined()) continue;
    if (tolerance == 0) {
      CHECK(same_bits(actual[i], expected[i]));
    } else {
      CHECK(scaled_difference(actual[i], expected[i]) <= tolerance);
    }
  }
}

}  // namespace headlight::testing
