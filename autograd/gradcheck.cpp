#include <headlight/autograd/detail/state.h>
#include <headlight/autograd/grad.h>
#include <headlight/autograd/gradcheck.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/random.h>
#include <headlight/autograd/tape.h>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>
#include <utility>

namespace headlight {
namespace {

using Function = std::function<Tensor(const std::vector<Tensor>&)>;

// Makes the inputs leaves without gradients, and puts back what they were.
class BorrowedLeaves {
 public:
  explicit BorrowedLeaves(const std::vector<Tensor>& inputs) {
    for (const Tensor& input : inputs) {
      if (!detail::is_float(input)) continue;
      detail::TensorState& leaf = detail::state(input);
      saved_.push_back({&leaf, std::exchange(leaf.requires_grad, true), std::exchange(leaf.grad, {})});
    }
  }
  ~BorrowedLeaves() {
    for (auto each = saved_.rbegin(); each != saved_.rend(); ++each) {
      each->leaf->requires_grad = each->required;
      each->leaf->grad = each->grad;
    }
  }

 private:
  struct Saved {
    detail::TensorState* leaf;
    bool required;
    Tensor grad;
  };
  std::vector<Saved> saved_;
};

Shape unravel(Index flat, const Shape& shape) {
  Shape index = shape;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    index[axis] = flat % shape[axis];
    flat /= shape[axis];
  }
  return index;
}

double central_difference(const std::function<Tensor()>& evaluate, const Tensor& upstream, Tensor element,
                          double step) {
  const double original = element.item();
  const auto evaluate_at = [&](double value) {
    element.fill(value);
    Tensor result = clone(evaluate());  // the output may be a view of the input
    element.fill(original);
    return result;
  };
  const Tensor above = evaluate_at(original + step);
  const Tensor below = evaluate_at(original - step);
  // A masked score is -inf on both sides, and their difference would be NaN.
  return sum(where(not_equal(above, below), above - below, 0.0) * upstream).item() / (2 * step);
}

}  // namespace

GradcheckResult gradcheck(const Function& function, const std::vector<Tensor>& inputs,
                          const GradcheckOptions& options) {
  const auto has_dtype = [&](DType dtype) {
    return std::any_of(inputs.begin(), inputs.end(),
                       [&](const Tensor& x) { return x.defined() && x.dtype() == dtype; });
  };
  if (has_dtype(DType::f32) || !has_dtype(DType::f64)) {
    throw InputError(
        "gradcheck: expected f64 inputs, since f32 is too coarse for finite differences; cast() them");
  }
  const auto evaluate = [&] {
    const RandomScope same_every_time(options.seed);
    return function(inputs);
  };
  const RandomScope own_draws(Random(options.seed).fork(1));
  const NoTape unrecorded;
  const BorrowedLeaves leaves(inputs);

  Tensor upstream;
  {
    Tape tape;
    const Tensor output = evaluate();
    upstream = randn(output.shape(), output.dtype());
    if (detail::state(output).tape != 0 || output.requires_grad()) tape.backward(output, upstream);
  }

  GradcheckResult result;
  Random sampler = Random(options.seed).fork(2);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Tensor& input = inputs[i];
    if (!detail::is_float(input)) continue;
    for (Index n = 0; n < std::min(input.count(), options.max_elements); ++n) {
      const Shape index =
          unravel(input.count() > options.max_elements ? sampler.below(input.count()) : n, input.shape());
      Tensor element = input;
      for (const Index position : index) element = select(element, 0, position);

      const double numeric = central_difference(evaluate, upstream, element, options.step);
      const double taped = input.grad().defined() ? input.grad().at(index) : 0;
      const double error = std::abs(taped - numeric) / std::max({1.0, std::abs(taped), std::abs(numeric)});
      if (error <= result.worst_error) continue;
      result.worst_error = std::isnan(error) ? INFINITY : error;
      result.worst_input = i;
      result.message = fmt::format("input {} at {}: the tape gives {:.9g}, finite differences give {:.9g}", i,
                                   to_string(index), taped, numeric);
    }
  }
  result.passed = result.worst_error <= options.tolerance;
  return result;
}

GradcheckResult gradgradcheck(const Function& function, const std::vector<Tensor>& inputs,
                              const GradcheckOptions& options) {
  const NoTape unrecorded;
  const RandomScope own_draws(Random(options.seed).fork(3));
  const Tensor output = function(inputs);
  std::vector<Tensor> with_upstream = inputs;
  with_upstream.push_back(randn(output.shape(), output.dtype()));

  const auto gradient = [&](const std::vector<Tensor>& all) {
    const bool record = Tape::recording();  // gradcheck takes its differences without a tape
    std::optional<Tape> own_tape;
    if (!record) own_tape.emplace();
    std::vector<Tensor> floats;
    std::copy_if(inputs.begin(), inputs.end(), std::back_inserter(floats), detail::is_float);
    std::vector<Tensor> parts =
        grad(function(inputs), floats, {.upstream = all.back(), .record = record, .allow_unused = true});
    for (Tensor& part : parts) part = reshape(part, {part.count()});
    return concat(parts, 0);
  };
  return gradcheck(gradient, with_upstream, options);
}

}  // namespace headlight
