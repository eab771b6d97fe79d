#include <headlight/autograd/detail/pull_back.h>
#include <headlight/autograd/detail/state.h>
#include <headlight/autograd/ops.h>

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace headlight::detail {
namespace {

// Puts gradients that were computed off the tape onto it, behind a node that throws if it is ever reached.
void refuse_second_derivative(const TapeNode& node, std::vector<Tensor> sources,
                              std::span<Tensor> gradients) {
  for (const TapeInput& input : node.inputs) sources.push_back(input.value);
  for (Tensor& gradient : gradients) {
    if (!gradient.defined()) continue;
    Op op(node.name, sources);
    gradient = op.record(gradient, [name = node.name](Gradients&) {
      throw Error(fmt::format(
          "{} has no second derivative, since its backward function was given to record(); write that "
          "function "
          "with ops on the op's inputs and give it to record_differentiable(), or compose the op from others",
          name));
    });
  }
}

class PullBack {
 public:
  PullBack(TapeState& tape, const std::vector<Tensor>& inputs, const PullBackOptions& options)
      : tape_(tape), options_(options) {
    for (const Tensor& input : inputs) {
      if (input.defined()) asked_.insert(&state(input));
    }
    wanted_ = asked_;
    for (std::size_t index = options.first_node; index < tape.nodes.size(); ++index) {
      const TapeNode& node = tape.nodes[index];
      if (std::none_of(node.inputs.begin(), node.inputs.end(), [&](const TapeInput& x) { return wants(x); }))
        continue;
      needed_nodes_.push_back(index);
      for (std::size_t i = 0; i < node.outputs; ++i) wanted_.insert(&state(output_of(node, i)));
    }
  }

  void run(const Tensor& output, const Tensor& upstream) {
    gradients_[&state(output)] = upstream;
    for (auto index = needed_nodes_.rbegin(); index != needed_nodes_.rend(); ++index)
      step(tape_.nodes[*index]);
  }

  Tensor gradient_of(const Tensor& x) const {
    const auto found = x.defined() ? gradients_.find(&state(x)) : gradients_.end();
    return found != gradients_.end() ? found->second : Tensor();
  }

 private:
  bool wants(const TapeInput& input) const {
    return input.wants_gradient && (state(input.value).anchor || wanted_.contains(&state(input.value)));
  }

  Tensor output_of(const TapeNode& node, std::size_t index) const {
    return tape_.slots[node.first_slot + index].value;
  }

  // Empty if no gradient has reached the node.
  std::vector<Tensor> take_upstream(const TapeNode& node) {
    std::vector<Tensor> upstream(node.outputs);
    for (std::size_t i = 0; i < node.outputs; ++i) upstream[i] = gradient_of(output_of(node, i));
    if (std::none_of(upstream.begin(), upstream.end(), [](const Tensor& x) { return x.defined(); }))
      return {};

    for (std::size_t i = 0; i < node.outputs; ++i) {
      const Tensor value = output_of(node, i);
      if (!upstream[i].defined()) upstream[i] = zeros(value.shape(), value.dtype());
      if (!asked_.contains(&state(value))) gradients_.erase(&state(value));
    }
    return upstream;
  }

  // The node is a copy: its flags are this pass's, and recording may move the tape's nodes.
  void step(TapeNode node) {
    NodeGradients apart{.outputs = take_upstream(node),
                        .inputs = std::vector<Tensor>(node.inputs.size()),
                        .recorded = options_.recorded && node.differentiable,
                        .first_new_node = tape_.nodes.size()};
    if (apart.outputs.empty()) return;
    for (TapeInput& input : node.inputs) input.wants_gradient = wants(input);

    if (options_.recorded && !node.differentiable) {
      std::vector<Tensor> upstream = apart.outputs;
      {
        const NoTape unrecorded;
        tape_.run("grad", node, &apart);
      }
      refuse_second_derivative(node, std::move(upstream), apart.inputs);
    } else {
      tape_.run("grad", node, &apart);
    }

    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (!node.inputs[i].wants_gradient || !apart.inputs[i].defined()) continue;
      Tensor& total = gradients_[&state(node.inputs[i].value)];
      total = total.defined() ? total + apart.inputs[i] : apart.inputs[i];
    }
  }

  TapeState& tape_;
  PullBackOptions options_;
  std::unordered_set<const TensorState*> asked_;
  std::unordered_set<const TensorState*> wanted_;  // those asked for, and all that depend on them
  std::vector<std::size_t> needed_nodes_;
  std::unordered_map<const TensorState*, Tensor> gradients_;
};

}  // namespace

std::vector<Tensor> pull_back(TapeState& tape, const Tensor& output, const Tensor& upstream,
                              const std::vector<Tensor>& inputs, const PullBackOptions& options) {
  std::optional<NoTape> unrecorded;
  if (!options.recorded) unrecorded.emplace();
  PullBack pass(tape, inputs, options);
  pass.run(output, upstream);

  std::vector<Tensor> gradients(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) gradients[i] = pass.gradient_of(inputs[i]);
  return gradients;
}

}  // namespace headlight::detail
