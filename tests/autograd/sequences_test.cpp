// The kernels behind conv1d and the scans, at the sizes and settings where they take another path.
#include <headlight/autograd/gradcheck.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/sequences.h>

#include "every_way.h"

namespace headlight::testing {
namespace {

// The definition, one window at a time, for x [batch, in, position].
Tensor conv1d_by_windows(const Tensors& x, const Conv1dOptions& options) {
  const Shape shape = x[1].shape();
  const Index span = (shape[2] - 1) * options.dilation + 1;
  const Tensor padded = pad(x[0], {options.causal ? span - 1 : options.padding, options.padding});
  const Tensor filters = reshape(x[1], {options.groups, shape[0] / options.groups, shape[1] * shape[2]});
  Tensors outputs;
  for (Index start = 0; start + span <= padded.size(2); start += options.stride) {
    Tensors taps;
    for (Index at = start; at < start + span; at += options.dilation) taps.push_back(select(padded, 2, at));
    const Tensor window = reshape(stack(taps, 2), {x[0].size(0), options.groups, 1, filters.size(2)});
    outputs.push_back(reshape(sum(window * filters, 3), {x[0].size(0), shape[0]}) + x[2]);
  }
  return stack(outputs, 2);
}

void check_conv1d(const Shape& input, const Shape& weight, Conv1dOptions options) {
  options.groups = input[1] / weight[1];
  INFO(input << " and " << weight << " at stride " << options.stride << ", padding " << options.padding
             << " and dilation " << options.dilation);
  const Sample sample = {input, weight, {weight[0]}};
  const Function definition = [&](const Tensors& x) { return conv1d_by_windows(x, options); };
  check_every_way([&](const Tensors& x) { return conv1d(x[0], x[1], x[2], options); }, sample,
                  evaluate(definition, draw(sample, DType::f64)));
}

// Strides and dilations with and without a common factor, and padding that some taps or windows never leave.
const std::vector<Conv1dOptions> window_placements = {{},
                                                      {.causal = true},
                                                      {.stride = 2, .padding = 5},
                                                      {.stride = 2, .dilation = 3, .causal = true},
                                                      {.stride = 4, .padding = 9, .dilation = 6},
                                                      {.dilation = 40, .causal = true}};

TEST_CASE("a depthwise conv1d is right wherever its windows lie") {
  for (const Conv1dOptions& options : window_placements) check_conv1d({2, 19, 67}, {19, 1, 4}, options);
  check_conv1d({5, 131, 67}, {131, 1, 3}, {.causal = true});
  check_conv1d({0, 3, 7}, {3, 1, 2}, {});
}

TEST_CASE("a conv1d of wide groups is right wherever its windows lie") {
  for (const Conv1dOptions& options : window_placements) check_conv1d({2, 34, 67}, {6, 17, 4}, options);
  check_conv1d({5, 33, 67}, {37, 33, 3}, {.padding = 1});
  check_conv1d({1, 33, 67}, {37, 33, 3}, {.stride = 2});
  check_conv1d({3, 16, 19}, {1, 16, 1}, {});
  check_conv1d({3, 32, 19}, {2, 16, 2}, {});
  check_conv1d({0, 16, 19}, {3, 16, 2}, {});
}

TEST_CASE("a conv1d of wide groups has a second derivative") {
  const Function op = [](const Tensors& x) { return conv1d(x[0], x[1], x[2], {.padding = 1, .groups = 2}); };
  const Tensors inputs = draw({{2, 32, 17}, {4, 16, 3}, {4}}, DType::f64);
  const GradcheckResult result = gradgradcheck(op, inputs, {.max_elements = 16});
  CHECK_MESSAGE(result.passed, result.message);
}

TEST_CASE("linear_scan is right for lines that lie side by side or apart, however many") {
  for (const Sample& sample : std::vector<Sample>{{{3, 1031}, {3, 1031}},
                                                  {{7, 1}, {7, 37}},
                                                  {{7, 37}, {7, 1}},
                                                  {{7, 3}, {7, 3}},
                                                  {{67, 259}, {67, 259}}}) {
    for (const int axis : {0, 1}) {
      INFO(sample[0].shape << " and " << sample[1].shape << " along axis " << axis);
      const Function step_by_step = [axis](const Tensors& x) {
        const Shape shape = (x[0] + x[1]).shape();
        const Tensor factors = broadcast_to(x[0] / 3, shape);
        const Tensor terms = broadcast_to(x[1], shape);
        Tensors states = {select(terms, axis, 0)};
        for (Index t = 1; t < shape[axis]; ++t)
          states.push_back(select(factors, axis, t) * states.back() + select(terms, axis, t));
        return stack(states, axis);
      };
      check_every_way([axis](const Tensors& x) { return linear_scan(x[0] / 3, x[1], axis); }, sample,
                      evaluate(step_by_step, draw(sample, DType::f64)));
    }
  }
}

}  // namespace
}  // namespace headlight::testing
