// The two sides of an op: Op in the forward pass, and Gradients in the backward pass.
#include <headlight/autograd/detail/layout.h>
#include <headlight/autograd/detail/pull_back.h>
#include <headlight/autograd/detail/recording.h>
#include <headlight/autograd/detail/state.h>
#include <headlight/autograd/kernels/elementwise.h>
#include <headlight/autograd/ops.h>

#include <fmt/format.h>

#include <algorithm>
#include <exception>

namespace headlight {

using detail::current_tape;
using detail::state;

namespace {

std::string describe(const Tensor& x) { return to_string(x.dtype()) + " " + to_string(x.shape()); }

void check_position(const detail::TapeNode& node, const char* kind, int position, std::size_t count) {
  if (position < 0 || static_cast<std::size_t>(position) >= count) {
    throw InputError(fmt::format("backward: {} has no {} {}; it has {}", node.name, kind, position, count));
  }
}

void expect_unrecorded(const Gradients& gradients, const detail::TapeNode& node) {
  if (gradients.recorded()) {
    throw Error(fmt::format("grad: {} runs a kernel in a gradient that is being recorded", node.name));
  }
}

}  // namespace

Op::Op(const char* name, std::initializer_list<Tensor> inputs)
    : Op(name, std::span(inputs.begin(), inputs.size())) {}

Op::Op(const char* name, std::span<const Tensor> inputs)
    : name_(name), inputs_(inputs.begin(), inputs.end()), tape_(current_tape()) {
  for (const Tensor& input : inputs) {
    if (tape_ == nullptr || !input.defined()) continue;
    if (!tape_->finished && tape_->tracks(input)) recording_ = true;
    if (const std::uint64_t source = state(input).unrecorded_gradient; source >= tape_->outermost_id)
      unrecorded_gradient_ = std::max(unrecorded_gradient_, source);
  }
  if (recording_) exceptions_ = std::uncaught_exceptions();
  current_tape() = nullptr;
  started_ = detail::ProfileState::begin();
}

Op::~Op() {
  detail::ProfileState::end(name_, started_, false, forward_flops_);
  if (recording_ && !recorded_ && std::uncaught_exceptions() == exceptions_) tape_->unrecorded_op = name_;
  current_tape() = tape_;
}

void Op::finish(std::span<Tensor> outputs) {
  for (Tensor& output : outputs) {
    if (unrecorded_gradient_ == 0 || !detail::is_float(output)) continue;
    if (!recording_) output = detail::alias(output);  // it may be an input
    state(output).unrecorded_gradient = unrecorded_gradient_;
  }
  recorded_ = true;
  current_tape() = tape_;
}

void Op::expect(bool condition, const char* expectation) const {
  if (!condition) fail(std::string("expected ") + expectation);
}

void Op::fail(const std::string& problem) const {
  std::string got;
  for (const Tensor& input : inputs_) {
    if (input.defined()) got += (got.empty() ? "; got " : " and ") + describe(input);
  }
  throw InputError(fmt::format("{}: {}{}", name_, problem, got));
}

void Op::count_flops(double forward, double backward) {
  forward_flops_ = forward;
  backward_flops_ = backward;
}

void Op::append(std::span<Tensor> outputs, detail::BackwardFunction backward) {
  for (const Tensor& output : outputs) expect(detail::is_float(output), "to record f32 or f64 outputs");
  detail::TapeNode node{.name = name_,
                        .first_slot = tape_->slots.size(),
                        .outputs = static_cast<std::uint32_t>(outputs.size()),
                        .differentiable = differentiable_,
                        .backward = std::move(backward),
                        .backward_flops = backward_flops_};
  node.inputs.reserve(inputs_.size());
  for (const Tensor& input : inputs_) node.inputs.push_back({input, tape_->tracks(input)});
  for (Tensor& output : outputs) {
    output = detail::alias(output);  // its own identity, even if the op returned an input
    state(output).tape = tape_->id;
    state(output).slot = tape_->slots.size();
    tape_->slots.push_back({output, {}});
  }
  node.versions = tape_->versions(node);
  tape_->watch_shared_memory(node);
  tape_->nodes.push_back(std::move(node));
}

const Tensor& Gradients::output(int index) const {
  check_position(node_, "output", index, node_.outputs);
  return apart_ != nullptr ? apart_->outputs[index] : tape_.slots[node_.first_slot + index].gradient;
}

const Tensor& Gradients::input(int index) const {
  check_position(node_, "input", index, node_.inputs.size());
  return node_.inputs[index].value;
}

Tensor Gradients::result(int index) const {
  check_position(node_, "output", index, node_.outputs);
  return tape_.slots[node_.first_slot + index].value;
}

bool Gradients::recorded() const { return apart_ != nullptr && apart_->recorded; }

Tensor& Gradients::total(int input) {
  node_.inputs[input].got_gradient = true;
  return apart_ != nullptr ? apart_->inputs[input] : tape_.gradient_of(node_.inputs[input].value);
}

bool Gradients::wants(int input) const {
  check_position(node_, "input", input, node_.inputs.size());
  return node_.inputs[input].wants_gradient;
}

void Gradients::add(int input, const Tensor& gradient) {
  if (!wants(input)) return;
  const Tensor& x = node_.inputs[input].value;
  if (gradient.dtype() != x.dtype() || !detail::broadcasts_to(x.shape(), gradient.shape())) {
    throw InputError(fmt::format("backward: {} gave a gradient of {} to input {}, which is {}", node_.name,
                                 describe(gradient), input, describe(x)));
  }
  if (gradient.shape() != x.shape()) return add(input, detail::sum_to(gradient, x.shape()));

  Tensor& so_far = total(input);
  if (!so_far.defined()) {
    // A leaf owns its gradient, since clipping and accumulation write to it.
    const bool goes_to_leaf = apart_ == nullptr && x.requires_grad();
    so_far = goes_to_leaf && !detail::is_exclusive(gradient) ? clone(gradient) : gradient;
  } else if (detail::is_exclusive(so_far) && !recorded()) {
    kernels::binary(kernels::Binary::add, so_far, gradient, so_far);
  } else {
    so_far = so_far + gradient;
  }
}

void Gradients::add_through(const Tensor& twin) {
  if (!recorded() || node_.outputs != 1) {
    throw InputError(
        fmt::format("backward: {} called add_through(), which is for an op with one output, while recorded()",
                    node_.name));
  }
  if (twin.shape() != output().shape() || twin.dtype() != output().dtype()) {
    throw InputError(fmt::format("grad: the twin of {} is {}, but its output is {}", node_.name,
                                 describe(twin), describe(output())));
  }
  std::vector<Tensor> wanted;
  for (const detail::TapeInput& each : node_.inputs)
    wanted.push_back(each.wants_gradient ? each.value : Tensor());
  const std::vector<Tensor> gradients = detail::pull_back(
      tape_, twin, output(), wanted, {.recorded = true, .first_node = apart_->first_new_node});

  for (int i = 0; i < std::ssize(wanted); ++i) {
    if (!gradients[i].defined()) continue;
    // A tensor in several places has the gradient of them all, which must count once.
    const auto is_same = [&](const Tensor& other) { return other.is(wanted[i]); };
    if (std::any_of(wanted.begin(), wanted.begin() + i, is_same)) {
      node_.inputs[i].got_gradient = true;
    } else {
      add(i, gradients[i]);
    }
  }
}

detail::GradientTarget detail::GradientAccess::target(Gradients& gradients, int input) {
  expect_unrecorded(gradients, gradients.node_);
  const Tensor& x = gradients.node_.inputs[input].value;
  Tensor& total = gradients.total(input);
  const bool accumulate = total.defined();
  if (!accumulate) total = empty(x.shape(), x.dtype());
  if (!is_exclusive(total)) total = clone(total);
  return {total, accumulate};
}

Tensor detail::JoinedGradient::part(Index begin, Index size, DType dtype) {
  if (!whole.defined()) whole = empty(shape, dtype);
  return slice(whole, axis, begin, begin + size);
}

Tensor detail::GradientAccess::buffer(Gradients& gradients, int input) {
  expect_unrecorded(gradients, gradients.node_);
  const Tensor& x = gradients.node_.inputs[input].value;
  if (is_last_pass(gradients) && state(x).tape == gradients.tape_.id) {
    TapeSlot& slot = gradients.tape_.slots[state(x).slot];
    if (const auto joined = std::move(slot.joined))
      return joined->part(slot.begin, x.size(joined->axis), x.dtype());
  }
  return empty(x.shape(), x.dtype());
}

Tensor detail::GradientAccess::take_output(Gradients& gradients) {
  expect_unrecorded(gradients, gradients.node_);
  if (!is_last_pass(gradients)) return std::move(gradients.apart_->outputs[0]);
  return std::move(gradients.tape_.slots[gradients.node_.first_slot].gradient);
}

Tensor detail::gradient_anchor(DType dtype) {
  Tensor anchor = zeros({}, dtype).set_requires_grad();
  state(anchor).anchor = true;
  return anchor;
}

}  // namespace headlight
