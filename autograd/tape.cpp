#include <headlight/autograd/detail/recording.h>
#include <headlight/autograd/detail/state.h>
#include <headlight/autograd/ops.h>

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <unordered_set>
#include <utility>

namespace headlight {

using detail::current_tape;
using detail::state;
using detail::TapeNode;
using detail::TapeState;

namespace {

class TimedBackward {
 public:
  explicit TimedBackward(const TapeNode& node) : node_(node) {}
  ~TimedBackward() { detail::ProfileState::end(node_.name, began_, true, node_.backward_flops); }

 private:
  const TapeNode& node_;
  double began_ = detail::ProfileState::begin();
};

void run_backward(TapeState& tape, TapeNode& node) {
  const auto outputs = std::span(tape.slots).subspan(node.first_slot, node.outputs);
  bool reached = false;
  for (const auto& output : outputs) reached = reached || output.gradient.defined();
  if (!reached) return;

  for (auto& output : outputs) {
    if (!output.gradient.defined()) output.gradient = zeros(output.value.shape(), output.value.dtype());
  }
  tape.run("backward", node, nullptr);
}

}  // namespace

TapeState*& detail::current_tape() {
  thread_local TapeState* tape = nullptr;
  return tape;
}

TapeState*& detail::newest_tape() {
  thread_local TapeState* tape = nullptr;
  return tape;
}

bool TapeState::tracks(const Tensor& x) const {
  if (!x.defined()) return false;
  const std::uint64_t source = state(x).tape;
  for (const TapeState* outer = enclosing; outer != nullptr; outer = outer->enclosing) {
    if (source == outer->id && !outer->finished) {
      throw InputError(
          "a tensor from an enclosing tape was used on an inner one, which would cut its gradient: "
          "use one tape, or detach() it");
    }
  }
  return source == id || x.requires_grad();
}

std::uint64_t TapeState::versions(const TapeNode& node) const {
  std::uint64_t total = 0;
  for (const auto& input : node.inputs)
    total += input.value.defined() ? state(input.value).storage->version : 0;
  for (std::size_t i = 0; i < node.outputs; ++i)
    total += state(slots[node.first_slot + i].value).storage->version;
  return total;
}

Tensor& TapeState::gradient_of(const Tensor& x) {
  return state(x).tape == id ? slots[state(x).slot].gradient : state(x).grad;
}

void TapeState::check_start(const char* caller, const Tensor& output, const Tensor& upstream) const {
  if (finished)
    throw InputError(
        fmt::format("{}: this tape has already run; record the next step on a new Tape", caller));
  if (unrecorded_op != nullptr) {
    throw Error(fmt::format(
        "{}: {} returned without calling record(), which would cut the gradient; record it on every "
        "path, or give its Op detached inputs",
        caller, unrecorded_op));
  }
  if (state(output).unrecorded_gradient >= id) {
    throw InputError(fmt::format(
        "{}: this tensor depends on a gradient that was not recorded, such as a leaf's from an inner tape, "
        "so a part of its derivative would be missing; compute that gradient on this tape with grad() and "
        "its option `record`, or detach() it to make it a constant",
        caller));
  }
  if (upstream.shape() != output.shape() || upstream.dtype() != output.dtype()) {
    throw InputError(fmt::format("{}: expected an upstream gradient of {} {}, got {} {}", caller,
                                 to_string(output.dtype()), to_string(output.shape()),
                                 to_string(upstream.dtype()), to_string(upstream.shape())));
  }
}

void TapeState::run(const char* caller, TapeNode& node, NodeGradients* apart) {
  if (versions(node) != node.versions ||
      std::ranges::any_of(node.shared, &detail::SharedValue::has_changed)) {
    throw Error(
        fmt::format("{0}: a tensor that {1} used was written to after it was recorded; write to a clone, "
                    "or after {0}",
                    caller, node.name));
  }
  const TimedBackward timed(node);
  Gradients gradients = GradientAccess::make(*this, node, apart);
  node.backward.call(node.backward.closure.get(), gradients);

  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.inputs[i].wants_gradient && !node.inputs[i].got_gradient) {
      throw Error(fmt::format("{}: {} gave input {} no gradient; give it one, or detach that input", caller,
                              node.name, i));
    }
  }
}

Tensor detail::unit_upstream(const char* caller, const Tensor& loss) {
  if (loss.count() != 1) {
    throw InputError(
        fmt::format("{}: expected a loss with one element, got the shape {}; reduce it, or pass an "
                    "upstream gradient",
                    caller, to_string(loss.shape())));
  }
  return ones(loss.shape(), loss.dtype());
}

Tape::Tape()
    : state_(std::allocate_shared<TapeState>(detail::PoolAllocator<TapeState>())),
      outer_(std::exchange(current_tape(), state_.get())) {
  static std::atomic<std::uint64_t> tapes_made = 0;
  state_->id = ++tapes_made;
  state_->enclosing = std::exchange(detail::newest_tape(), state_.get());
  state_->outermost_id = state_->enclosing != nullptr ? state_->enclosing->outermost_id : state_->id;
}

Tape::~Tape() {
  current_tape() = outer_;
  detail::newest_tape() = state_->enclosing;
}

void Tape::backward(const Tensor& loss) { backward(loss, detail::unit_upstream("backward", loss)); }

void Tape::backward(const Tensor& output, const Tensor& upstream) {
  TapeState& tape = *state_;
  tape.check_start("backward", output, upstream);
  if (state(output).tape != tape.id && output.requires_grad() && current_tape() == &tape) {
    // A leaf, as from an op that returned its input. A view of it is on the tape.
    return backward(broadcast_to(output, output.shape()), upstream);
  }
  if (state(output).tape != tape.id) {
    throw InputError(
        "backward: this tensor is not on the tape; compute it while the Tape lives, from at least one "
        "tensor that requires a gradient");
  }
  const bool nested = outer_ != nullptr && !outer_->finished;
  const std::vector<Tensor> inner_leaves = nested ? leaves() : std::vector<Tensor>();
  tape.finished = true;
  tape.gradient_of(output) = detail::alias(upstream);

  const NoTape unrecorded;
  while (!tape.nodes.empty()) {
    TapeNode& node = tape.nodes.back();
    run_backward(tape, node);
    tape.slots.resize(node.first_slot);  // frees activations as early as can be
    tape.nodes.pop_back();
  }
  for (const Tensor& leaf : inner_leaves) {
    if (const Tensor gradient = leaf.grad(); gradient.defined())
      state(gradient).unrecorded_gradient = tape.id;
  }
}

std::vector<Tensor> Tape::leaves() const {
  std::vector<Tensor> result;
  std::unordered_set<const detail::TensorState*> seen;
  for (const TapeNode& node : state_->nodes) {
    for (const auto& input : node.inputs) {
      if (!input.wants_gradient || !input.value.requires_grad() || state(input.value).anchor) continue;
      if (seen.insert(&state(input.value)).second) result.push_back(input.value);
    }
  }
  return result;
}

bool Tape::recording() { return current_tape() != nullptr && !current_tape()->finished; }

NoTape::NoTape() : outer_(std::exchange(current_tape(), nullptr)) {}
NoTape::~NoTape() { current_tape() = outer_; }

}  // namespace headlight
