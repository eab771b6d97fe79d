// The two sides of an op: Op in the forward pass, and Gradients in the backward pass.
#include <headlight/autograd/detail/layout.h>
#include <headlight/autograd/detail/recording.h>
#include <headlight/autograd/detail/state.h>
#include <headlight/autograd/kernels/elementwise.h>
#include <headlight/autograd/ops.h>

#include <fmt/format.h>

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

}  // namespace

Op::Op(const char* name, std::initializer_list<Tensor> inputs)
    : Op(name, std::span(inputs.begin(), inputs.size())) {}

Op::Op(const char* name, std::span<const Tensor> inputs)
    : name_(name), inputs_(inputs.begin(), inputs.end()), tape_(current_tape()) {
  if (tape_ != nullptr && !tape_->finished) {
    for (const Tensor& input : inputs) recording_ = tape_->tracks(input) || recording_;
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

void Op::resume_tape() {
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
  detail::TapeNode node{name_, {}, tape_->slots.size(), outputs.size(), std::move(backward), backward_flops_};
  node.inputs.reserve(inputs_.size());
  for (const Tensor& input : inputs_) node.inputs.push_back({input, tape_->tracks(input)});
  for (Tensor& output : outputs) {
    output = detail::alias(output);  // its own identity, even if the op returned an input
    state(output).tape = tape_->id;
    state(output).slot = tape_->slots.size();
    tape_->slots.push_back({output, {}});
  }
  node.versions = tape_->versions(node);
  tape_->nodes.push_back(std::move(node));
}

const Tensor& Gradients::output(int index) const {
  check_position(node_, "output", index, node_.outputs);
  return tape_.slots[node_.first_slot + index].gradient;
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

  node_.inputs[input].got_gradient = true;
  Tensor& total = tape_.gradient_of(x);
  if (!total.defined()) {
    // A leaf owns its gradient, since clipping and accumulation write to it.
    total = x.requires_grad() && !detail::is_exclusive(gradient) ? clone(gradient) : gradient;
  } else if (detail::is_exclusive(total)) {
    kernels::binary(kernels::Binary::add, total, gradient, total);
  } else {
    total = total + gradient;
  }
}

detail::GradientTarget detail::GradientAccess::target(Gradients& gradients, int input) {
  TapeInput& entry = gradients.node_.inputs[input];
  entry.got_gradient = true;
  Tensor& total = gradients.tape_.gradient_of(entry.value);
  const bool accumulate = total.defined();
  if (!accumulate) total = empty(entry.value.shape(), entry.value.dtype());
  if (!is_exclusive(total)) total = clone(total);
  return {total, accumulate};
}

Tensor detail::JoinedGradient::part(Index begin, Index size, DType dtype) {
  if (!whole.defined()) whole = empty(shape, dtype);
  return slice(whole, axis, begin, begin + size);
}

Tensor detail::GradientAccess::buffer(Gradients& gradients, int input) {
  const Tensor& x = gradients.node_.inputs[input].value;
  if (state(x).tape == gradients.tape_.id) {
    TapeSlot& slot = gradients.tape_.slots[state(x).slot];
    if (const auto joined = std::move(slot.joined))
      return joined->part(slot.begin, x.size(joined->axis), x.dtype());
  }
  return empty(x.shape(), x.dtype());
}

Tensor detail::GradientAccess::take_output(Gradients& gradients) {
  return std::move(gradients.tape_.slots[gradients.node_.first_slot].gradient);
}

}  // namespace headlight
